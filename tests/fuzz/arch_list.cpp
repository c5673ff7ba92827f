#include "formats/arch_list.hpp"

#include "fuzz.hpp"
#include "policy/check.hpp"

using namespace libaccel;

void exercise(std::string_view input) {
    const ModuleGroup module = read_arch_list(input);
    constexpr ComputeCapability gpus[] = {{8, 7}, {9, 0}, {12, 0}};
    require(check_capabilities({"", {module}, CudaVersion{12, 8}}, gpus, CudaVersion{12, 4}, false)
                .module_count == 1);
}
