#pragma once

#include <chrono>

#include "model/results.hpp"

namespace libaccel {

struct TritonResult {
    TritonCode code;
    std::string message;
    std::string version{};
};

// Asks `python`, else the one on PATH. Nothing in the working directory is imported or run.
TritonResult query_triton(const System &system, const std::optional<std::string> &python,
                          std::chrono::milliseconds timeout);

}  // namespace libaccel
