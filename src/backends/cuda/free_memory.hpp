#pragma once

#include "model/report.hpp"

namespace libaccel::cuda {

// Asks NVML, which needs no context. Where that cannot say, free memory stays unknown.
void add_free_memory(const std::string &root, BackendReport &report);

}  // namespace libaccel::cuda
