#pragma once

#include "formats/region.hpp"
#include "model/build.hpp"

namespace libaccel {

// Nothing if the file does not start as PTX does.
std::optional<Image> read_ptx(const Region &file);

}  // namespace libaccel
