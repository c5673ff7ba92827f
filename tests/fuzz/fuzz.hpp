#pragma once

#include <cstdint>
#include <cstdlib>
#include <string_view>

#include "model/error.hpp"

// Each target defines this. It may throw libaccel::Error, and nothing else.
void exercise(std::string_view input);

inline void require(bool holds) {
    if (!holds) std::abort();
}

// NOLINTNEXTLINE(misc-definitions-in-headers): each target is one file
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t *data, std::size_t size) {
    try {
        exercise({reinterpret_cast<const char *>(data), size});
    } catch (const libaccel::Error &error) {
        require(error.what()[0] != '\0');
    }
    return 0;
}
