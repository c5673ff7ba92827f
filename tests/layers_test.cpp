#include <filesystem>
#include <regex>
#include <set>
#include <sstream>

#include "support/mock.hpp"

// Holds the sources to the rules of docs/architecture.md.
namespace test::layers_rules {
namespace {

namespace fs = std::filesystem;

// A folder may include its own headers and those of a lower rank.
const std::map<std::string, int> ranks{{"model", 0},     {"os", 1},       {"formats", 1},
                                       {"vendors", 2},   {"backends", 2}, {"policy", 3},
                                       {"discovery", 4}, {"products", 4}};

bool is_of_a_system(const std::string &path) {
    return std::regex_search(path, std::regex("^os/[a-z]+/"));
}

// Why `file`, a path under src, may not include that header. Empty if it may.
std::string objection(const std::string &file, const std::string &header, bool angled) {
    const std::string from = file.substr(0, file.find('/'));
    const std::string to = header.substr(0, header.find('/'));
    if (angled) {
        const bool portable = !header.ends_with(".h") ||
                              std::set<std::string>{"accel", "fmt", "CL", "vulkan"}.contains(to);
        return portable || is_of_a_system(file) ? "" : "it is a system's header";
    }
    if (to == header) return "";
    if (is_of_a_system(header) && !is_of_a_system(file)) return "it belongs to one system";
    if (from == "cli") {
        return to == "os" || header == "model/text.hpp" || header == "model/quantity.hpp"
                   ? ""
                   : "the command uses the public headers";
    }
    if (from != to && ranks.at(to) >= ranks.at(from)) return "it points upwards or sideways";
    // One vendor's or one API's folder is reached only through its table.
    const fs::path folder = fs::path(header).parent_path();
    const bool table = file == "vendors/vendor.cpp" || file == "backends/registry.cpp";
    const bool private_folder =
        to != "os" && folder != to && folder != fs::path(file).parent_path();
    return private_folder && !table ? "it goes round the table" : "";
}

std::map<std::string, std::string> sources() {
    std::map<std::string, std::string> files;
    for (const auto &entry : fs::recursive_directory_iterator(source("src"))) {
        if (entry.path().extension() == ".cpp" || entry.path().extension() == ".hpp")
            files[entry.path().lexically_relative(source("src")).generic_string()] =
                read_file(entry.path().string());
    }
    return files;
}

TEST(Layers, EveryIncludePointsTheRightWay) {
    int includes = 0;
    for (const auto &[file, text] : sources()) {
        std::istringstream lines(text);
        for (std::string line; std::getline(lines, line);) {
            if (!line.starts_with("#include ")) continue;
            const std::string header = line.substr(10, line.find_first_of(">\"", 10) - 10);
            EXPECT_EQ(objection(file, header, line[9] == '<'), "") << file << ": " << line;
            includes++;
        }
    }
    EXPECT_GT(includes, 300);
}

TEST(Layers, EachKindOfWrongIncludeIsCaught) {
    const Variables wrong{{"model/a.hpp", "os/files.hpp"},
                          {"formats/a.cpp", "os/files.hpp"},
                          {"vendors/nvidia/a.cpp", "backends/probe.hpp"},
                          {"backends/cuda/a.cpp", "vendors/vendor.hpp"},
                          {"backends/vulkan/a.cpp", "backends/cuda/api.hpp"},
                          {"policy/a.cpp", "vendors/nvidia/code.hpp"},
                          {"discovery/a.cpp", "os/posix/descriptor.hpp"},
                          {"cli/a.cpp", "policy/selection.hpp"}};
    for (const auto &[file, header] : wrong) EXPECT_NE(objection(file, header, false), "") << file;
    EXPECT_NE(objection("formats/a.cpp", "elf.h", true), "");
    EXPECT_NE(objection("os/process.hpp", "sys/types.h", true), "");
}

TEST(Layers, PolicyAndTheSystemsNameNoVendor) {
    const std::regex vendor(R"(cuda(?!version)|nvidia|\bamd|\bhip\b|\bmig\b|rocm)",
                            std::regex::icase);
    for (const auto &[file, text] : sources()) {
        std::smatch found;
        if (file.starts_with("policy/") || file.starts_with("os/")) {
            EXPECT_FALSE(std::regex_search(text, found, vendor)) << file << ": " << found.str();
        }
    }
}

}  // namespace
}  // namespace test::layers_rules
