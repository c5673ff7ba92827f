#pragma once

#include "backends/cuda/driver.hpp"
#include "model/report.hpp"

namespace libaccel::cuda {

// Asks for each fact once: the clocks take a millisecond each.
DeviceReport read_device(const Driver &driver, int ordinal);

}  // namespace libaccel::cuda
