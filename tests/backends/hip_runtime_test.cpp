#include <filesystem>

#include "backends/hip/runtime.hpp"
#include "support/mock.hpp"

namespace test::backends_hip_runtime {
namespace {

using namespace libaccel;

// As rocminfo and the kernel printed them in public reports.
const std::string rx7900xtx =
    "[hip.device]\nname=Radeon RX 7900 XTX\ngfx_target=gfx1100\ncompute_units=96\nclock_mhz=2482\n"
    "total_memory=25753026560\nwave_size=32\npci_bus=0x2f\n";
const std::string mi300x =
    "[hip.device]\ngfx_target=gfx942:sramecc+:xnack-\ncompute_units=304\nmemory_clock_mhz=1300\n"
    "bus_bits=8192\nuuid=0123456789abcdef\n";
const std::string strix_halo = "[hip.device]\ngfx_target=gfx1151\ncompute_units=40\nintegrated=1\n";

BackendReport asked(const std::string &machine, const std::string &library = "libamdhip64.so.7") {
    Scratch scratch;
    const ScopedVariable played("SIM_MACHINE", scratch.write("machine", machine));
    ProbeSettings settings;
    settings.library = built("sim/" + library);
    settings.free_memory = true;
    return hip::ask_runtime(settings);
}

struct Release {
    const char *library, *section, *version;
};

class HipRelease : public testing::TestWithParam<Release> {};

INSTANTIATE_TEST_SUITE_P(From5To7, HipRelease,
                         testing::Values(Release{"libamdhip64-old.so", "", "5.2"},
                                         Release{"libamdhip64.so.7", "[hip]\nversion=60342134\n",
                                                 "6.3"},
                                         Release{"libamdhip64.so.7", "", "7.0"}),
                         [](const auto &test) { return std::string(1, test.param.version[0]); });

TEST_P(HipRelease, GivesEachDevicesFigures) {
    const BackendReport report =
        asked(GetParam().section + rx7900xtx + mi300x + strix_halo, GetParam().library);
    EXPECT_EQ(to_string(report.runtime_version.value_or(CudaVersion{})), GetParam().version);
    ASSERT_EQ(report.devices.size(), 3U);
    const DeviceReport &radeon = report.devices[0];
    EXPECT_EQ(radeon.name, "Radeon RX 7900 XTX");
    EXPECT_EQ(radeon.gfx_target, "gfx1100");
    EXPECT_EQ(radeon.properties[Property::compute_units], 96U);
    EXPECT_EQ(radeon.properties[Property::clock_mhz], 2482U);
    EXPECT_EQ(radeon.total_memory, 25753026560U);
    EXPECT_EQ(radeon.pci, "0000:2f:00.0");
    EXPECT_THAT(radeon.sub_group_sizes, ElementsAre(32));
    EXPECT_FALSE(radeon.uuid || radeon.free_memory || radeon.properties[Property::bus_bits]);
    const DeviceReport &instinct = report.devices[1];
    EXPECT_EQ(instinct.gfx_target, "gfx942:sramecc+:xnack-");
    EXPECT_EQ(instinct.properties[Property::compute_units], 304U);
    EXPECT_EQ(instinct.properties[Property::memory_clock_mhz], 1300U);
    EXPECT_EQ(instinct.properties[Property::bus_bits], 8192U);
    EXPECT_EQ(instinct.uuid, "GPU-0123456789abcdef");
    EXPECT_EQ(report.devices[2].integrated, true);
}

TEST_P(HipRelease, SaysNoDeviceInOneWay) {
    const BackendReport report = asked(GetParam().section, GetParam().library);
    EXPECT_EQ(report.backend, Backend::hip);
    EXPECT_EQ(report.status, ProbeStatus::failed);
    EXPECT_EQ(report.init_result, 100);
    EXPECT_EQ(report.detail, "hipErrorNoDevice");
}

TEST(HipRuntime, CountsSingleUnitsWhenPairsAreSwitchedOff) {
    const ScopedVariable mode("GPU_ENABLE_WGP_MODE", "0");
    EXPECT_EQ(asked(rx7900xtx).devices.at(0).properties[Property::compute_units], 96U);
}

TEST(HipRuntime, DoesNotGuessTheUnitsOfALaterGeneration) {
    const BackendReport report = asked("[hip.device]\ngfx_target=gfx1400\ncompute_units=64\n");
    EXPECT_EQ(report.devices.at(0).gfx_target, "gfx1400");
    EXPECT_FALSE(report.devices.at(0).properties[Property::compute_units]);
}

TEST(HipRuntime, ADeviceThatFailsKeepsItsOrdinal) {
    const BackendReport report = asked("[hip.device]\nquery_error=999\n[hip.device]\n" + rx7900xtx);
    ASSERT_EQ(report.devices.size(), 3U);
    EXPECT_THAT(report.devices[0].error.value_or(""), HasSubstr("error 999"));
    EXPECT_THAT(report.devices[1].error.value_or(""), HasSubstr("no gfx target"));
    EXPECT_EQ(report.devices[2].index, 2U);
    EXPECT_FALSE(report.devices[2].error);
}

TEST(HipRuntime, RefusesWhatItCannotAsk) {
    EXPECT_THAT(asked("", "none.so").detail.value_or(""), HasSubstr("none.so"));
    EXPECT_THAT(asked("", "libcudart.so.13").detail.value_or(""), HasSubstr("not the HIP runtime"));
    EXPECT_THAT(asked("[hip]\nversion=40421432\n" + rx7900xtx).detail.value_or(""),
                HasSubstr("is HIP 4.4"));
}

TEST(HipRuntime, TheCacheWatchesWhereRocmIsInstalled) {
    const ScopedVariable rocm("ROCM_PATH", "/somewhere");
    EXPECT_THAT(
        hip::runtime_footprint({}).paths,
        testing::IsSupersetOf({"/somewhere/lib/libamdhip64.so.5", "/opt/rocm/lib/libamdhip64.so.7",
                               "/opt/rocm/lib/librocdxg.so"}));
}

TEST(HipRuntime, OurDeclarationsAgreeWithAmdsHeader) {
    const char *rocm = std::getenv("ROCM_PATH");
    for (const std::string prefix : {rocm != nullptr ? rocm : "/opt/rocm", "/usr"}) {
        if (emulated() || !std::filesystem::exists(prefix + "/include/hip/hip_runtime_api.h"))
            continue;
        const Outcome compiler =
            run({"c++", "-std=c++20", "-fsyntax-only", "-DWITH_HIP_H", "-D__HIP_PLATFORM_AMD__",
                 "-I" + source("src"), "-I" + prefix + "/include",
                 source("tests/amd/declarations.cpp")});
        EXPECT_EQ(compiler.status, 0) << compiler.err;
        return;
    }
    GTEST_SKIP() << "hip_runtime_api.h is not installed: it comes with ROCm, or libamdhip64-dev";
}

}  // namespace
}  // namespace test::backends_hip_runtime
