#pragma once

#include <cstdint>
#include <string>
#include <string_view>

// Numbers with a unit, as people type them. These refuse what they cannot read.
namespace libaccel {

struct Quantity {
    double number;     // from 0 up
    std::string unit;  // in lower case; it may be empty
};

Quantity parse_quantity(std::string_view input);

// In bytes.
std::uint64_t parse_size(std::string_view input);

}  // namespace libaccel
