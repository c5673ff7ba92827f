#include "policy/pick.hpp"

#include "discovery/discover.hpp"
#include "products/kinds.hpp"
#include "support/mock.hpp"

namespace test::launch_pick {
namespace {

using Builds = std::vector<accel::Build>;
using testing::IsEmpty;

constexpr const char *rtx3060 = "NVIDIA GeForce RTX 3060";
constexpr std::uint64_t gb = 1'000'000'000;

accel::Build kind(const char *name, const char *text) { return {.name = name, .kind = text}; }

const accel::Build cuda13 = kind("cuda13", "cuda:13.0:7.5;8.0;9.0+PTX");
const accel::Build cuda12 = kind("cuda12", "cuda:12.8:6.1;7.5;8.0+PTX");
const accel::Build rocm = kind("rocm", "hip:gfx1030;gfx1100");
const accel::Build vk = kind("vk", "vulkan:1.2");
const accel::Build any = kind("any", "cpu");

std::string bus(int number) { return "0000:0" + std::to_string(number) + ":00.0"; }

Json geforce(const char *name, int slot, std::uint64_t free = 10 * gb) {
    return recorded(name, {{"pci", bus(slot)}, {"free_memory", free}});
}

Json vulkan(const char *vendor, int slot, const Json &changes = Json::object()) {
    Json gpu{{"backend", "vulkan"},      {"vendor", vendor},    {"pci", bus(slot)},
             {"api_version", "1.3.290"}, {"integrated", false}, {"total_memory", 12 * gb},
             {"free_memory", 10 * gb}};
    gpu.update(changes);
    return gpu;
}

Json cpu_with(const Json &features) { return {{"id", "cpu:0"}, {"features", features}}; }

accel::System launch_machine(const std::string &name) {
    return accel::System::load_snapshot(source("tests/data/launch/" + name + ".json"));
}

TEST(PickKinds, TheBestCardDecidesAndThenTheOrderOfTheBuilds) {
    const auto both = launch_machine("both");
    EXPECT_EQ(both.pick({cuda12, rocm, vk}).build, "rocm");
    EXPECT_EQ(both.pick({vk, rocm}).build, "vk");

    const accel::Pick pick = both.pick({cuda12, vk, any});
    EXPECT_EQ(pick.build, "vk");
    EXPECT_THAT(ids(pick.devices), ElementsAre("vulkan:1", "vulkan:0"));
    EXPECT_EQ(candidate(pick.candidates, "cuda12").message,
              "it runs on cuda:0, which ranks below vulkan:1");
}

TEST(PickKinds, TwoApisMayNumberEqualCardsDifferently) {
    const auto system = system_of(
        {geforce(rtx3060, 1), geforce(rtx3060, 2), vulkan("nvidia", 2), vulkan("nvidia", 1)});
    const accel::Pick pick = system.pick({vk, cuda12});
    EXPECT_EQ(pick.build, "vk");
    EXPECT_THAT(ids(pick.devices), ElementsAre("vulkan:1", "vulkan:0"));
    EXPECT_EQ(candidate(pick.selection.candidates, "vulkan:0").code, "outranked");
    EXPECT_EQ(system.pick({vk, cuda12}, {.fit = 5 * gb}).build, "vk");
    EXPECT_EQ(system.pick({cuda12, vk}, {.fit = 5 * gb}).build, "cuda12");
}

TEST(PickKinds, EveryDeviceAndEveryBuildHasItsReason) {
    const accel::Pick pick =
        launch_machine("both").pick({cuda12, rocm, kind("vk", "vulkan:1.4"), kind("vk1", "vulkan"),
                                     kind("cl", "opencl"), kind("fast", "cpu:avx512f"), any});
    std::map<std::string, std::string> codes;
    for (const auto *list : {&pick.candidates, &pick.selection.candidates}) {
        for (const accel::Candidate &entry : *list) {
            codes[entry.name] = entry.code;
            EXPECT_NE(entry.message, "") << entry.name;
        }
    }
    const decltype(codes) expected{
        {"cuda12", "outranked"},   {"rocm", "selected"},        {"vk", "api-version-too-low"},
        {"vk1", "outranked"},      {"cl", "not-found"},         {"fast", "feature-missing"},
        {"any", "outranked"},      {"cuda:0", "outranked"},     {"hip:0", "selected"},
        {"vulkan:0", "outranked"}, {"vulkan:1", "same-device"}, {"vulkan:2", "wrong-type"},
        {"cpu:0", "wrong-type"}};
    EXPECT_EQ(codes, expected);
    EXPECT_EQ(Json::parse(pick.json)["device_candidates"].size(), 6U);
}

TEST(PickKinds, ASoftwareRendererIsNotAGpuEvenIfItIsNamed) {
    const auto system = system_of({{{"id", "vulkan:0"}, {"name", "llvmpipe (LLVM 15)"}},
                                   {{"id", "opencl:0"}, {"type", "cpu"}}});
    const Builds builds{kind("vk", "vulkan"), kind("cl", "opencl"), any};
    const accel::Pick pick = system.pick(builds);
    EXPECT_EQ(pick.build, "any");
    EXPECT_EQ(candidate(pick.candidates, "vk").code, "wrong-type");
    EXPECT_EQ(system.pick(builds, {.among = "vulkan:0"}).build, std::nullopt);
    EXPECT_EQ(system.pick(builds, {.type = accel::DeviceType::cpu}).build, "any");
}

TEST(PickKinds, AVersionMustBeKnownAndLateEnough) {
    const auto runs = [](const char *text, const Json &version) {
        const Json gpu{{"id", "opencl:0"}, {"api_version", version}};
        return system_of({gpu}).pick({kind("cl", text)}).build.has_value();
    };
    EXPECT_TRUE(runs("opencl:1.2", "1.2"));
    EXPECT_TRUE(runs(" OpenCL : 2 ", "3.0"));
    EXPECT_TRUE(runs("opencl", nullptr));
    EXPECT_FALSE(runs("opencl:2.0", "1.2"));
    EXPECT_FALSE(runs("opencl:1.0", nullptr));
    EXPECT_FALSE(runs("opencl:1.0", "new"));
}

TEST(PickKinds, ANameWithNoApiInItNamesTheCard) {
    const auto both = launch_machine("both");
    EXPECT_THAT(ids(both.pick({vk}, {.among = "gpu:0,gpu:1"}).devices),
                ElementsAre("vulkan:0", "vulkan:1"));
    EXPECT_EQ(both.pick({rocm, vk}, {.among = "gpu:0,gpu:1"}).build, "vk");
    EXPECT_EQ(both.pick({vk, cuda12}, {.among = "cuda:0"}).build, "cuda12");
    EXPECT_EQ(both.pick({rocm, vk}, {.backend = accel::Backend::vulkan}).build, "vk");
    const ScopedVariable choice("ACCEL_DEVICE", "gpu:0");
    EXPECT_THAT(ids(launch_machine("both").pick({rocm, vk}).devices), ElementsAre("vulkan:0"));
}

TEST(PickKinds, VulkanDoesNotTakeACardThatTheJobWasNotGiven) {
    Json snapshot = snapshot_of(
        {geforce(t4, 1), vulkan("nvidia", 1), vulkan("nvidia", 2, {{"total_memory", 80 * gb}})});
    const auto pick = [&](const accel::Requirements &needs) {
        return accel::System::parse_snapshot(snapshot.dump()).pick({cuda12, vk}, needs);
    };
    EXPECT_THAT(ids(pick({}).devices), ElementsAre("vulkan:1", "vulkan:0"));
    snapshot["environment"] = {{"CUDA_VISIBLE_DEVICES", "0"}, {"SLURM_JOB_ID", "7"}};
    EXPECT_EQ(pick({}).build, "cuda12");
    EXPECT_EQ(candidate(pick({}).selection.candidates, "vulkan:1").message,
              "for vk, CUDA_VISIBLE_DEVICES hides this card");
    EXPECT_EQ(pick({.count = 2}).build, std::nullopt);
    EXPECT_EQ(pick({.among = "vulkan:1"}).build, "vk");
}

TEST(PickKinds, NorOneThatAmdsVariablesHide) {
    Json snapshot = snapshot_of({vulkan("amd", 1), vulkan("amd", 2)});
    const auto node = [](int slot) {
        return Json{{"number", slot}, {"gpu", true}, {"gfx_target", "gfx1100"}, {"pci", bus(slot)}};
    };
    snapshot["backends"].push_back({{"name", "hip"}, {"nodes", {node(1), node(2)}}});
    snapshot["environment"] = {{"ROCR_VISIBLE_DEVICES", "1"}};
    const accel::Pick pick = accel::System::parse_snapshot(snapshot.dump()).pick({vk});
    EXPECT_THAT(ids(pick.devices), ElementsAre("vulkan:1"));
    EXPECT_THAT(candidate(pick.selection.candidates, "vulkan:0").message, HasSubstr("ROCR_"));
}

TEST(PickCpu, TakesTheFirstBuildThatTheCpuCanRun) {
    const Builds builds{kind("fast", "cpu:AVX512F, avx512vnni"), kind("v3", "cpu:x86_64_v3"),
                        kind("v2", "cpu:x86-64-v2"), any};
    const accel::Pick old = launch_machine("old-cpu").pick(builds);
    EXPECT_EQ(old.build, "v2");
    EXPECT_THAT(candidate(old.candidates, "fast").message, HasSubstr("lacks avx512f, avx512-vnni"));
    EXPECT_THAT(old.selection.notes, IsEmpty());
    EXPECT_EQ(launch_machine("apu").pick(builds).build, "v3");
    EXPECT_EQ(system_of({cpu_with({"avx512f", "avx512-vnni"})}).pick(builds).build, "fast");
    EXPECT_EQ(system_of({cpu_with({"neon"})}).pick(builds).build, "any");
    EXPECT_EQ(system_of({}).pick(builds).build, "any");

    const accel::Pick none = launch_machine("old-cpu").pick({builds[0]});
    EXPECT_EQ(none.build, std::nullopt);
    EXPECT_EQ(candidate(none.selection.candidates, "cpu:0").code, "feature-missing");
    EXPECT_THAT(none.selection.environment, IsEmpty());
}

TEST(PickCpu, ALevelNeedsItsScalarExtensionsWhereTheyAreReported) {
    // A hypervisor can hide any one of them.
    Json features{"sse2", "sse3", "ssse3", "sse4.1", "sse4.2", "avx", "avx2", "fma", "f16c"};
    const auto verdict = [&] {
        return system_of({cpu_with(features)}).pick({kind("v3", "cpu:x86-64-v3")}).candidates.at(0);
    };
    EXPECT_TRUE(verdict().chosen);
    for (const char *name : {"cmpxchg16b", "lahf-sahf", "popcnt", "bmi1", "bmi2", "lzcnt"})
        features.push_back(name);
    EXPECT_EQ(verdict().message, "the build needs x86-64-v3, and the CPU lacks movbe");
}

TEST(PickCpu, AgreesWithTheLoaderAboutThisMachinesLevels) {
    const std::string help = run({"/lib64/ld-linux-x86-64.so.2", "--help"}).out;
    if (emulated() || help.find("x86-64-v2") == std::string::npos)
        GTEST_SKIP() << "this takes glibc 2.33 on x86-64";
    const auto here = accel::System::discover({.backends = {accel::Backend::cpu}});
    for (const std::string level : {"x86-64-v2", "x86-64-v3", "x86-64-v4"}) {
        const accel::Pick pick = here.pick({{.name = "a", .kind = "cpu:" + level}});
        EXPECT_EQ(pick.build.has_value(), help.find(level + " (supported") != std::string::npos);
        EXPECT_THAT(pick.candidates.at(0).message, Not(HasSubstr("as far as")));
    }
}

TEST(PickCpu, WarnsOfAnUncheckedBuildThatShutsOutOthers) {
    const auto notes = [](const Builds &builds) {
        return system_of({}).pick(builds).selection.notes;
    };
    EXPECT_THAT(notes({{"avx512"}, {"avx2"}}), ElementsAre(HasSubstr("'avx512', 'avx2'")));
    EXPECT_THAT(notes({{"avx512"}, any}), ElementsAre(HasSubstr("'avx512'")));
    EXPECT_THAT(notes({kind("v3", "cpu:x86-64-v3"), {"cpu"}}), IsEmpty());
}

TEST(PickSets, AJobThatNeedsBothCardsGetsTheBuildThatCoversBoth) {
    const auto system = system_of({geforce(rtx3060, 1, 12 * gb), geforce("Tesla P40", 2, 24 * gb)});
    const Builds builds{cuda13, cuda12, any};
    EXPECT_EQ(system.pick(builds, {.fit = 10 * gb}).build, "cuda13");
    EXPECT_THAT(ids(system.pick(builds, {.fit = 20 * gb}).devices), ElementsAre("cuda:1"));
    EXPECT_EQ(system.pick(builds, {.count = 2}).build, "cuda12");
    EXPECT_EQ(system.pick(builds, {.count = ACCEL_COUNT_ALL}).build, "cuda12");
    EXPECT_THAT(ids(system.pick(builds, {.count = 1}).devices), ElementsAre("cuda:0"));
    EXPECT_EQ(system.pick(builds, {.count = 3}).build, std::nullopt);

    const accel::Pick pick = system.pick(builds, {.fit = 30 * gb});
    EXPECT_EQ(pick.build, "cuda12");
    EXPECT_THAT(pick.selection.shares, ElementsAre(10 * gb, 20 * gb));
    EXPECT_EQ(Json::parse(pick.json)["shares"], Json({10 * gb, 20 * gb}));
    EXPECT_EQ(candidate(pick.candidates, "cuda13").code, "not-enough-memory");
    EXPECT_THAT(candidate(pick.candidates, "cuda13").message, HasSubstr("no kernel image for 6.1"));

    const accel::Pick too_big = system.pick(builds, {.fit = 40 * gb});
    EXPECT_EQ(too_big.build, "any");
    EXPECT_THAT(too_big.selection.shares, ElementsAre(40 * gb));
    EXPECT_EQ(system.pick(builds, {.no_fallback = true, .fit = 40 * gb}).build, std::nullopt);
}

TEST(PickSets, FewerGpusBeatFasterOnesAndFasterOnesBeatTheOrder) {
    const auto system = system_of({geforce(rtx4090, 1), geforce(rtx4090, 2), geforce(t4, 3),
                                   geforce(t4, 4), geforce("Tesla P40", 5, 24 * gb)});
    const Builds builds{kind("turing", "cuda::7.5"), kind("ada", "cuda::8.9"),
                        kind("pascal", "cuda::6.1")};
    const accel::Pick fewest = system.pick(builds, {.fit = 15 * gb});
    EXPECT_EQ(fewest.build, "pascal");
    EXPECT_EQ(candidate(fewest.candidates, "ada").message,
              "it needs cuda:0,cuda:1, and pascal needs only cuda:4");
    EXPECT_EQ(system.pick(builds, {.count = 2}).build, "ada");
    EXPECT_EQ(system.pick({builds[0], builds[1]}, {.fit = 15 * gb}).build, "ada");
}

TEST(PickSets, TheBestLinkedSetChoosesTheBuild) {
    Json snapshot =
        snapshot_of({geforce(rtx4090, 1), geforce(rtx4090, 2), geforce(v100, 3), geforce(v100, 4)});
    snapshot["links"] = {{{"a", "cuda:0"}, {"b", "cuda:1"}, {"kind", "cross-node"}},
                         {{"a", "cuda:2"}, {"b", "cuda:3"}, {"kind", "nvlink"}}};
    const auto system = accel::System::parse_snapshot(snapshot.dump());
    const Builds builds{cuda13, kind("volta", "cuda:12.8:7.0")};
    EXPECT_EQ(system.pick(builds, {.count = 2}).build, "cuda13");
    EXPECT_EQ(system.pick(builds, {.prefer = accel::Preference::connected, .count = 2}).build,
              "volta");
}

TEST(PickSets, AllTakesTheMostMemoryAndCountsACardByOneFigure) {
    const accel::Requirements all{.count = ACCEL_COUNT_ALL};
    const accel::Pick both = launch_machine("both").pick({cuda12, rocm, vk}, all);
    EXPECT_EQ(both.build, "vk");
    EXPECT_THAT(candidate(both.candidates, "rocm").message, HasSubstr("reaches 23.98 GiB"));
    EXPECT_EQ(launch_machine("both").pick({cuda12, rocm, vk}, {.fit = 30 * gb}).build, "vk");
    const auto one =
        system_of({geforce(rtx3060, 1), vulkan("nvidia", 1, {{"total_memory", 13 * gb}})});
    EXPECT_EQ(one.pick({cuda12, vk}, all).build, "cuda12");
}

TEST(PickKinds, ABuildThatRunsInPartDoesNotLoseToAnotherApisLesserCard) {
    const auto system =
        system_of({geforce(rtx3090, 1), vulkan("intel", 2, {{"integrated", true}})});
    const accel::Build partial{.name = "cuda",
                               .binary = source("tests/data/binaries/two-modules.a")};
    ASSERT_EQ(system.check(partial).results.at(0).verdict, accel::Verdict::partial);
    EXPECT_EQ(system.pick({partial, vk}).build, "cuda");
}

TEST(PickKinds, AKindThatCannotBeReadIsRefusedWithItsCause) {
    const Variables causes{{"vulcan", "did you mean 'vulkan'"},
                           {"", "not a kind"},
                           {"@", "needs a path"},
                           {"@/no/such", "/no/such"},
                           {"vulkan:", "nothing after"},
                           {"vulkan:1.x", "like 1.2"},
                           {"cuda:12.8", "a toolkit and a list"},
                           {"hip", "hip:gfx1030"},
                           {"hip:8.0", "not HIP's"},
                           {"cuda:12.8:gfx1100", "not CUDA's"},
                           {"cpu:avx521f", "did you mean 'avx512f'"},
                           {"cpu:x86-64-v5", "v1 to v4"},
                           {"cpu:tensor-cores", "not a CPU's feature"}};
    const auto system = system_of({});
    for (const auto &entry : causes) {
        EXPECT_THAT(error_of([&] { return system.pick({kind("a", entry.first.c_str())}); }),
                    AllOf(HasSubstr("build 'a'"), HasSubstr(entry.second)));
    }
    const accel::Build twice{.name = "a", .architectures = "8.0", .kind = "cpu"};
    EXPECT_THAT(error_of([&] { return system.pick({twice}); }), HasSubstr("only one"));
}

// What is picked for a path whose files were found to be like this.
libaccel::Candidate fate_of(libaccel::Product product, const std::string &machine) {
    product.name = "path";
    libaccel::infer_kind(product);
    const auto system =
        libaccel::load_snapshot(source("tests/data/launch/" + machine + ".json"), {});
    return libaccel::pick_build(system, {product}, {}).candidates.at(0);
}

TEST(PickPaths, WithNoVendorsCodeAreToldByWhatTheyLink) {
    using libaccel::Reason;
    libaccel::Product folder;
    EXPECT_EQ(fate_of(folder, "both").message, "it holds no program and no GPU code");

    folder.has_programs = true;
    for (const unsigned level : {0U, 1U}) {
        folder.x86_64_level = level;
        EXPECT_EQ(fate_of(folder, "both").code, Reason::fallback);
        EXPECT_THAT(fate_of(folder, "both").message, HasSubstr("unchecked"));
    }
    folder.x86_64_level = 3;
    EXPECT_THAT(fate_of(folder, "both").message, testing::EndsWith("the CPU has x86-64-v3"));
    EXPECT_EQ(fate_of(folder, "old-cpu").code, Reason::feature_missing);

    for (const auto &[api, code] : {std::pair(libaccel::Backend::vulkan, Reason::selected),
                                    std::pair(libaccel::Backend::opencl, Reason::not_found),
                                    std::pair(libaccel::Backend::cuda, Reason::no_kernel_image)}) {
        libaccel::Product linking = folder;
        linking.linked.set(api);
        EXPECT_EQ(fate_of(linking, "both").code, code);
    }
}

TEST(PickPaths, WithAVendorsCodeRunWhereThatCodeDoes) {
    const accel::Build path{.name = "path",
                            .kind = '@' + source("tests/data/binaries/sm_90a.cubin")};
    EXPECT_EQ(system_of({recorded(h100)}).pick({path, any}).build, "path");
    EXPECT_EQ(system_of({recorded(t4)}).pick({path, any}).candidates.at(0).code, "no-kernel-image");
    EXPECT_THAT(accel::backends_named({}, {path}), ElementsAre(accel::Backend::cuda));
}

TEST(PickPaths, OfAnyKindNeedTheirLibraries) {
    libaccel::Product folder;
    folder.has_programs = true;
    folder.missing.push_back({"libgomp.so.1", "lib/server", {}});
    for (const bool links_vulkan : {false, true}) {
        folder.linked.set(libaccel::Backend::vulkan, links_vulkan);
        EXPECT_EQ(fate_of(folder, "both").code, libaccel::Reason::library_missing);
        EXPECT_THAT(fate_of(folder, "both").message, HasSubstr("lib/server needs libgomp.so.1"));
    }
}

TEST(PickAlone, AsksOnlyTheBackendsOfItsBuildsAndKeepsTheSystem) {
    SKIP_IF_EMULATED();
    Machine machine(cuda_gpu(t4, "free_memory=9000000000") +
                    cuda_gpu(t4, "free_memory=7000000000"));
    for (const char *how : {"--explain", "--in-process"})
        EXPECT_EQ(machine.accel({"pick", how, "--build", "r=hip:gfx803", "--build", "cpu"}).out,
                  "cpu\n");
    EXPECT_EQ(machine.calls("load libcuda"), 0);
    EXPECT_EQ(machine.json({"pick", "--build", "a=cuda::7.5", "--fit", "16GB"})["shares"],
              Json({9 * gb, 7 * gb}));

    const ScopedVariable played("SIM_MACHINE", machine.variables["SIM_MACHINE"]);
    const ScopedVariable driver("ACCEL_CUDA_LIBRARY", built("sim/libcuda.so.1"));
    const accel::System kept = [] {
        const accel::Pick pick = accel::pick({cuda12, any}, {.count = 2});
        EXPECT_EQ(pick.build, "cuda12");
        return accel::System::of(pick);
    }();
    EXPECT_EQ(kept.find("cuda:1").name(), t4);
}

}  // namespace
}  // namespace test::launch_pick
