#pragma once

#include <sstream>

#include "sim/machine.hpp"

// Values of the machine file that are lists.
namespace sim {

inline std::vector<std::string> words(const std::string &list) {
    std::istringstream stream(list);
    std::vector<std::string> found;
    for (std::string word; stream >> word;) found.push_back(word);
    return found;
}

inline bool lists(const Section &section, const std::string &key, const std::string &word) {
    return (' ' + section.text(key) + ' ').find(' ' + word + ' ') != std::string::npos;
}

// The numbers in "1024 1024 64", "1.3.250" or, in base 16, "0000:03:00.0". Zeros follow them, up
// to `least` numbers.
template <class Number>
std::vector<Number> numbers(std::string list, std::size_t least = 0, int base = 10) {
    for (char &c : list) {
        if (c == ':' || c == '.') c = ' ';
    }
    std::vector<Number> found;
    for (const std::string &word : words(list)) {
        found.push_back(static_cast<Number>(std::stoull(word, nullptr, base)));
    }
    if (found.size() < least) found.resize(least);
    return found;
}

}  // namespace sim
