#pragma once

#include "model/report.hpp"

// What the kernel says of the GPUs. None of it wakes one. `root` is prefixed to every path.
namespace libaccel::os {

Diagnosis diagnose(const std::string &root);

// The paths, without `root`, of the GPU device nodes that exist.
std::vector<std::string> gpu_device_nodes(const std::string &root);

}  // namespace libaccel::os
