#pragma once

#include "backends/probe.hpp"
#include "backends/vulkan/physical_device.hpp"

namespace libaccel::vulkan {

// All but the device's ordinal, which the caller knows.
DeviceReport read_device(const PhysicalDevice &device, const ProbeSettings &settings);

}  // namespace libaccel::vulkan
