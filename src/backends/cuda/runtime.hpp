#pragma once

#include "model/version.hpp"

namespace libaccel::cuda {

struct Runtime {
    std::optional<std::string> path;
    std::optional<CudaVersion> version;
};

// The path of a libcudart that this process has loaded.
std::optional<std::string> loaded_runtime();

// Asks that one if it is given, else the newest that can be loaded.
Runtime find_runtime(const std::optional<std::string> &loaded);

}  // namespace libaccel::cuda
