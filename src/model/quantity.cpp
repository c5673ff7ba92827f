#include "model/quantity.hpp"

#include <charconv>
#include <cmath>

#include "model/error.hpp"

namespace libaccel {

Quantity parse_quantity(std::string_view input) {
    const std::string word = lower(trim(input));
    double number = 0;
    const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), number);
    if (error != std::errc() || !std::isfinite(number) || number < 0)
        refuse("{} is not a number from 0 up", quote(input));
    if (*end == ',') refuse("the comma in {} is ambiguous; write 1.5 or 1500", quote(input));
    return {number, std::string(trim(end))};
}

std::uint64_t parse_size(std::string_view input) {
    const auto [number, unit] = parse_quantity(input);
    const std::size_t power = unit.empty() ? std::string::npos : std::string("kmgt").find(unit[0]);
    double bytes = number;
    if (power != std::string::npos) {
        const std::string rest = unit.substr(1);
        if (rest != "b" && rest != "ib" && rest != "i") {
            refuse("{0} is ambiguous; write {1}{2}B (powers of 1000) or {1}{2}iB (powers of 1024)",
                   quote(input), number, "KMGT"[power]);
        }
        for (std::size_t i = 0; i <= power; i++) bytes *= rest == "b" ? 1000 : 1024;
    } else if (unit != "b" && !(unit.empty() && (number == 0 || number >= 1e6))) {
        // Nobody needs 12 bytes of GPU memory.
        refuse("{} needs a unit, as in 12GB or 6GiB", quote(input));
    }
    if (bytes >= 0x1p63) refuse("{} is too large", quote(input));
    return static_cast<std::uint64_t>(std::round(bytes));
}

}  // namespace libaccel
