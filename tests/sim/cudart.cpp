// libcudart.so.13.
//
// [cudart]  version
#include "sim/machine.hpp"

extern "C" int cudaRuntimeGetVersion(int *version) {
    *version = static_cast<int>(sim::read_section("cudart").number("version", 13000));
    return 0;
}
