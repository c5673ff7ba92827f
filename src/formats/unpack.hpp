#pragma once

#include "formats/region.hpp"
#include "model/os.hpp"

namespace libaccel {

enum class Packing { zstd, lz4_block, zlib };

// The most that may be asked for.
inline constexpr std::size_t largest_unpacked = 1U << 20U;

// The remedy for any library that is loaded only when a file needs it.
inline constexpr ByOs how_to_add_library{"install that library", "put it beside accel.dll"};

struct Unpacked {
    std::optional<std::string> bytes{};  // nothing if the data is damaged, or the library missing
    std::string_view missing_library{};
};

// The first `size` bytes of what compressed data stands for. The rest is not read.
using Unpack = std::function<Unpacked(Packing, const Region &packed, std::size_t size)>;

}  // namespace libaccel
