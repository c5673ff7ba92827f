#include <random>

#include "support/mock.hpp"

namespace test::policy_selection {
namespace {

using accel::Level;
using accel::Preference;
using accel::Requirements;

std::string best(const std::vector<Json> &gpus, const Requirements &needs = {}) {
    return system_of(gpus).select(needs).name();
}

std::string code(const accel::System &system, const Requirements &needs, const std::string &id) {
    return candidate(system.selection(needs).candidates, id).code;
}

TEST(Select, PicksTheFasterGpu) {
    EXPECT_EQ(best({recorded(rtx3090), recorded(rtx4090)}), rtx4090);
    EXPECT_EQ(best({recorded(rtx3090), recorded(a100)}), a100);
}

TEST(Select, FollowsThePreference) {
    const std::vector gpus{recorded(t4), recorded(rtx4090), recorded(a100),
                           recorded("NVIDIA RTX A6000", {{"total_memory", 9e10}})};
    EXPECT_EQ(best(gpus, {.prefer = Preference::compute}), rtx4090);
    EXPECT_EQ(best(gpus, {.dtype = accel::Dtype::fp64, .prefer = Preference::compute}), a100);
    EXPECT_EQ(best(gpus, {.dtype = accel::Dtype::bf16, .prefer = Preference::compute}), a100);
    EXPECT_EQ(best(gpus, {.prefer = Preference::bandwidth}), a100);
    EXPECT_EQ(best(gpus, {.prefer = Preference::capacity}), "NVIDIA RTX A6000");
    EXPECT_EQ(best(gpus, {.prefer = Preference::order}), t4);
}

TEST(Select, CapacityComparesFreeMemoryOnlyWhereBothKnowIt) {
    const Json busy = recorded(a100, {{"free_memory", 1}});
    const Json idle = recorded(t4, {{"free_memory", 2}});
    EXPECT_EQ(best({busy, idle}, {.prefer = Preference::capacity}), t4);
    EXPECT_EQ(best({recorded(t4), busy}, {.prefer = Preference::capacity}), a100);
    EXPECT_THAT(ids(system_of({busy, idle, recorded(gtx1650)})
                        .selection({.prefer = Preference::capacity})
                        .devices),
                ElementsAre("cuda:1", "cuda:0", "cuda:2"));
}

Json radeon(double gibibytes) {
    return {{"backend", "vulkan"}, {"name", "Radeon"}, {"total_memory", gibibytes * (1U << 30U)}};
}

TEST(Select, ADeviceWithoutFiguresLeavesTheOthersInTheirOrder) {
    EXPECT_THAT(
        ids(system_of({recorded(rtx3090), recorded(rtx4090), radeon(4)}).selection().devices),
        ElementsAre("cuda:1", "cuda:0", "vulkan:0"));
}

TEST(Select, ADeviceWithoutFiguresIsPlacedByItsMemory) {
    EXPECT_EQ(best({recorded(gtx1650), radeon(24)}), "Radeon");
    EXPECT_EQ(best({radeon(32), recorded(rtx3090)}), rtx3090);
    // The record of this one lacks the bus width.
    EXPECT_EQ(best({recorded(rtx3090), recorded("NVIDIA B300 SXM6 AC")}), "NVIDIA B300 SXM6 AC");
}

Json model(const char *name, const char *capability, int sms, int clock_mhz) {
    return {{"backend", "cuda"},
            {"name", name},
            {"compute_capability", capability},
            {"compute_units", sms},
            {"clock_mhz", clock_mhz}};
}

// Expects each GPU to compute faster than the next. They are listed backwards, so no tie can pass.
void expect_descending(accel::Dtype dtype, const std::vector<Json> &gpus) {
    const auto system = system_of({gpus.rbegin(), gpus.rend()});
    const auto ranking = system.selection({.dtype = dtype, .prefer = Preference::compute}).devices;
    ASSERT_EQ(ranking.size(), gpus.size());
    for (std::size_t i = 0; i < gpus.size(); i++)
        EXPECT_EQ(gpus[i]["name"], ranking[i].name()) << accel::name(dtype) << ' ' << i;
}

TEST(Select, RanksCutDownModelsAsTheirDatasheetsDo) {
    const Json h20 = model("NVIDIA H20-3e", "9.0", 78, 1980);
    const Json h800 = model("NVIDIA H800", "9.0", 132, 1980);
    const Json l40s = model("NVIDIA L40S", "8.9", 142, 2520);
    // Dense TFLOPS: 989, 362, 312, 181, 148, 125, 119.5 and 70.
    expect_descending(accel::Dtype::bf16,
                      {h800, l40s, recorded(a100), model("NVIDIA L40", "8.9", 142, 2490), h20,
                       model("NVIDIA A10", "8.6", 72, 1695), model("NVIDIA L20", "8.9", 92, 2520),
                       model("NVIDIA A10G", "8.6", 80, 1710)});
    // 7.8, 1 and 0.25, whatever ratio the driver gives.
    for (Json cut : {h20, h800}) {
        cut["fp64_ratio"] = 2;
        expect_descending(accel::Dtype::fp64, {recorded(v100), cut, recorded(t4)});
    }
}

// NVIDIA-patcher#245 and #584, FluidX3D#8, and the measurements in RomanKern89/cmp50hx-unlock,
// nvlight/cmp70hx-unlock, Cyridd/cmpunlocker and Brazzo978/CmpUnlocker-100-210.
TEST(Select, RanksThrottledMiningCardsLowAndSaysWhy) {
    using accel::Dtype;
    const Json cmp50hx = model("NVIDIA CMP 50HX", "7.5", 56, 1545);
    const Json cmp170hx = model("NVIDIA CMP 170HX", "8.0", 70, 1410);
    const std::pair<Json, bool> fp32_is_throttled[] = {
        {model("NVIDIA CMP 100-210", "7.0", 68, 1147), false},
        {model("NVIDIA CMP 40HX", "7.5", 36, 1650), false},
        {cmp50hx, true},
        {model("NVIDIA CMP 70HX", "8.6", 30, 1545), true},
        {model("NVIDIA CMP 90HX", "8.6", 50, 1710), true},
        {cmp170hx, true},
        {model("NVIDIA Graphics Device", "8.0", 70, 1410), true}};
    for (const auto &[card, throttled] : fp32_is_throttled) {
        SCOPED_TRACE(card["name"]);
        const auto system = system_of({card});
        EXPECT_THAT(system.find("gpu").caveat(Dtype::fp16), HasSubstr("throttled"));
        EXPECT_EQ(system.find("gpu").caveat(Dtype::fp32).empty(), !throttled);
        expect_descending(Dtype::fp16, {recorded("NVIDIA GeForce RTX 3060"), card});
        EXPECT_EQ(best({card, recorded(gtx1650)}, {.prefer = Preference::compute}) == gtx1650,
                  throttled);
    }
    for (const Json &card : {cmp50hx, cmp170hx}) {
        const auto peak = system_of({card}).find("gpu").properties().peak_fp32_flops;
        EXPECT_NEAR(static_cast<double>(peak), 0.4e12, 0.06e12);
    }
    // Drivers give that name to any card that they have no name for.
    EXPECT_EQ(system_of({model("NVIDIA Graphics Device", "8.0", 108, 1410)})
                  .find("gpu")
                  .caveat(Dtype::fp32),
              "");
}

TEST(Select, AThrottledCardsBandwidthDoesNotLiftItOverAnOrdinaryOne) {
    Json cmp = model("NVIDIA CMP 90HX", "8.6", 50, 1710);
    Json rtx = model("NVIDIA GeForce RTX 3070", "8.6", 46, 1725);
    cmp.update({{"memory_clock_mhz", 9501}, {"bus_bits", 320}});
    rtx.update({{"memory_clock_mhz", 7001}, {"bus_bits", 256}});
    EXPECT_EQ(rtx["name"], best({cmp, rtx}));
    EXPECT_EQ(cmp["name"], best({rtx, cmp}, {.prefer = Preference::bandwidth}));
}

TEST(Select, AnUnknownTensorRateIsNotTakenForALowOne) {
    for (const char *capability : {"10.7", "10.9", "14.0"}) {
        expect_descending(accel::Dtype::bf16, {model("future", capability, 216, 1965),
                                               recorded("NVIDIA B200"), recorded(h100)});
    }
    // Nor is a small consumer card taken for a data centre's.
    expect_descending(
        accel::Dtype::bf16,
        {recorded(a100), model("GeForce future", "14.0", 80, 2500), recorded(rtx3090)});
}

TEST(Select, ADiscreteGpuRanksBeforeAnIntegratedOneWithMoreMemory) {
    EXPECT_EQ(best({recorded("NVIDIA GB10"), recorded(t4)}, {.prefer = Preference::capacity}), t4);
    // Its unknown bandwidth does not take that figure from the others.
    EXPECT_EQ(best({recorded("NVIDIA GB10"), recorded(rtx3090), recorded(a100)}), a100);
}

TEST(Select, AnUnknownArchitectureDoesNotRankLowForLackOfFigures) {
    const Json future =
        recorded("NVIDIA GeForce RTX 5090",
                 {{"compute_capability", "14.0"}, {"name", "future"}, {"total_memory", 8e9}});
    EXPECT_EQ(best({recorded("Tesla P40"), future}), "future");
    EXPECT_EQ(best({recorded("Tesla P40"), future}, {.prefer = Preference::compute}), "future");
    EXPECT_THAT(system_of({future, recorded(t4)}).selection().candidates[0].message,
                HasSubstr("unknown"));
}

TEST(Select, GivesEachRequirementItsCode) {
    const auto system = system_of({recorded(t4), recorded(h100, {{"compute_mode", "prohibited"}})});
    EXPECT_EQ(code(system, {}, "cuda:0"), "selected");
    EXPECT_EQ(code(system, {}, "cuda:1"), "not-usable");
    EXPECT_EQ(code(system, {}, "cpu:0"), "wrong-type");
    EXPECT_EQ(code(system, {.backend = accel::Backend::cpu}, "cuda:0"), "wrong-backend");
    EXPECT_EQ(code(system, {.among = "cpu"}, "cuda:0"), "not-listed");
    EXPECT_EQ(code(system, {.among = "cuda:7"}, "cuda:7"), "not-found");
    EXPECT_EQ(code(system, {.min_compute_capability = accel::Arch{80}}, "cuda:0"),
              "compute-capability-too-low");
    EXPECT_EQ(code(system, {.dtype = accel::Dtype::bf16}, "cuda:0"), "dtype-unsupported");
    EXPECT_EQ(code(system, {.features = "tensor-cores, async-copy"}, "cuda:0"), "feature-missing");
    EXPECT_EQ(code(system, {.min_memory = 15642329088}, "cuda:0"), "selected");
    EXPECT_EQ(code(system, {.min_memory = 15642329089}, "cuda:0"), "not-enough-memory");
    EXPECT_EQ(code(system, {.min_free_memory = 1}, "cuda:0"), "not-enough-memory");
    EXPECT_EQ(code(system, {.architectures = "8.0"}, "cuda:0"), "no-kernel-image");
    EXPECT_EQ(code(system, {.architectures = "compute_75", .toolkit = accel::CudaVersion{13010}},
                   "cuda:0"),
              "ptx-too-new");
    EXPECT_EQ(
        code(system, {.architectures = "7.5", .toolkit = accel::CudaVersion{14000}}, "cuda:0"),
        "driver-too-old");
    EXPECT_EQ(code(system, {.count = 2}, "cuda:0"), "too-few");
}

TEST(Select, FallsBackToTheCpuUnlessThatIsRuledOut) {
    const auto system = system_of({recorded(t4)});
    constexpr uint64_t huge = UINT64_C(1) << 50U;
    EXPECT_EQ(code(system, {.min_memory = huge}, "cpu:0"), "fallback");
    for (const Requirements &needs :
         {Requirements{.min_memory = huge, .no_fallback = true},
          Requirements{.among = "cuda:0", .min_memory = huge},
          Requirements{.type = accel::DeviceType::gpu, .min_memory = huge}}) {
        EXPECT_THAT(error_of([&] { return system.select(needs); }),
                    AllOf(HasSubstr("not-found"), HasSubstr("cuda:0: it has 14.57 GiB")));
    }
}

TEST(Select, TakesTheFirstCompatibleDeviceOfAnOrderedList) {
    const auto system =
        system_of({recorded(rtx4090), recorded(v100), recorded(t4), recorded(gtx1080ti)});
    EXPECT_THAT(ids(system
                        .selection({.among = "cuda:9 cuda:3, CUDA: 1;cuda:0,cuda:1",
                                    .architectures = "7.0,8.0"})
                        .devices),
                ElementsAre("cuda:1", "cuda:0"));
    EXPECT_EQ(system.select({.among = "cpu,cuda:2,cuda:0", .prefer = Preference::speed}).id(),
              "cuda:0");
}

TEST(Select, HoldsAsManyDevicesAsWereAskedFor) {
    const auto system = system_of({recorded(t4), recorded(a100), recorded(a100)});
    EXPECT_THAT(ids(system.selection({.count = 2}).devices), ElementsAre("cuda:1", "cuda:2"));
    EXPECT_THAT(ids(system.selection({.count = ACCEL_COUNT_ALL}).devices),
                ElementsAre("cuda:1", "cuda:2", "cuda:0"));
    EXPECT_THAT(system.selection({.count = 4}).devices, testing::IsEmpty());
    EXPECT_EQ(code(system, {}, "cuda:2"), "outranked");
}

TEST(Select, APlainCountMayMixApis) {
    EXPECT_THAT(ids(system_of({recorded(rtx3090), recorded(gtx1650), radeon(24)})
                        .selection({.count = 2})
                        .devices),
                ElementsAre("cuda:0", "vulkan:0"));
}

TEST(Select, RanksAPartialFitAfterAWholeOne) {
    Scratch scratch;
    const auto fixture = [](const char *name) {
        return read_file(source("tests/data/binaries/") + name);
    };
    // The first module runs on both, and the second only on 8.6.
    const std::string file =
        scratch.write("two.fatbin", fixture("mixed.fatbin") + fixture("compressed.fatbin"));
    EXPECT_THAT(
        ids(system_of({recorded(h100), recorded(rtx3090)}).selection({.binary = file}).devices),
        ElementsAre("cuda:1", "cuda:0"));
}

TEST(Select, TheEndUsersChoiceIsTheOnlyCandidate) {
    const auto choose = [](const char *choice, const Requirements &needs = {}) {
        const ScopedVariable variable("ACCEL_DEVICE", choice);
        return system_of({recorded(t4), recorded(a100)}).select(needs).id();
    };
    EXPECT_EQ(choose(" CUDA:0 "), "cuda:0");
    EXPECT_EQ(choose(""), "cuda:1");
    EXPECT_EQ(choose("auto"), "cuda:1");
    EXPECT_EQ(choose("cpu", {.architectures = "8.0", .no_fallback = true}), "cpu:0");
    EXPECT_THAT(error_of([&] { return choose("cuda:0", {.dtype = accel::Dtype::bf16}); }),
                HasSubstr("not-found"));
    EXPECT_THAT(error_of([&] { return choose("cuda:5"); }),
                AllOf(HasSubstr("not-found"), HasSubstr("ACCEL_DEVICE")));
    EXPECT_THAT(error_of([&] { return choose("cdua"); }),
                HasSubstr("invalid-argument: ACCEL_DEVICE"));

    const ScopedVariable variable("ACCEL_DEVICE", "cpu");
    EXPECT_EQ(accel::System::parse_snapshot(snapshot_of({recorded(t4)}).dump(),
                                            {.ignore_environment = true})
                  .select()
                  .id(),
              "cuda:0");
}

TEST(DeviceName, ResolvesAsPeopleTypeIt) {
    const auto system = system_of({recorded(t4, {{"uuid", "GPU-1a2b0000-ff"}}),
                                   recorded(a100, {{"uuid", "GPU-1a2c0000-ff"}})});
    const Variables names{{"cuda:1", "cuda:1"},   {" CUDA\r\n", "cuda:0"}, {"CPU", "cpu:0"},
                          {"host", "cpu:0"},      {"gpu", "cuda:0"},       {"gpu:1", "cuda:1"},
                          {"gpu-1A2C", "cuda:1"}, {"1a2b0000", "cuda:0"},  {"Auto", "cuda:1"},
                          {"", "cuda:1"}};
    for (const auto &[name, id] : names) EXPECT_EQ(system.find(name).id(), id) << name;
    for (const char *name :
         {"cuda:2", "accelerator", "vulkan:0", "cpu:1", "GPU-ff", "MIG-1a", "cuda:4294967296"}) {
        EXPECT_THAT(error_of([&] { return system.find(name); }), testing::StartsWith("not-found"))
            << name;
    }
    for (const char *name :
         {"cuda:", "cuda:-1", "cuda:x", "cuda:0:0", "0", "tpu", "GPU-", "GPU-xyz", "GPU-1a2"}) {
        EXPECT_THAT(error_of([&] { return system.find(name); }),
                    testing::StartsWith("invalid-argument"))
            << name;
    }
}

class SelectProperty : public testing::Test {
protected:
    std::size_t below(std::size_t limit) { return random_() % limit; }

