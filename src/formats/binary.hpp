#pragma once

#include "formats/region.hpp"
#include "model/build.hpp"

namespace libaccel {

// Lists the CUDA modules of an executable, library, object, archive, fat binary, cubin or PTX file,
// from its headers. The toolkit is the one that its cubins or its libcudart name, if any does.
Build read_binary(const Region &file);

}  // namespace libaccel
