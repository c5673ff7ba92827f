#include "backends/cpu/identity.hpp"

#if defined(__x86_64__)
#include <cpuid.h>
#elif defined(__aarch64__)
#include <sys/auxv.h>

#include "model/text.hpp"
#include "os/files.hpp"
#endif

namespace libaccel::cpu {

void add_cache(Properties &properties, std::uint64_t level, std::uint64_t bytes) {
    constexpr Property sizes[] = {Property::l1_cache_size, Property::l2_cache_size,
                                  Property::l3_cache_size};
    if (level < 1 || level > std::size(sizes)) return;
    properties[Property::cache_size] = properties[sizes[level - 1]] = bytes;
}

void identify([[maybe_unused]] const std::string &root, [[maybe_unused]] DeviceReport &device) {
#if defined(__x86_64__)
    const auto cpuid = [](std::uint32_t leaf, std::uint32_t subleaf) {
        Registers r{};
        __cpuid_count(leaf, subleaf, r[0], r[1], r[2], r[3]);
        return r;
    };
    const auto xcr0 = []() -> std::uint64_t {
        std::uint32_t low = 0;
        asm volatile("xgetbv" : "=a"(low) : "c"(0) : "edx");
        return low;
    };
    decode_x86(cpuid, xcr0, device);
#elif defined(__aarch64__)
    std::vector<std::uint64_t> cores;
    while (
        const auto midr = os::read_system_number(text(
            "{}/sys/devices/system/cpu/cpu{}/regs/identification/midr_el1", root, cores.size()))) {
        cores.push_back(*midr);
    }
    const std::uint64_t hwcap = getauxval(AT_HWCAP);
    if (cores.empty() && (hwcap & HWCAP_CPUID) != 0) {
        asm volatile("mrs %0, midr_el1" : "=r"(cores.emplace_back()));
    }
    decode_arm(hwcap, getauxval(AT_HWCAP2), cores, device);
#endif
}

}  // namespace libaccel::cpu
