#pragma once

#include "model/results.hpp"

namespace libaccel {

// Raises the toolkit that a binary's cubins gave to the one that its PTX needs.
void infer_toolkit_from_ptx(Build &build);

Check check_system(Build build, const System &system, bool strict);
Check check_capabilities(Build build, std::span<const ComputeCapability> gpus,
                         std::optional<CudaVersion> driver, bool strict);

}  // namespace libaccel
