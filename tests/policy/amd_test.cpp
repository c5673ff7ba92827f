#include "support/mock.hpp"

namespace test::policy_amd {
namespace {

using accel::Backend;
using accel::Dtype;
using accel::Level;

Json radeon(const char *target, int units, int megahertz, const Json &more = Json::object()) {
    Json gpu{{"id", "hip:0"},
             {"gfx_target", target},
             {"compute_units", units},
             {"clock_mhz", megahertz}};
    gpu.update(more);
    return gpu;
}

accel::System machine_of(const std::vector<Json> &devices) {
    return accel::System::parse_snapshot(Json{{"format", 1}, {"devices", devices}}.dump());
}

Json described(const Json &gpu) { return Json::parse(machine_of({gpu}).find("hip:0").json()); }

TEST(Amd, TheFp32PeakIsTheAdvertisedOne) {
    struct Product {
        const char *name, *target;
        int units, boost_megahertz;
        double teraflops;
    };
    // From AMD's product pages and datasheets.
    const Product products[] = {
        {"MI25", "gfx900", 64, 1500, 12.3},         {"MI50", "gfx906", 60, 1725, 13.3},
        {"MI100", "gfx908", 120, 1502, 23.1},       {"MI210", "gfx90a", 104, 1700, 22.6},
        {"MI300X", "gfx942", 304, 2100, 163.4},     {"MI355X", "gfx950", 256, 2400, 157.3},
        {"RX 5700 XT", "gfx1010", 40, 1905, 9.75},  {"RX 6900 XT", "gfx1030", 80, 2250, 23.04},
        {"RX 7900 XTX", "gfx1100", 96, 2500, 61.4}, {"RX 7800 XT", "gfx1101", 60, 2430, 37.3},
        {"R9700", "gfx1201", 64, 2920, 47.8}};
    for (const Product &product : products) {
        const double peak = described(
            radeon(product.target, product.units, product.boost_megahertz))["peak_fp32_flops"];
        EXPECT_NEAR(peak / 1e12, product.teraflops, 0.06) << product.name;
    }
}

TEST(Amd, TheBandwidthIsTheAdvertisedOne) {
    const auto gigabytes = [](const char *target, int megahertz, int bits, int partitions = 1) {
        const Json peak = described(radeon(target, 1, 2000,
                                           {{"memory_clock_mhz", megahertz},
                                            {"bus_bits", bits},
                                            {"partition_count", partitions}}))["peak_bandwidth"];
        return peak.is_null() ? 0 : peak.get<double>() / 1e9;
    };
    // The clocks are as Linux reported them, and the results are AMD's figures.
    EXPECT_NEAR(gigabytes("gfx900", 945, 2048), 484, 1);    // Vega Frontier Edition
    EXPECT_NEAR(gigabytes("gfx906", 1000, 4096), 1024, 1);  // Radeon VII
    EXPECT_NEAR(gigabytes("gfx942", 1300, 8192), 5325, 1);  // MI300X
    EXPECT_NEAR(gigabytes("gfx1032", 1094, 128), 280, 1);   // RX 6650 XT
    EXPECT_NEAR(gigabytes("gfx1100", 1249, 384), 960, 1);   // RX 7900 XTX
    EXPECT_NEAR(gigabytes("gfx1201", 1258, 256), 640, 5);   // RX 9070 XT
    EXPECT_NEAR(gigabytes("gfx803", 500, 4096), 512, 1);    // R9 Fury X
    EXPECT_NEAR(gigabytes("gfx942", 1300, 8192, 8), 5325.0 / 8, 1);
    EXPECT_EQ(gigabytes("gfx1151", 1000, 256), 0);
    EXPECT_EQ(gigabytes("gfx1100", 100, 384), 0);
}

TEST(Amd, AShortMockIsDescribedWhole) {
    const Json gpu = described(radeon("gfx90a:sramecc+:xnack-", 104, 1700));
    EXPECT_EQ(gpu["arch"], "gfx90a");
    EXPECT_EQ(gpu["effective_arch"], "gfx90a");
    EXPECT_EQ(gpu["vendor"], "amd");
    EXPECT_EQ(gpu["generation"], "CDNA 2");
    EXPECT_EQ(gpu["compute_capability"], nullptr);
    EXPECT_EQ(gpu["cores"], 6656);  // the MI210's datasheet
    EXPECT_EQ(gpu["sub_group_sizes"], Json{64});
    EXPECT_EQ(gpu["integrated"], false);
    EXPECT_EQ(described(gpu), gpu);
}

TEST(Amd, CapabilitiesFollowTheTrueTargetUnderAnOverride) {
    const auto system = machine_of({radeon("gfx1036", 2, 2200, {{"effective_arch", "gfx1100"}})});
    const accel::Device gpu = system.find("hip:0");
    EXPECT_EQ(std::pair(gpu.arch_name(), gpu.effective_arch()),
              std::pair(std::string("gfx1036"), std::string("gfx1100")));
    EXPECT_EQ(gpu.choose_dtype(Dtype::bf16), Dtype::fp16);
    EXPECT_EQ(gpu.properties().unified_memory, 1U);
}

TEST(Amd, TheKindsOfFp8AreToldApart) {
    const auto kinds = [](const char *name) {
        const accel::ArchName arch{name};
        return std::pair(arch.has_feature("fp8-fnuz"), arch.has_feature("fp8-ocp"));
    };
    EXPECT_EQ(kinds("gfx942"), std::pair(true, false));
    for (const char *name : {"gfx950", "gfx1201", "8.9"})
        EXPECT_EQ(kinds(name), std::pair(false, true)) << name;
    for (const char *name : {"gfx90a", "gfx1100", "8.6"})
        EXPECT_EQ(kinds(name), std::pair(false, false)) << name;

    Machine machine("");
    const auto file = machine.scratch.write(
        "m.json", Json{{"format", 1}, {"devices", {radeon("gfx942", 304, 2100)}}}.dump());
    EXPECT_EQ(
        machine.accel({"dtype", "fp8", "--device", "hip:0", "--spelling", "torch", "--from", file})
            .out,
        "float8_e4m3fnuz\n");
}

TEST(Amd, AnArchitectureIsKnownByItsName) {
    const accel_arch_properties p = accel::ArchName{" GFX1100 "}.properties();
    EXPECT_STREQ(p.name, "gfx1100");
    EXPECT_STREQ(p.generic_target, "gfx11-generic");
    EXPECT_EQ(std::pair(p.backend, p.compute_capability), std::pair(int{ACCEL_BACKEND_HIP}, 0U));
    EXPECT_EQ(accel::ArchName{"sm_89"}.properties().compute_capability, 89U);
    EXPECT_EQ(accel::ArchName{"gfx942"}.level(Dtype::tf32), Level::matrix);
    EXPECT_EQ(accel::ArchName{"gfx950"}.level(Dtype::tf32), Level::none);
    EXPECT_EQ(accel::ArchName{"gfx1030"}.level(Dtype::fp64), Level::slow);

    const Variables refused{{"gfx11", "is not an AMD target"},
                            {"gfx90a:xnack", "bad setting"},
                            {"gfx11-generic", "no GPU has it"},
                            {"gfx1100:xnack+", "does not have"}};
    for (const auto &entry : refused)
        EXPECT_THAT(error_of([&] { return accel::ArchName{entry.first}.properties(); }),
                    HasSubstr(entry.second));
}

TEST(Amd, ATargetNewerThanTheTableCanBeSelectedWithNothingGuessed) {
    const auto system =
        machine_of({radeon("gfx1400", 128, 3000), recorded(gtx1650, {{"id", "cuda:0"}})});
    const accel::Device best = system.select();
    EXPECT_EQ(best.id(), "hip:0");
    EXPECT_EQ(best.properties().peak_fp32_flops, 0U);
    EXPECT_EQ(best.properties().generation, nullptr);
    EXPECT_EQ(best.level(Dtype::fp8), Level::unknown);
}

TEST(Amd, APowerSavingClockGivesNoPeak) {
    // An RX 6750 GRE, as in ROCm/ROCm#3157.
    const auto system =
        machine_of({radeon("gfx1031", 40, 500), recorded(gtx1650, {{"id", "cuda:0"}})});
    EXPECT_EQ(system.find("hip:0").properties().peak_fp32_flops, 0U);
    EXPECT_THAT(system.find("hip:0").caveat(Dtype::fp32), HasSubstr("clock"));
    EXPECT_EQ(system.select().id(), "hip:0");
}

TEST(Amd, OnlyItsIdTellsAnMi300aOrARadeonVii) {
    EXPECT_EQ(described(radeon("gfx942", 228, 2100, {{"pci_device_id", 0x74a0}}))["integrated"],
              true);
    EXPECT_EQ(described(radeon("gfx942", 304, 2100, {{"pci_device_id", 0x74a1}}))["integrated"],
              false);
    EXPECT_EQ(described(radeon("gfx942", 304, 2100))["integrated"], nullptr);
    // AMD gives it 13.8 and 3.46 TFLOPS.
    EXPECT_EQ(described(radeon("gfx906", 60, 1801, {{"pci_device_id", 0x66af}}))["fp64_ratio"], 4);
    EXPECT_EQ(described(radeon("gfx906", 60, 1801))["fp64_ratio"], nullptr);
}

TEST(Amd, AllVendorsAreRankedByTheirPeaksThroughEveryApi) {
    // The Radeon has the less memory, so only its peaks can put it first.
    const auto system =
        machine_of({recorded(t4, {{"id", "cuda:0"}, {"pci", "0000:01:00.0"}}),
                    radeon("gfx1101", 54, 2544,
                           {{"pci", "0000:03:00.0"},
                            {"total_memory", 12ULL << 30U},
                            {"memory_clock_mhz", 1124},
                            {"bus_bits", 192}}),
                    {{"id", "vulkan:0"}, {"pci", "0000:01:00.0"}, {"total_memory", 15ULL << 30U}},
                    {{"id", "vulkan:1"}, {"pci", "0000:03:00.0"}, {"total_memory", 12ULL << 30U}}});
    EXPECT_THAT(ids(system.selection().devices), ElementsAre("hip:0", "cuda:0"));
    EXPECT_THAT(ids(system.selection({.backend = Backend::vulkan}).devices),
                ElementsAre("vulkan:1", "vulkan:0"));
    EXPECT_EQ(system.find("vulkan:1").same_as(), system.find("hip:0"));
    EXPECT_EQ(system.find("vulkan:1").properties().peak_fp32_flops,
              system.find("hip:0").properties().peak_fp32_flops);
    EXPECT_EQ(system.select({.min_compute_capability = accel::Arch{70}}).id(), "cuda:0");
}

TEST(Amd, WhatAHandleTakesFromItsCardSurvivesASnapshot) {
    const auto system = machine_of({radeon("gfx1100", 96, 2482, {{"pci", "0000:03:00.0"}}),
                                    {{"id", "opencl:0"}, {"pci", "0000:03:00.0"}}});
    EXPECT_EQ(accel::System::parse_snapshot(system.json()).json(), system.json());
}

class RadeonOnly : public testing::Test {
protected:
    std::string file() {
        const Json mock{{"format", 1}, {"devices", {radeon("gfx1100", 96, 2482)}}};
        return machine.scratch.write("mock.json", mock.dump());
    }
    Outcome accel(std::vector<std::string> words) {
        words.insert(words.end(), {"--from", file()});
        return machine.accel(words);
    }
    Machine machine{""};
};

TEST_F(RadeonOnly, TheCommandLooksAtHipOnlyIfItIsAskedForOrNamed) {
    const Outcome plain = accel({"select"});
    EXPECT_EQ(plain.out, "cpu:0\n");
    EXPECT_THAT(plain.err, HasSubstr("there is no GPU (backends asked: cuda)"));
    EXPECT_THAT(accel({"select", "--no-fallback"}).err, HasSubstr("backends asked: cuda"));
    EXPECT_THAT(accel({"dtype", "bf16"}).err, HasSubstr("answering for cpu:0"));
    EXPECT_EQ(accel({"select", "--arch", "8.6"}).out, "cpu:0\n");
    EXPECT_EQ(accel({"select", "--backends", "all"}).out, "hip:0\n");
    EXPECT_EQ(accel({"select", "--backend", "hip"}).out, "hip:0\n");
    EXPECT_EQ(accel({"select", "--arch", "8.6;gfx1100"}).out, "hip:0\n");
    EXPECT_EQ(
        accel({"pick", "--build", "cuda:12.8:8.6", "--build", "rocm::gfx1100", "--build", "cpu"})
            .out,
        "rocm\n");
    EXPECT_THAT(accel({"check", "--arch", "8.6"}).out, HasSubstr("no-hip-code"));
    EXPECT_THAT(accel({"list"}).out, HasSubstr("gfx1100"));
}

// In a child, since a process-wide system lasts.
void exit_with_whether_the_default_system_looks_further() {
    const auto system = accel::System::process_wide();
    const accel::Device radeon = accel::System::process_wide_with({Backend::hip}).find("gpu");
    const bool right =
        system.select().id() == "cpu:0" &&
        system.select({.architectures = "8.6"}).id() == "cpu:0" &&
        system.select({.backend = Backend::hip}) == radeon && system.find("HIP:0") == radeon &&
        system.selection({.architectures = "gfx1100"}).devices.at(0) == radeon &&
        system.check({.architectures = "gfx1100"}).passed &&
        system.pick({{.name = "rocm", .architectures = "gfx1100"}}).build == "rocm" &&
        system.count(Backend::hip) == 0;
    _exit(right ? 0 : 1);
}

TEST_F(RadeonOnly, SoDoesTheProcessWideSystem) {
    SKIP_IF_EMULATED();
    GTEST_FLAG_SET(death_test_style, "threadsafe");
    const ScopedVariable played("ACCEL_SNAPSHOT", file());
    EXPECT_EXIT(exit_with_whether_the_default_system_looks_further(), testing::ExitedWithCode(0),
                "");
}

TEST_F(RadeonOnly, ASystemOfOnesOwnSaysWhatItDidNotAsk) {
    const auto system = accel::System::load_snapshot(file(), {.backends = {Backend::cuda}});
    EXPECT_THAT(error_of([&] { return system.find("hip:0"); }),
                HasSubstr("(backends asked: cuda)"));
    EXPECT_THAT(accel::backends_named({.among = "vulkan:0,gpu:1"}, {{.architectures = "gfx90a"}}),
                ElementsAre(Backend::vulkan, Backend::hip));
    EXPECT_EQ(accel_default_system_with(1), nullptr);
}

TEST(Amd, AGpuThatTheBuildLeavesOutIsToBeHidden) {
    // As in ROCm/ROCm#3401, where a Ryzen's own GPU broke the Radeon beside it.
    const auto system =
        machine_of({radeon("gfx1036", 2, 2200), radeon("gfx1100", 96, 2482, {{"id", "hip:1"}})});
    const accel::Build build{.name = "rocm", .architectures = "gfx1100"};
    EXPECT_THAT(system.check(build).results.at(0).message, HasSubstr("HIP_VISIBLE_DEVICES=1"));
    EXPECT_THAT(system.pick({build}).candidates.at(0).message, HasSubstr("HIP_VISIBLE_DEVICES=1"));
    EXPECT_THAT(system.selection({.architectures = "gfx1100"}).candidates.at(1).message,
                AllOf(HasSubstr("such as hip:0"), HasSubstr("HIP_VISIBLE_DEVICES=1")));
    for (const char *list : {"gfx1036;gfx1100", "gfx90a"})
        EXPECT_THAT(system.check({.architectures = list}).json, Not(HasSubstr("VISIBLE"))) << list;
}

TEST(Amd, AnotherGenerationsCodeIsNoYesThoughAnOverrideWouldLoadIt) {
    // As in ROCm/ROCm#1880, where it gave NaNs.
    const auto system = machine_of({radeon("gfx1100", 96, 2482, {{"effective_arch", "gfx1030"}})});
    const accel::Check check = system.check({.architectures = "gfx1030;gfx1100"});
    EXPECT_FALSE(check.passed);
    EXPECT_THAT(check.results.at(0).message, testing::EndsWith("so unset it"));
}

TEST(Amd, APickExplainsEachBuildByItsOwnVendorsGpus) {
    const std::vector<accel::Build> builds{{.name = "cuda", .architectures = "7.5"},
                                           {.name = "rocm", .architectures = "gfx1100"}};
    const Json big = radeon("gfx1100", 96, 2482);
    const accel::Pick both = machine_of({big, recorded(t4, {{"id", "cuda:0"}})}).pick(builds);
    EXPECT_EQ(both.build, "rocm");
    EXPECT_EQ(both.candidates.at(0).code, "outranked");
    EXPECT_EQ(machine_of({big}).pick(builds).candidates.at(0).message, "there is no CUDA device");
    const auto denied =
        accel::System::load_snapshot(source("tests/data/field-amd/rootless-distrobox-groups.json"));
    EXPECT_THAT(denied.pick(builds).candidates.at(1).message,
                AllOf(HasSubstr("there is no HIP device"), HasSubstr("/dev/kfd")));
}

TEST(Amd, ListsAreReadFromPresetsAndDockerfilesButNotFromTypos) {
    const auto passes = [](const char *list, const char *gpu) {
        return accel::check_architectures({.architectures = list}, gpu).passed;
    };
    EXPECT_TRUE(passes(R"(  "AMDGPU_TARGETS": "gfx1030;gfx1100;gfx906:xnack-",)", "gfx1100"));
    EXPECT_TRUE(passes(R"(  "CMAKE_CUDA_ARCHITECTURES": "75;86",)", "8.6"));
    EXPECT_TRUE(passes("ARG ROCM_DOCKER_ARCH=gfx1030,gfx1100", "gfx1100"));
    EXPECT_THAT(error_of([&] { return passes("gfx110", "gfx1100"); }), HasSubstr("gfx110'"));
    EXPECT_THAT(
        error_of([&] { return passes("list(REMOVE_ITEM GPU_TARGETS gfx1100)", "gfx1100"); }),
        HasSubstr("out of a list"));
    EXPECT_THAT(error_of([&] { return passes("gfx942", "mi300x"); }), HasSubstr("gfx target"));
}

TEST(Amd, OneCheckJudgesBothVendorsArchitectures) {
    const accel::Check check =
        accel::check_architectures({.architectures = "8.0;gfx1030"}, "8.6, gfx1030 gfx1032");
    ASSERT_EQ(check.results.size(), 3U);
    EXPECT_EQ(check.results[0].arch_name, "sm_86");
    EXPECT_TRUE(check.results[0].passed && check.results[1].passed);
    EXPECT_EQ(check.results[2].code, "no-kernel-image");
    EXPECT_EQ(check.targets.back().backend, Backend::hip);
}

}  // namespace
}  // namespace test::policy_amd
