#include "formats/binary.hpp"

#include "fuzz.hpp"
#include "policy/check.hpp"

using namespace libaccel;

void exercise(std::string_view input) {
    const ReadAt read = [&](std::uint64_t offset, std::span<char> into) {
        require(offset <= input.size() &&
                input.copy(into.data(), into.size(), offset) == into.size());
    };
    Build build = read_binary(Region(read, input.size()));
    infer_toolkit_from_ptx(build);
    constexpr ComputeCapability gpus[] = {{8, 7}, {9, 0}, {12, 0}};
    const Check check = check_capabilities(build, gpus, CudaVersion{12, 4}, false);
    require(!check.passed || check.module_count > 0);
}
