#include "policy/models.hpp"

#include <algorithm>

#include "model/text.hpp"
#include "policy/architecture.hpp"

namespace libaccel {
namespace {

using Words = std::vector<std::string>;

// Lower-case words. "RTX4090" and "1650Ti" are two each; "A2000" and "T400E" are one.
Words words_of(std::string_view name) {
    Words words;
    const std::string lowered = lower(name);
    for (std::string_view word : split(lowered, " \t\r\n-_(),/")) {
        for (const std::string_view series : {"rtx", "gtx", "mx", "cmp"}) {
            if (word != series && take_prefix(word, series)) words.emplace_back(series);
        }
        const bool ti = word != "ti" && take_suffix(word, "ti");
        words.emplace_back(word);
        if (ti) words.emplace_back("ti");
    }
    return words;
}

bool is_brand(std::string_view word) {
    return word == "nvidia" || word == "geforce" || word == "quadro" || word == "tesla" ||
           word == "generation" || word == "lovelace";
}

struct FaultyModels {
    ComputeCapability capability;
    std::string_view models;
    const char *reason;
};

constexpr FaultyModels faulty_models[] = {
    {{7, 5},
     "GTX 1630,GTX 1650,GTX 1660,MX450,MX550,T400,T400E,T500,T550,T600,T1000,T1200,T2000,CMP 30HX",
     "its TU116 or TU117 chip has no tensor cores, and fp16 on it is widely reported to give NaNs "
     "and black images"},
};

}  // namespace

bool is_model(ComputeCapability cc, std::string_view name, std::string_view model) {
    Words have = words_of(name);
    Words want = words_of(model);
    std::erase_if(have, is_brand);
    std::erase_if(want, is_brand);

    const Architecture *row = find_architecture(cc);
    for (const std::string &word : want) {
        if (!names_a_generation(word)) continue;
        if (row == nullptr || !lower(row->generation).starts_with(word)) return false;
    }
    if (want.empty()) return false;
    const auto start = std::search(have.begin(), have.end(), want.begin(), want.end());
    if (start == have.end()) return false;
    // An RTX 4070 Ti is not an RTX 4070, and an RTX 6000 Ada is not an RTX 6000.
    const auto next = start + static_cast<std::ptrdiff_t>(want.size());
    return next == have.end() || (*next != "ti" && *next != "super" && *next != "ada");
}

const char *fp16_fault(const DeviceReport &device) {
    if (!device.name || device.vendor != "nvidia") return nullptr;
    for (const FaultyModels &row : faulty_models) {
        if (device.capability && device.capability != row.capability) continue;
        const Words have = words_of(*device.name);
        for (const std::string_view model : split(row.models, ",")) {
            const Words want = words_of(model);
            if (std::search(have.begin(), have.end(), want.begin(), want.end()) != have.end()) {
                return row.reason;
            }
        }
    }
    return nullptr;
}

bool is_geforce(const DeviceReport &device) {
    return device.name && contains(*device.name, "GeForce");
}

bool is_software_renderer(const DeviceReport &device) {
    if (!device.name || device.capability) return false;
    const std::string name = lower(*device.name);
    return contains(name, "llvmpipe") || contains(name, "swiftshader") ||
           contains(name, "microsoft basic render");
}

}  // namespace libaccel
