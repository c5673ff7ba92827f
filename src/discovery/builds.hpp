#pragma once

#include "model/build.hpp"

namespace libaccel {

// From a list of architectures or from a file: exactly one is not null.
Build load_build(const char *architectures, const char *binary, std::optional<CudaVersion> toolkit);

}  // namespace libaccel
