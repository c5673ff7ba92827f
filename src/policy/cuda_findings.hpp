#pragma once

#include "model/system.hpp"

namespace libaccel {

// Why the CUDA driver gave no device, if it gave none, and whether the runtime suits it.
void add_cuda_findings(const System &system, const BackendReport &cuda, std::vector<Finding> &out);

}  // namespace libaccel
