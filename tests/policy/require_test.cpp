#include <filesystem>

#include "support/mock.hpp"

namespace test::policy_require {
namespace {

// "code: message", or the device's id.
std::string required(const accel::System &system, const accel::Requirements &needs) {
    try {
        return system.require(needs).id();
    } catch (const accel::Error &error) {
        EXPECT_EQ(error.status(), accel::Status::not_found);
        return std::string(error.code()) + ": " + error.what();
    }
}

accel::System with_backends(const Json &backends, const std::vector<Json> &devices = {}) {
    return accel::System::parse_snapshot(
        Json{{"format", 1}, {"backends", backends}, {"devices", devices}}.dump());
}

using testing::StartsWith;

TEST(Require, GivesTheBestGpuAndNeverFallsBack) {
    const auto system = system_of({recorded(t4), recorded(rtx4090)});
    EXPECT_EQ(required(system, {}), "cuda:1");
    EXPECT_THAT(required(system, {.architectures = "9.0"}),
                AllOf(StartsWith("no-kernel-image: "), HasSubstr("cuda:0 (Tesla T4): "),
                      HasSubstr("cuda:1 (NVIDIA GeForce RTX 4090): "), HasSubstr("Remedy: ")));
    EXPECT_THAT(required(system, {.min_memory = 1ULL << 40U}), StartsWith("not-enough-memory: "));
    EXPECT_THAT(required(system, {.count = 3}), StartsWith("too-few: "));
    EXPECT_THAT(required(system, {.among = "cuda:7"}), StartsWith("not-found: "));
}

TEST(Require, AnOldDriverIsToldToUpgrade) {
    const std::string told = required(system_of({recorded(a100)}, "12.4"),
                                      {.architectures = "8.0", .toolkit = {{13000}}});
    EXPECT_THAT(
        told, AllOf(StartsWith("driver-too-old: "), HasSubstr("Remedy: Update the GPU's driver")));
}

TEST(Require, SendsNobodyToAnotherMachineWhenThisOneCanServe) {
    const auto expect_remedy = [](const std::string &told, const char *code, const char *remedy) {
        EXPECT_THAT(told,
                    AllOf(StartsWith(code), HasSubstr(remedy), Not(HasSubstr("Use a machine"))));
    };
    const std::vector<Json> gpus{recorded(t4), recorded(rtx4090, {{"free_memory", 1U << 30U}})};
    const auto system = system_of(gpus, "12.4");
    expect_remedy(required(system, {.among = "cuda:1", .min_free_memory = 8ULL << 30U}),
                  "not-enough-memory", "Close other programs");
    expect_remedy(required(system, {.among = "cuda:0", .min_free_memory = 8ULL << 30U}),
                  "not-enough-memory", "query_free_memory");
    expect_remedy(required(system, {.architectures = "8.9", .toolkit = {{13000}}}),
                  "driver-too-old", "Update the GPU's driver");
    expect_remedy(required(system, {.architectures = "gfx1100"}), "not-found",
                  "Discover with the backend hip");
    expect_remedy(required(accel::System::load_snapshot(
                               source("tests/data/field-amd/forgotten-override-on-mi210.json")),
                           {.architectures = "gfx90a"}),
                  "no-kernel-image", "Unset the variable");
    const accel::Requirements no_kernels{.binary = built("sim/libcuda.so.1")};
    expect_remedy(required(system, no_kernels), "no-cuda-code", "`follow`");
    expect_remedy(required(system_of({}), no_kernels), "", "`follow`");
    for (const auto &[choice, code] :
         Variables{{"cuda:0", "no-kernel-image"}, {"cuda:7", "not-found"}}) {
        const ScopedVariable variable("ACCEL_DEVICE", choice);
        expect_remedy(required(system_of(gpus), {.architectures = "8.9"}), code.c_str(),
                      "Unset ACCEL_DEVICE");
    }
}

TEST(Require, AnUnusableGpuHasItsFindingsRemedy) {
    EXPECT_THAT(required(system_of({recorded(t4, {{"compute_mode", "prohibited"}})}), {}),
                AllOf(StartsWith("device-prohibited: "), HasSubstr("nvidia-smi")));
}

TEST(Require, BlamesOnlyTheApiThatTheProgramNeeds) {
    const Json mismatch{{"name", "cuda"}, {"status", "failed"}, {"init_result", 803}};
    const Json hung{{"name", "hip"}, {"status", "timeout"}};
    const auto neither = with_backends({mismatch, hung});
    EXPECT_THAT(required(neither, {.architectures = "8.0"}),
                AllOf(StartsWith("cuda-driver-mismatch: "), Not(HasSubstr("hip"))));
    EXPECT_THAT(required(neither, {.architectures = "gfx1100"}),
                AllOf(StartsWith("probe-timeout: "), Not(HasSubstr("803"))));

    const auto radeon =
        with_backends(Json::array({mismatch}), {{{"id", "hip:0"}, {"gfx_target", "gfx1100"}}});
    EXPECT_THAT(required(radeon, {.architectures = "8.0"}),
                AllOf(StartsWith("cuda-driver-mismatch: "), HasSubstr("hip:0: ")));
    EXPECT_THAT(required(radeon, {.architectures = "gfx90a"}), StartsWith("no-kernel-image: "));
}

TEST(Require, EachFieldReportWithNoGpuGetsItsDiagnosis) {
    int reports = 0;
    for (const auto &entry : std::filesystem::directory_iterator(source("tests/data/field"))) {
        const auto system = accel::System::load_snapshot(entry.path().string());
        if (system.count(accel::Backend::cuda) > 0) continue;
        // Trouble with another vendor's GPU is no cause.
        std::vector<accel::Finding> findings = system.findings();
        std::erase_if(findings, [](const auto &each) { return each.code == "gpu-not-reached"; });
        const accel::Finding &first = findings.at(0);
        const std::string told = required(system, {.architectures = "7.5+PTX"});
        EXPECT_THAT(told, AllOf(StartsWith(first.code), HasSubstr(first.message),
                                HasSubstr("Remedy: "), Not(HasSubstr("None is needed"))));
        if (first.remedy != "None is needed.") {
            EXPECT_THAT(told, HasSubstr(first.remedy));
        }
        reports++;
    }
    EXPECT_GE(reports, 25);
}

TEST(DiscoverFor, AsksTheBackendsThatTheCommandWould) {
    const std::string mock = source("docs/examples/workstation.json");
    const ScopedVariable variable("ACCEL_SNAPSHOT", mock);
    Machine machine("");
    const auto expect_same = [&](const accel::Requirements &needs, std::vector<std::string> words) {
        words.insert(words.begin(), "select");
        EXPECT_EQ(Json::parse(accel::System::discover_for(needs).selection(needs).json),
                  machine.json(words));
    };
    expect_same({}, {});
    expect_same({.architectures = "gfx1100"}, {"--arch", "gfx1100"});
    expect_same({.among = "hip:0"}, {"--among", "hip:0"});
    expect_same({.backend = accel::Backend::vulkan}, {"--backend", "vulkan"});
    expect_same({.type = accel::DeviceType::accelerator}, {"--type", "accelerator"});

    {
        const ScopedVariable choice("ACCEL_DEVICE", "vulkan:0");
        expect_same({}, {});
    }

    const auto only_cuda = accel::System::discover_for({.architectures = "gfx1100"},
                                                       {.backends = {accel::Backend::cuda}});
    EXPECT_EQ(only_cuda.count(accel::Backend::hip), 0U);
}

TEST(ParseSize, ReadsBothKindsOfUnitAndNamesWhatIsAmbiguous) {
    const std::map<std::string, uint64_t> sizes{{"12GB", 12'000'000'000},
                                                {" 6 gib\r\n", 6'442'450'944},
                                                {"1.5 MB", 1'500'000},
                                                {"2Ki", 2048},
                                                {"1TiB", 1'099'511'627'776},
                                                {"7 B", 7},
                                                {"0", 0},
                                                {"2000000", 2'000'000}};
    for (const auto &[typed, bytes] : sizes) EXPECT_EQ(accel::parse_size(typed), bytes) << typed;
    const Variables refusals{{"12G", "ambiguous"},  {"1,5GB", "comma"},      {"12", "needs a unit"},
                             {"-1GB", "from 0 up"}, {"nan GB", "from 0 up"}, {"", "from 0 up"},
                             {"1e9TB", "too large"}};
    for (const auto &refusal : refusals) {
        EXPECT_THAT(error_of([&] { return accel::parse_size(refusal.first); }),
                    AllOf(StartsWith("invalid-argument: "), HasSubstr(refusal.second)));
    }
}

}  // namespace
}  // namespace test::policy_require