    std::vector<Json> random_gpus() {
        std::vector<Json> gpus(below(7));
        for (std::size_t i = 0; i < gpus.size(); i++) {
            gpus[i] = recorded(gpu_records()[below(gpu_records().size())].at("name"));
            // Memory that differs leaves no ties.
            gpus[i]["total_memory"] = gpus[i]["total_memory"].get<uint64_t>() + i;
            gpus[i]["uuid"] = "GPU-" + std::to_string(i);
            if (below(2) == 0) gpus[i]["free_memory"] = below(40) << 30U;
            if (below(8) == 0) gpus[i]["compute_mode"] = "prohibited";
            if (below(8) == 0) gpus[i]["compute_capability"] = "15.0";
            if (below(8) == 0) gpus[i].erase("clock_mhz");
        }
        return gpus;
    }

    // With GPUs of other APIs, and any figure missing.
    std::vector<Json> random_mixture() {
        std::vector<Json> gpus = random_gpus();
        for (Json &gpu : gpus) {
            if (below(4) == 0) gpu["backend"] = below(2) == 0 ? "vulkan" : "opencl";
            for (const char *key : {"bus_bits", "compute_units", "total_memory"}) {
                if (below(8) == 0) gpu.erase(key);
            }
        }
        return gpus;
    }

