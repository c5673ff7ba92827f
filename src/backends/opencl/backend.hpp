#pragma once

#include "backends/probe.hpp"

namespace libaccel::opencl {

BackendReport probe(const ProbeSettings &settings);
Footprint footprint(const ProbeSettings &settings);

}  // namespace libaccel::opencl
