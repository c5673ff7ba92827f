#include "policy/dtype_choice.hpp"

#include "model/error.hpp"

namespace libaccel {
namespace {

constexpr std::optional<Dtype> wider(Dtype dtype, bool keep_range) {
    switch (dtype) {
        case Dtype::fp4:
            return Dtype::fp6;
        case Dtype::fp6:
            return Dtype::fp8;
        case Dtype::fp8:
            return Dtype::bf16;
        case Dtype::bf16:
            return keep_range ? Dtype::fp32 : Dtype::fp16;
        case Dtype::int4:
            return Dtype::int8;
        case Dtype::int8:
            return Dtype::fp16;
        case Dtype::fp16:
        case Dtype::tf32:
            return Dtype::fp32;
        default:
            return std::nullopt;
    }
}

}  // namespace

std::string describe_level(const Device &device, Dtype dtype) {
    const char *caveat = device.caveats[dtype];
    return text("its {} level is {}{}", name_of(dtype), name_of(device.dtypes[dtype]),
                caveat != nullptr ? text(" ({})", caveat) : "");
}

Dtype choose_dtype(const Device &device, Dtype preferred, bool keep_range) {
    Dtype dtype = preferred;
    while (!keeps_dtype(device, dtype)) {
        const std::optional<Dtype> next = wider(dtype, keep_range);
        if (!next) {
            fail(ACCEL_ERROR_UNSUPPORTED, "{} has nothing to stand in for {}: {}", device.id,
                 name_of(preferred), describe_level(device, dtype));
        }
        dtype = *next;
    }
    return dtype;
}

}  // namespace libaccel
