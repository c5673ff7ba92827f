#pragma once

#include "model/system.hpp"

namespace libaccel {

// Whether the dtype would be chosen as it is.
constexpr bool keeps_dtype(const Device &device, Dtype dtype) {
    return device.dtypes[dtype] >= (dtype == Dtype::fp64 ? Level::slow : Level::native);
}

// "its bf16 level is none", with the caveat if there is one.
std::string describe_level(const Device &device, Dtype dtype);

Dtype choose_dtype(const Device &device, Dtype preferred, bool keep_range);

}  // namespace libaccel
