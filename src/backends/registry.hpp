#pragma once

#include "backends/probe.hpp"

namespace libaccel {

// Null for the CPU, which has no driver, and for an API that this build leaves out.
const DriverBackend *find_driver_backend(Backend backend);

}  // namespace libaccel
