#pragma once

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>
#include <vector>

#ifdef _WIN32
#include "sim/windows.hpp"
#else
#include "sim/linux.hpp"
#endif

// The machine that the simulated drivers play: the file that SIM_MACHINE names.
//
//     [cuda]                  a section; each driver reads its own, and they may repeat
//     driver_version=13000
//     [cuda.device]
//     name=Tesla T4
//
// If SIM_LOG names a file, the drivers append a line to it for each call.
namespace sim {

struct Section {
    std::string name;
    std::map<std::string, std::string> values;

    [[nodiscard]] bool has(const std::string &key) const { return values.contains(key); }
    [[nodiscard]] std::string text(const std::string &key, const std::string &usual = "") const {
        return has(key) ? values.at(key) : usual;
    }
    [[nodiscard]] std::int64_t number(const std::string &key, std::int64_t usual = 0) const {
        return has(key) ? std::strtoll(values.at(key).c_str(), nullptr, 0) : usual;
    }
};

inline std::string variable(const char *name) { return setting(name).value_or(""); }

inline std::vector<Section> read_sections(const std::string &name) {
    std::vector<Section> sections;
    std::FILE *file = open_to_read(variable("SIM_MACHINE"));
    if (file == nullptr) return sections;
    bool inside = false;
    std::string buffer(4096, '\0');
    while (std::fgets(buffer.data(), static_cast<int>(buffer.size()), file) != nullptr) {
        const std::string line = buffer.substr(0, buffer.find_first_of(std::string("\n\0", 2)));
        const std::size_t equals = line.find('=');
        if (line.starts_with('[')) {
            inside = line == '[' + name + ']';
            if (inside) sections.push_back({name, {}});
        } else if (inside && equals != std::string::npos) {
            sections.back().values[line.substr(0, equals)] = line.substr(equals + 1);
        }
    }
    static_cast<void>(std::fclose(file));
    return sections;
}

// The sections of one name as one, the later values winning.
inline Section read_section(const std::string &name) {
    Section merged{name, {}};
    for (const Section &section : read_sections(name)) {
        for (const auto &[key, value] : section.values) merged.values[key] = value;
    }
    return merged;
}

inline void log_call(const std::string &call) {
    if (const auto path = setting("SIM_LOG")) append_line(*path, call);
}

// The 16 bytes of a UUID's hexadecimal digits, after any "GPU-" or "MIG-".
inline void parse_uuid(const std::string &uuid, void *bytes) {
    std::string digits;
    for (const char c : uuid.substr(uuid.find('-') == 3 ? 4 : 0)) {
        if (c != '-') digits += c;
    }
    digits.resize(32, '0');
    for (std::size_t i = 0; i < 16; i++) {
        static_cast<unsigned char *>(bytes)[i] =
            static_cast<unsigned char>(std::strtoul(digits.substr(2 * i, 2).c_str(), nullptr, 16));
    }
}

// Does what a broken driver does: hang, crash, abort, exit or print. With "hang-in-child" it waits
// for a child of its own, which hangs.
inline void misbehave(const std::string &how) {
    if (how == "hang" || how == "hang-in-child") {
        log_call("hang " + std::to_string(prepare_to_hang(how == "hang-in-child")));
        for (;;) take_time(1000);
    } else if (how == "crash") {
        crash();
    } else if (how == "abort") {
        std::abort();
    } else if (how == "exit") {
        std::_Exit(0);
    } else if (how == "print") {
        print("{\"driver\": \"noise\"}\n", "driver noise\n");
    }
}

}  // namespace sim
