#pragma once

#include "model/system.hpp"

namespace libaccel {

// Works out what one device can do: its dtypes, features, cores and peaks.
Device describe_device(DeviceReport report, std::optional<CudaVersion> driver);

}  // namespace libaccel
