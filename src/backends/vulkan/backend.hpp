#pragma once

#include "backends/probe.hpp"

namespace libaccel::vulkan {

BackendReport probe(const ProbeSettings &settings);
Footprint footprint(const ProbeSettings &settings);

}  // namespace libaccel::vulkan