    Requirements random_needs() {
        Requirements needs;
        if (below(3) == 0)
            needs.min_compute_capability = accel::Arch{static_cast<uint32_t>(50 + 10 * below(6))};
        if (below(3) == 0) needs.dtype = accel::values<accel::Dtype>()[below(10)];
        if (below(3) == 0) needs.min_memory = below(40) << 30U;
        if (below(5) == 0) needs.min_free_memory = below(20) << 30U;
        if (below(5) == 0) needs.features = "tensor-cores";
        if (below(5) == 0) needs.architectures = "compute_75";
        needs.prefer = accel::values<Preference>()[below(4)];
        return needs;
    }

private:
    std::mt19937 random_{20261225};
};

TEST_F(SelectProperty, HoldsExactlyTheDevicesThatMeetTheRequirementsAndExplainsAll) {
    for (int round = 0; round < 400; round++) {
        const auto system = system_of(random_gpus());
        const Requirements needs = random_needs();
        std::vector<accel::Device> fitting = system.devices(accel::DeviceType::gpu);
        std::erase_if(fitting, [&](accel::Device gpu) {
            const accel_device_properties p = gpu.properties();
            const Level least = needs.dtype == accel::Dtype::fp64 ? Level::slow : Level::native;
            return p.usable == 0 || p.total_memory < needs.min_memory ||
                   p.free_memory < needs.min_free_memory ||
                   p.compute_capability <
                       needs.min_compute_capability.value_or(accel::Arch{}).number ||
                   (needs.architectures && p.compute_capability < 75) ||
                   (needs.dtype && gpu.level(*needs.dtype) < least) ||
                   (needs.features && !gpu.has_feature(*needs.features));
        });
        if (fitting.empty()) fitting.push_back(system.host());
        const accel::Selection selection = system.selection(needs);
        ASSERT_THAT(ids(selection.devices), testing::UnorderedElementsAreArray(ids(fitting)))
            << round;
        ASSERT_EQ(system.select(needs), selection.devices.front()) << round;
        for (const accel::Device each : system.devices())
            ASSERT_NE(candidate(selection.candidates, each.id()).message, "");
    }
}

TEST_F(SelectProperty, RanksTheSameInAnyOrder) {
    for (int round = 0; round < 300; round++) {
        std::vector<Json> gpus = random_gpus();
        const Requirements needs = random_needs();
        const auto ranking = [&] {
            const auto system = system_of(gpus);
            std::string uuids;
            for (const accel::Device gpu : system.selection(needs).devices)
                uuids += accel::detail::or_empty(gpu.properties().uuid);
            return uuids;
        };
        const std::string before = ranking();
        for (std::size_t i = 1; i < gpus.size(); i++) std::swap(gpus[i], gpus[below(i + 1)]);
        ASSERT_EQ(ranking(), before) << round;
    }
}

TEST_F(SelectProperty, AddingOrRemovingADeviceNeverReordersTheOthers) {
    const auto ranking = [](const accel::System &system, const Requirements &needs) {
        std::vector<std::string> uuids;
        for (const accel::Device gpu : system.selection(needs).devices)
            uuids.emplace_back(gpu.properties().uuid);
        return uuids;
    };
    for (int round = 0; round < 150; round++) {
        const std::vector<Json> gpus = random_mixture();
        const auto whole = system_of(gpus);
        Requirements needs{.no_fallback = true};
        if (below(2) == 0) needs.dtype = accel::values<accel::Dtype>()[below(10)];
        for (const Json &removed : gpus) {
            std::vector<Json> others = gpus;
            std::erase(others, removed);
            const auto rest = system_of(others);
            for (const Preference prefer : accel::values<Preference>()) {
                // There, those that know their free memory share the places that they hold.
                if (prefer == Preference::capacity && removed.contains("free_memory")) continue;
                needs.prefer = prefer;
                std::vector<std::string> expected = ranking(whole, needs);
                std::erase(expected, removed["uuid"].get<std::string>());
                ASSERT_EQ(ranking(rest, needs), expected) << round << ' ' << accel::name(prefer);
            }
        }
    }
}

TEST_F(SelectProperty, SaveThenLoadIsTheIdentity) {
    for (int round = 0; round < 200; round++) {
        const std::string saved = system_of(random_mixture()).json();
        ASSERT_EQ(accel::System::parse_snapshot(saved).json(), saved) << round;
    }
}

}  // namespace
}  // namespace test::policy_selection
