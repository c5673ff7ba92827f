#include "support/mock.hpp"

namespace test::policy_compatibility {
namespace {

using accel::CudaVersion;

accel::CheckResult judge(const char *list, uint32_t gpu, uint32_t toolkit = 0,
                         uint32_t driver = 0) {
    return accel::check({"", CudaVersion::if_known(toolkit), list}, {{gpu}},
                        CudaVersion::if_known(driver))
        .results.at(0);
}

std::string verdict(const char *list, uint32_t gpu, uint32_t toolkit = 0, uint32_t driver = 0) {
    const accel::CheckResult result = judge(list, gpu, toolkit, driver);
    return std::string(accel::name(result.verdict)) + ' ' + result.via + result.code;
}

TEST(Compatibility, WorkedCases) {
    EXPECT_EQ(verdict("7.0;8.0", 86), "native sm_80");
    EXPECT_EQ(verdict("8.6", 80), "no no-kernel-image");
    EXPECT_EQ(verdict("5.0;6.0;7.0;7.5;8.0;8.6;9.0", 120), "no no-kernel-image");
    EXPECT_EQ(verdict("9.0+PTX", 120), "jit compute_90");
    EXPECT_EQ(verdict("9.0a+PTX", 100), "no no-kernel-image");
    EXPECT_EQ(verdict("sm_100f", 103), "native sm_100f");
    EXPECT_EQ(verdict("sm_100f compute_100f", 120), "no no-kernel-image");
    EXPECT_EQ(verdict("sm_80", 87), "no no-kernel-image");
    EXPECT_EQ(verdict("sm_80 compute_80", 87), "jit compute_80");
    EXPECT_EQ(verdict("86", 90), "jit compute_86");
    EXPECT_EQ(verdict("compute_80", 86, 12080, 12040), "no ptx-too-new");
}

TEST(Compatibility, PrefersACubinAndThenTheHighestThatFits) {
    EXPECT_EQ(verdict("sm_80 sm_86 compute_89 sm_90", 89), "native sm_86");
    EXPECT_EQ(verdict("compute_70 compute_80 compute_120", 90), "jit compute_80");
    EXPECT_EQ(verdict("sm_90 sm_90a", 90), "native sm_90a");
    EXPECT_EQ(verdict("sm_100a", 103), "no no-kernel-image");
}

TEST(Compatibility, TegraNeedsItsOwnCubin) {
    EXPECT_THAT(judge("sm_80", 87).message, HasSubstr("not guaranteed"));
    EXPECT_EQ(verdict("sm_87", 89), "no no-kernel-image");
    EXPECT_EQ(verdict("sm_70", 72), "no no-kernel-image");
    EXPECT_EQ(verdict("sm_80", 87, 13010), "no no-kernel-image");
    EXPECT_EQ(verdict("sm_80", 87, 13020), "native sm_80");
}

TEST(Compatibility, ReadsThorsOldNumberAsItsNewOne) {
    EXPECT_EQ(verdict("sm_101", 110), "native sm_101");
    EXPECT_EQ(verdict("compute_101a", 110), "jit compute_101a");
    EXPECT_EQ(verdict("sm_101", 103), "no no-kernel-image");
    EXPECT_EQ(verdict("sm_100", 101), "no no-kernel-image");
    EXPECT_EQ(verdict("compute_101", 103), "jit compute_101");
}

TEST(Compatibility, CountsTheDriversAge) {
    EXPECT_EQ(verdict("8.6+PTX", 86, 12080, 12000), "native sm_86");
    EXPECT_EQ(verdict("8.6+PTX", 90, 12060, 12050), "jit compute_86");
    EXPECT_EQ(verdict("8.6+PTX", 90, 12070, 12060), "no ptx-too-new");
    EXPECT_EQ(verdict("8.6+PTX", 90, 11080, 13000), "jit compute_86");
    EXPECT_EQ(verdict("8.6", 86, 13000, 12090), "no driver-too-old");
    EXPECT_EQ(verdict("7.5", 75, 10020, 10010), "no driver-too-old");
    EXPECT_THAT(judge("8.6", 86, 0, 12000).message, HasSubstr("driver was not checked"));
    EXPECT_THAT(judge("8.6", 86, 12000, 12000).message, Not(HasSubstr("not checked")));
}

TEST(Compatibility, JudgesAnAbsentGpuByADriverThatItCanHave) {
    EXPECT_EQ(verdict("9.0+PTX", 120, 12080, 12040), "jit compute_90");
    EXPECT_THAT(judge("9.0+PTX", 120, 12080, 12040).message,
                HasSubstr("CUDA 12.8 driver, the oldest"));
    EXPECT_EQ(verdict("9.0+PTX", 120, 12090, 12040), "no ptx-too-new");
    EXPECT_EQ(verdict("12.0", 120, 13000, 12040), "no driver-too-old");
    // ptxas takes sm_100 from PTX 8.6 on, which is the CUDA 12.7 driver's.
    EXPECT_EQ(verdict("9.0+PTX", 100, 12080, 12040), "no ptx-too-new");
    // Kepler's last driver is release 470, of CUDA 11.4.
    EXPECT_EQ(verdict("compute_35", 37, 11080, 12040), "no ptx-too-new");
    // A GPU that is here has the driver that it has.
    EXPECT_EQ(system_of({recorded(h100)}, "11.7")
                  .check({"", CudaVersion{11080}, "8.0+PTX"})
                  .results[0]
                  .code,
              "ptx-too-new");
}

TEST(Compatibility, AVirtualArchitectureWithASuffixBringsThePlainOne) {
    EXPECT_EQ(verdict("-arch=compute_90a", 120), "jit compute_90");
}

TEST(Compatibility, AListFromTheArchMacroPromisesTheLeast) {
    EXPECT_EQ(verdict("600,610,750,860", 89), "native sm_86");
    EXPECT_EQ(verdict("600,610,750,860", 90), "no no-kernel-image");
    EXPECT_THAT(judge("860", 90).message, HasSubstr("check the binary"));
    // llama.cpp builds 120a, which the macro shows as 1200.
    EXPECT_EQ(verdict("1200", 120), "native sm_120");
    EXPECT_EQ(verdict("1200", 121), "no no-kernel-image");
    const accel::Build maybe_ptx{"", CudaVersion{12080}, "750"};
    EXPECT_FALSE(accel::check(maybe_ptx, {{75}}, CudaVersion{12040}, true).passed);
    EXPECT_TRUE(accel::check(maybe_ptx, {{75}}, CudaVersion{12080}, true).passed);
}

TEST(Compatibility, GivesTheRemedy) {
    EXPECT_THAT(judge("8.6", 120, 12040).message,
                HasSubstr("-gencode arch=compute_120,code=sm_120, with CUDA 12.8 or later"));
    EXPECT_THAT(judge("8.6", 70, 13000).message, HasSubstr("CUDA 12.9 or older"));
    EXPECT_THAT(judge("8.6", 86, 13000, 12090).message, HasSubstr("580"));
    EXPECT_THAT(judge("compute_80", 86, 12080, 12040).message, HasSubstr("driver of CUDA 12.8"));
}

TEST(Compatibility, ThisMachinePassesIfAnyGpuDoesAndAGateOnlyIfAllDo) {
    const accel::Build build{"", std::nullopt, "8.0"};
    EXPECT_TRUE(system_of({recorded(t4), recorded(a100)}).check(build).passed);
    EXPECT_FALSE(
        system_of({recorded(t4), recorded(a100, {{"usable", false}})}).check(build).passed);
    EXPECT_FALSE(system_of({}).check(build).passed);
    EXPECT_TRUE(accel::check(build, {{80}, {89}}).passed);
    EXPECT_FALSE(accel::check(build, {{80}, {75}}).passed);
    EXPECT_FALSE(accel::check(build, {}).passed);
}

const std::vector<accel::Build> shipped{{"cpu"},
                                        {"cuda13", CudaVersion{13000}, "7.5;8.0;9.0+PTX"},
                                        {"cuda12", CudaVersion{12080}, "6.0;7.0;8.0+PTX"}};

TEST(Pick, TakesTheBestGpuAndThenTheFirstBuildThatRunsOnIt) {
    const auto system = system_of({recorded("NVIDIA T400 4GB"), recorded(v100)});
    const accel::Pick pick = system.pick(shipped);
    EXPECT_EQ(pick.build, "cuda12");
    EXPECT_THAT(ids(pick.devices), ElementsAre("cuda:1", "cuda:0"));
    EXPECT_EQ(candidate(pick.candidates, "cuda13").code, "no-kernel-image");
    EXPECT_EQ(candidate(pick.candidates, "cpu").code, "outranked");

    const auto newer = system_of({recorded(v100), recorded(a100)});
    EXPECT_EQ(newer.pick(shipped).build, "cuda13");
    EXPECT_THAT(ids(newer.pick(shipped).devices), ElementsAre("cuda:1"));
    EXPECT_EQ(candidate(newer.pick(shipped).candidates, "cuda12").code, "outranked");
}

TEST(Pick, PassesOverABuildThatTheDriverIsTooOldFor) {
    const accel::Pick pick = system_of({recorded(a100)}, "12.4").pick(shipped);
    EXPECT_EQ(pick.build, "cuda12");
    EXPECT_EQ(candidate(pick.candidates, "cuda13").code, "driver-too-old");
}

TEST(Pick, TheCpuBuildComesLast) {
    const auto kepler = system_of({recorded("Tesla K80")});
    EXPECT_EQ(kepler.pick(shipped).build, "cpu");
    EXPECT_THAT(ids(kepler.pick(shipped).devices), ElementsAre("cpu:0"));
    EXPECT_EQ(kepler.pick({shipped[1]}).build, std::nullopt);
    EXPECT_EQ(kepler.pick(shipped, {.no_fallback = true}).build, std::nullopt);
    EXPECT_EQ(kepler.pick({shipped[0]}).build, "cpu");
    EXPECT_EQ(kepler.pick(shipped, {.among = "cuda:0,cpu"}).build, "cpu");
    EXPECT_EQ(kepler.pick(shipped, {.among = "cuda:0"}).build, std::nullopt);
    EXPECT_EQ(candidate(system_of({}).pick(shipped).candidates, "cuda12").code, "not-found");
    EXPECT_EQ(
        candidate(
            system_of({recorded(t4)}).pick(shipped, {.min_memory = UINT64_C(1) << 40U}).candidates,
            "cuda12")
            .code,
        "not-enough-memory");

    const ScopedVariable choice("ACCEL_DEVICE", "cpu");
    EXPECT_EQ(system_of({recorded(a100)}).pick(shipped).build, "cpu");
}

TEST(Pick, RefusesBuildsThatCannotBeToldApartOrRead) {
    const auto system = system_of({});
    EXPECT_THAT(error_of([&] {
                    return system.pick({{"a"}, {"a"}});
                }),
                HasSubstr("two builds are named 'a'"));
    EXPECT_THAT(error_of([&] {
                    return system.pick({{"a", std::nullopt, "8.x"}});
                }),
                HasSubstr("build 'a': '8.x'"));
    EXPECT_THAT(error_of([&] { return system.pick({}); }), HasSubstr("invalid-argument"));
}

}  // namespace
}  // namespace test::policy_compatibility
