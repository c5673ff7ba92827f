#pragma once

#include "model/system.hpp"

namespace libaccel {

// Discovered once, by the first thread to ask. Null only if memory ran out; the next call tries
// again.
const System *default_system() noexcept;

}  // namespace libaccel
