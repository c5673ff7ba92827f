#pragma once

#include "backends/vulkan/physical_device.hpp"

namespace libaccel::vulkan {

DtypeLevels read_dtypes(const PhysicalDevice &device);

}  // namespace libaccel::vulkan
