#include "model/names.hpp"

#include <algorithm>

#include "model/error.hpp"

namespace libaccel {

std::optional<std::int32_t> Names::find(std::string_view name) const noexcept {
    const auto fold = [](char c) { return c == '_' || c == ' ' ? '-' : lower(c); };
    const auto alike = [&](char a, char b) { return a == b || fold(a) == fold(b); };
    name = trim(name);
    if (name.empty()) return std::nullopt;
    for (std::size_t i = 0; i < values.size(); i++) {
        if (std::equal(name.begin(), name.end(), values[i].begin(), values[i].end(), alike)) {
            return static_cast<std::int32_t>(i);
        }
    }
    return std::nullopt;
}

std::int32_t Names::parse(std::string_view name) const {
    if (const auto value = find(name)) return *value;
    refuse("{} is not a {}; {}", quote(name), noun, suggest(name, values));
}

}  // namespace libaccel
