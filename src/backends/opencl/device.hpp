#pragma once

#include "backends/opencl/api.hpp"
#include "backends/probe.hpp"

namespace libaccel::opencl {

// All but the device's ordinals, which the caller knows.
DeviceReport read_device(const DeviceInfo &info, const std::string &platform,
                         const ProbeSettings &settings);

}  // namespace libaccel::opencl
