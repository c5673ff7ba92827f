#pragma once

#include "model/names.hpp"

namespace libaccel {

// Here and in the other public enumerations, the values are those of accel.h.
enum class Dtype { fp64 = 1, fp32, tf32, fp16, bf16, fp8, fp6, fp4, int8, int4 };
inline constexpr auto dtype_names =
    name_table("", "fp64", "fp32", "tf32", "fp16", "bf16", "fp8", "fp6", "fp4", "int8", "int4");
constexpr Names names_of(Dtype /*tag*/) { return {"dtype", dtype_names}; }

enum class Level { unknown, none, slow, native, matrix };
inline constexpr auto level_names = name_table("unknown", "none", "slow", "native", "matrix");
constexpr Names names_of(Level /*tag*/) { return {"level", level_names}; }

using DtypeLevels = EnumMap<Dtype, Level>;

constexpr DtypeLevels all_dtypes_at(Level level) {
    DtypeLevels levels;
    levels.slots.fill(level);
    return levels;
}

// Our names, and those of the frameworks.
Dtype parse_dtype(std::string_view input);

}  // namespace libaccel
