#pragma once

#include <vector>

#include "model/version.hpp"

// What a CUDA build was compiled for.
namespace libaccel {

enum class ImageKind { cubin, ptx, lto };
enum class Suffix { none, family, exact };  // sm_100, sm_100f, sm_100a

struct Target {
    ImageKind kind = ImageKind::cubin;
    ComputeCapability capability;
    Suffix suffix = Suffix::none;

    friend auto operator<=>(const Target &, const Target &) = default;
};

inline std::string to_string(const Target &target) {
    constexpr const char *prefixes[] = {"sm_", "compute_", "lto_"};
    constexpr const char *suffixes[] = {"", "f", "a"};
    return prefixes[static_cast<int>(target.kind)] + std::to_string(to_number(target.capability)) +
           suffixes[static_cast<int>(target.suffix)];
}

struct Image {
    Target target;
    PtxVersion ptx{};  // 0.0 unless it is PTX read from a binary

    friend auto operator<=>(const Image &, const Image &) = default;
};

// Modules with the same images are kept once, so memory does not grow with the file.
struct ModuleGroup {
    std::vector<Image> images;  // sorted, each once
    std::uint64_t count = 1;
    // False for modules with no kernel and no variable, such as the stub that nvcc adds when it
    // links. Nothing fails for want of one, and nothing runs thanks to one.
    bool has_code = true;
};

struct Build {
    std::string name;
    std::vector<ModuleGroup> modules;
    std::optional<CudaVersion> toolkit;
    bool cpu_only = false;
};

}  // namespace libaccel
