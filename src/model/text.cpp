#define FMT_HEADER_ONLY 1
// With locales, fmt 10 and later would do work at load time. The second is for 11 on.
#define FMT_STATIC_THOUSANDS_SEPARATOR ','
#define FMT_USE_LOCALE 0
#include "model/text.hpp"

#include <algorithm>
#include <charconv>
#include <numeric>

namespace libaccel {
namespace {

constexpr std::size_t longest_quote = 200;

std::size_t edit_distance(std::string_view a, std::string_view b) {
    std::vector<std::size_t> row(b.size() + 1);
    std::iota(row.begin(), row.end(), 0);
    for (const char c : a) {
        std::size_t diagonal = row[0]++;
        for (std::size_t j = 1; j < row.size(); j++) {
            const std::size_t replaced = diagonal + (c == b[j - 1] ? 0 : 1);
            diagonal = row[j];
            row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
        }
    }
    return row.back();
}

}  // namespace

std::string format_arguments(fmt::string_view pattern, fmt::format_args arguments) {
    return fmt::vformat(pattern, arguments);
}

std::string lower(std::string_view input) {
    std::string result(input);
    for (char &c : result) c = lower(c);
    return result;
}

std::string_view trim(std::string_view input) {
    const auto is_space = [](char c) { return c == ' ' || (c >= '\t' && c <= '\r'); };
    while (!input.empty() && is_space(input.front())) input.remove_prefix(1);
    while (!input.empty() && is_space(input.back())) input.remove_suffix(1);
    return input;
}

bool contains(std::string_view input, std::string_view part) {
    return input.find(part) != std::string_view::npos;
}

std::vector<std::string_view> split(std::string_view input, std::string_view separators) {
    std::vector<std::string_view> pieces;
    while (!input.empty()) {
        const std::size_t found =
            separators.size() == 1 ? input.find(separators[0]) : input.find_first_of(separators);
        const std::size_t end = std::min(found, input.size());
        if (end > 0) pieces.push_back(input.substr(0, end));
        input.remove_prefix(std::min(end + 1, input.size()));
    }
    return pieces;
}

std::string join(std::span<const std::string> parts, std::string_view separator) {
    std::string result;
    for (const std::string &part : parts) {
        if (&part != parts.data()) result += separator;
        result += part;
    }
    return result;
}

bool take_prefix(std::string_view &input, std::string_view prefix) {
    if (!input.starts_with(prefix)) return false;
    input.remove_prefix(prefix.size());
    return true;
}

bool take_suffix(std::string_view &input, std::string_view suffix) {
    if (!input.ends_with(suffix)) return false;
    input.remove_suffix(suffix.size());
    return true;
}

std::optional<std::uint64_t> parse_number(std::string_view input, int base) {
    std::uint64_t value = 0;
    const char *end = input.data() + input.size();
    const auto [stop, error] = std::from_chars(input.data(), end, value, base);
    if (error != std::errc() || stop != end) return std::nullopt;
    return value;
}

std::string quote(std::string_view input) {
    return text("'{}{}'", input.substr(0, longest_quote),
                input.size() > longest_quote ? "..." : "");
}

std::string gibibytes(std::uint64_t bytes) {
    return text("{:.2f} GiB", static_cast<double>(bytes) / (1U << 30U));
}

std::string suggest(std::string_view word, std::span<const std::string_view> names) {
    const std::string typed = lower(trim(word).substr(0, longest_quote));
    std::string_view nearest;
    std::size_t least = std::min<std::size_t>(3, typed.size() / 2 + 1);
    std::vector<std::string> all;
    for (const std::string_view name : names) {
        if (name.empty()) continue;
        all.emplace_back(name);
        if (const std::size_t distance = edit_distance(typed, name); distance < least) {
            least = distance;
            nearest = name;
        }
    }
    if (!nearest.empty()) return text("did you mean '{}'?", nearest);
    return "use one of " + join(all, ", ");
}

}  // namespace libaccel
