#include <numeric>

#include "policy/sets.hpp"

namespace test::policy_fit {
namespace {

using accel::Preference;
using accel::Requirements;
using testing::IsEmpty;
using testing::StartsWith;

Json with_free(const char *name, uint64_t gigabytes, Json changes = Json::object()) {
    changes["free_memory"] = gigabytes * gb;
    return recorded(name, changes);
}

Json other_api(const char *id, uint64_t gigabytes, Json changes = Json::object()) {
    changes.update({{"id", id}, {"total_memory", gigabytes * gb}, {"free_memory", gigabytes * gb}});
    return changes;
}

Json host_with(uint64_t gigabytes) { return other_api("cpu:0", gigabytes, {{"type", "cpu"}}); }

Answer fitted(const std::vector<Json> &devices, const Requirements &needs) {
    return answer(system_of(devices), needs);
}

TEST(Fit, TwoSmallCardsHoldWhatNeitherCan) {
    Answer got = fitted({with_free(t4, 12), with_free(t4, 12)}, {.fit = 20 * gb});
    EXPECT_THAT(got.ids, ElementsAre("cuda:0", "cuda:1"));
    EXPECT_THAT(got.shares, ElementsAre(10 * gb, 10 * gb));
    EXPECT_THAT(got.reasons["cuda:1"],
                AllOf(StartsWith("selected"), HasSubstr("9.31 GiB of the 11.18")));
}

TEST(Fit, SharesFollowWhatEachCanGiveAfterTheReserve) {
    const std::vector gpus{with_free(t4, 7), with_free(rtx3090, 19)};
    const Answer got = fitted(gpus, {.fit = 20 * gb, .reserve = gb});
    EXPECT_THAT(got.ids, ElementsAre("cuda:1", "cuda:0"));
    EXPECT_THAT(got.shares, ElementsAre(15 * gb, 5 * gb));
    EXPECT_THAT(fitted(gpus, {.fit = 24 * gb, .reserve = gb}).shares, ElementsAre(18 * gb, 6 * gb));
    EXPECT_THAT(fitted(gpus, {.fit = 24 * gb + 1, .reserve = gb}).ids, ElementsAre("cpu:0"));
}

TEST(Fit, FewerComesBeforeFaster) {
    const std::vector gpus{with_free(rtx4090, 10), with_free(rtx4090, 10), with_free(t4, 15)};
    Answer got = fitted(gpus, {.fit = 14 * gb});
    EXPECT_THAT(got.ids, ElementsAre("cuda:2"));
    EXPECT_THAT(got.reasons["cuda:0"], StartsWith("not-enough-memory: it can give 9.31 GiB"));
    got = fitted(gpus, {.fit = 20 * gb});
    EXPECT_THAT(got.ids, ElementsAre("cuda:0", "cuda:1"));
    EXPECT_THAT(got.reasons["cuda:2"], StartsWith("outranked: cuda:1 ranks higher"));
}

TEST(Fit, AmongEqualCardsTheEmptiestWins) {
    Answer got = fitted({with_free(t4, 9), with_free(t4, 15), with_free(t4, 15)}, {.fit = gb});
    EXPECT_THAT(got.ids, ElementsAre("cuda:1"));
    EXPECT_THAT(got.reasons["cuda:0"],
                HasSubstr("cuda:1, whose place it would take, can give 13.97"));
    EXPECT_THAT(got.reasons["cuda:2"], StartsWith("outranked: cuda:1 does as well"));
}

TEST(Fit, FollowsThePreference) {
    const std::vector gpus{with_free(t4, 15), with_free(rtx4090, 15), with_free(a100, 15)};
    EXPECT_THAT(fitted(gpus, {.prefer = Preference::compute, .fit = gb}).ids,
                ElementsAre("cuda:1"));
    EXPECT_THAT(fitted(gpus, {.prefer = Preference::bandwidth, .fit = gb}).ids,
                ElementsAre("cuda:2"));
    EXPECT_THAT(fitted(gpus, {.among = "cuda:2,cuda:0,cuda:1", .fit = 20 * gb}).ids,
                ElementsAre("cuda:2", "cuda:0"));
    EXPECT_THAT(fitted(gpus, {.dtype = accel::Dtype::fp8, .fit = 20 * gb}).ids,
                ElementsAre("cpu:0"));
}

TEST(Fit, AFactoryOverclockDoesNotOutweighALink) {
    const auto choose = [](int clock_of_the_linked) {
        const Json linked = with_free(rtx3090, 24, {{"clock_mhz", clock_of_the_linked}});
        const Json fast = with_free(rtx3090, 24, {{"clock_mhz", 1800}});
        return answer(linked_system({fast, fast, linked, linked},
                                    {link("cuda:0", "cuda:1", "host-bridge"),
                                     link("cuda:2", "cuda:3", "nvlink")}),
                      {.fit = 40 * gb})
            .ids;
    };
    EXPECT_THAT(choose(1695), ElementsAre("cuda:2", "cuda:3"));
    EXPECT_THAT(choose(900), ElementsAre("cuda:0", "cuda:1"));
}

TEST(Fit, SaysWhenItHadAChoiceAndNoLinkToMakeItBy) {
    const Json card = with_free(t4, 12);
    EXPECT_THAT(fitted({card, card, card}, {.fit = 20 * gb}).notes, HasSubstr("no link"));
    EXPECT_THAT(fitted({card, card}, {.fit = 20 * gb}).notes, Not(HasSubstr("link")));
    EXPECT_THAT(fitted({card, card}, {.fit = gb}).notes, Not(HasSubstr("link")));
}

TEST(Fit, FallsBackToTheCpuWithTheFiguresAndTheWholeSize) {
    const auto system =
        system_of({with_free(t4, 12), with_free(t4, 12), recorded(a100), host_with(16)});
    Answer got = answer(system, {.fit = UINT64_C(30) << 30U, .reserve = UINT64_C(1) << 30U});
    EXPECT_THAT(got.ids, ElementsAre("cpu:0"));
    EXPECT_THAT(got.shares, ElementsAre(UINT64_C(30) << 30U));
    EXPECT_THAT(got.reasons["cpu:0"],
                AllOf(StartsWith("fallback: 30.00 GiB"), HasSubstr("give 20.35 GiB"),
                      HasSubstr("reserve of 1.00 GiB"), HasSubstr("1 more is unknown")));
    EXPECT_THAT(got.reasons["cuda:0"], StartsWith("not-enough-memory"));
    EXPECT_THAT(got.notes, HasSubstr("only 14.90 GiB free"));

    for (const Requirements &needs : {Requirements{.no_fallback = true, .fit = 30 * gb},
                                      Requirements{.among = "cuda:0,cuda:1", .fit = 30 * gb}}) {
        EXPECT_THAT(answer(system, needs).ids, IsEmpty());
        EXPECT_THAT(error_of([&] { return system.select(needs); }),
                    AllOf(StartsWith("not-found"), HasSubstr("together can give 22.35 GiB")));
    }
}

TEST(Fit, CountsOnlyMemoryThatIsKnownToBeFree) {
    Answer got = fitted({recorded(a100)}, {.fit = 1});
    EXPECT_EQ(got.reasons["cuda:0"], "not-enough-memory: its free memory is unknown");
    EXPECT_THAT(got.reasons["cpu:0"], AllOf(StartsWith("fallback"), HasSubstr("unknown")));
    got = fitted({with_free(a100, 2)}, {.fit = 1, .reserve = 2 * gb});
    EXPECT_THAT(got.reasons["cuda:0"],
                AllOf(StartsWith("not-enough-memory"), HasSubstr("reserve")));
}

TEST(Fit, RefusesACountAndALoneReserve) {
    const auto system = system_of({with_free(t4, 12)});
    for (const Requirements &needs :
         {Requirements{.count = 1, .fit = gb}, Requirements{.count = ACCEL_COUNT_ALL, .fit = gb},
          Requirements{.reserve = gb}}) {
        EXPECT_THAT(error_of([&] { return system.select(needs); }), StartsWith("invalid-argument"));
        EXPECT_THAT(error_of([&] { return system.selection(needs); }), HasSubstr("give fit"));
    }
}

TEST(Fit, NeverPoolsWhatOneJobCannotUseTogether) {
    const Json card = with_free(t4, 12);
    const Json slice = with_free("NVIDIA A100 80GB PCIe MIG 1g.10gb", 10);
    const Json radeon = other_api("hip:0", 12, {{"gfx_target", "gfx1100"}});
    const auto partition = [](const char *id, int index) {
        return other_api(id, 12, {{"gfx_target", "gfx942"}, {"partition_index", index}});
    };
    const auto at_one_address = [](const char *id, const char *uuid) {
        return other_api(id, 12, {{"pci", "0000:01:00.0"}, {"uuid", uuid}});
    };
    const std::vector<std::vector<Json>> machines{
        {card, with_free("Orin", 12)},
        {card, slice},
        {slice, slice},
        {card, radeon},
        {partition("hip:0", 0), partition("hip:1", 1)},
        {at_one_address("opencl:0", "aa"), at_one_address("opencl:1", "bb")},
        {other_api("vulkan:0", 12, {{"integrated", true}}),
         other_api("vulkan:1", 12, {{"integrated", true}}), host_with(64)}};
    for (const std::vector<Json> &devices : machines) {
        const auto system = system_of(devices);
        const std::string second = system.devices()[1].id();
        Answer got = answer(system, {.fit = 15 * gb});
        EXPECT_THAT(got.ids, ElementsAre("cpu:0")) << Json(devices);
        EXPECT_THAT(got.reasons[second], StartsWith("not-pooled")) << Json(devices);
        EXPECT_THAT(answer(system, {.fit = 99 * gb}).reasons[second],
                    StartsWith("not-enough-memory"));
        EXPECT_THAT(answer(system, {.among = second, .fit = 10 * gb}).ids, ElementsAre(second));
    }
}

TEST(Fit, CountsTheHostsMemoryOnceAmongSeveralApus) {
    const auto node = [](uint64_t host_free) {
        std::vector<Json> devices{host_with(host_free)};
        for (const std::string n : {"0", "1", "2", "3"}) {
            devices.push_back(other_api(
                ("hip:" + n).c_str(), 100,
                {{"gfx_target", "gfx942"}, {"integrated", true}, {"pci", "000" + n + ":01:00.0"}}));
        }
        return devices;
    };
    EXPECT_THAT(fitted(node(400), {.fit = 150 * gb}).ids, ElementsAre("hip:0", "hip:1"));
    EXPECT_THAT(fitted(node(160), {.fit = 150 * gb, .reserve = 5 * gb}).ids,
                ElementsAre("hip:0", "hip:1"));
    EXPECT_THAT(fitted(node(160), {.fit = 150 * gb, .reserve = 6 * gb}).ids, ElementsAre("cpu:0"));
    EXPECT_THAT(fitted(node(100), {.fit = 150 * gb}).reasons["hip:0"], StartsWith("not-pooled"));
}

TEST(Fit, CountsACardOnceHoweverManyHandlesItHas) {
    const Json listing = {{"pci", "0000:01:00.0"}, {"driver", "NVIDIA"}};
    const auto system =
        system_of({with_free(t4, 12, {{"pci", "0000:01:00.0"}}), other_api("vulkan:0", 12, listing),
                   other_api("vulkan:1", 12, listing)});
    EXPECT_THAT(answer(system, {.fit = 10 * gb}).ids, ElementsAre("cuda:0"));
    EXPECT_THAT(answer(system, {.fit = 20 * gb}).ids, ElementsAre("cpu:0"));
    Answer got = answer(system, {.among = "cuda:0,vulkan:0,vulkan:1", .fit = 20 * gb});
    EXPECT_THAT(got.ids, IsEmpty());
    EXPECT_EQ(got.reasons["vulkan:1"], "same-device: it is the same device as vulkan:0");
}

TEST(Fit, JoinsTwoVendorsCardsThroughAnApiThatSeesBoth) {
    const auto system =
        system_of({with_free(rtx4090, 20, {{"pci", "0000:01:00.0"}}),
                   other_api("hip:0", 20, {{"gfx_target", "gfx1100"}, {"pci", "0000:02:00.0"}}),
                   other_api("vulkan:0", 24, {{"pci", "0000:01:00.0"}}),
                   other_api("vulkan:1", 20, {{"pci", "0000:02:00.0"}})});
    Answer got = answer(system, {.fit = 30 * gb});
    EXPECT_THAT(got.ids, ElementsAre("vulkan:0", "vulkan:1"));
    EXPECT_EQ(got.reasons["hip:0"], "same-device: it is the same device as vulkan:1");
    EXPECT_EQ(system.select({.fit = 30 * gb}).id(), "vulkan:0");
    EXPECT_THAT(answer(system, {.fit = 20 * gb}).ids, ElementsAre("cuda:0"));
    // Vulkan's higher figure for the first card is not believed.
    EXPECT_THAT(answer(system, {.fit = 22 * gb}).ids, ElementsAre("vulkan:0", "vulkan:1"));
}

TEST(Fit, HoldsAnotherApisHandleToWhatItsCardHasFree) {
    const auto chosen = [](const Json &card, const Json &free, uint64_t size) {
        Json handle = other_api("vulkan:0", 24, {{"pci", "0000:01:00.0"}});
        handle["free_memory"] = free;
        return fitted({card, handle}, {.backend = accel::Backend::vulkan, .fit = size * gb}).ids;
    };
    const Json busy = with_free(rtx4090, 5, {{"pci", "0000:01:00.0"}});
    EXPECT_THAT(chosen(busy, 24 * gb, 6), IsEmpty());
    EXPECT_THAT(chosen(busy, 3 * gb, 4), IsEmpty());
    EXPECT_THAT(chosen(busy, nullptr, 5), ElementsAre("vulkan:0"));
    const Json apu = other_api(
        "hip:0", 1, {{"gfx_target", "gfx1103"}, {"integrated", true}, {"pci", "0000:01:00.0"}});
    EXPECT_THAT(chosen(apu, 16 * gb, 6), ElementsAre("vulkan:0"));
}

TEST(Fit, LeavesAloneACardThatAVariableHides) {
    Json snapshot =
        snapshot_of({with_free(t4, 12, {{"pci", "0000:01:00.0"}}),
                     other_api("vulkan:0", 12, {{"vendor", "nvidia"}, {"pci", "0000:01:00.0"}}),
                     other_api("vulkan:1", 80, {{"vendor", "nvidia"}, {"pci", "0000:02:00.0"}})});
    snapshot["environment"] = {{"CUDA_VISIBLE_DEVICES", "0"}};
    const auto ask = [&](const Requirements &needs, const accel::Options &options = {}) {
        return answer(accel::System::parse_snapshot(snapshot.dump(), options), needs);
    };
    EXPECT_EQ(ask({.fit = 20 * gb}).reasons["vulkan:1"],
              "not-listed: CUDA_VISIBLE_DEVICES hides this card");
    EXPECT_THAT(ask({.among = "gpu:2", .fit = 20 * gb}).ids, IsEmpty());
    EXPECT_THAT(ask({.among = "vulkan:1", .fit = 20 * gb}).ids, ElementsAre("vulkan:1"));
    // Release 1.0 gives a plain selection the card, which is wrong only in a job.
    EXPECT_THAT(ask({.min_memory = 20 * gb}).ids, ElementsAre("vulkan:1"));
    snapshot["environment"]["SLURM_JOB_ID"] = "7";
    EXPECT_THAT(ask({.min_memory = 20 * gb}).ids, ElementsAre("cpu:0"));

    const accel::Options vulkan_only{.backends = {accel::Backend::vulkan}};
    EXPECT_THAT(ask({.fit = 20 * gb}, vulkan_only).reasons["vulkan:1"], HasSubstr("nothing shows"));
    snapshot["environment"]["CUDA_VISIBLE_DEVICES"] = "0,1";
    EXPECT_THAT(ask({.fit = 20 * gb}, vulkan_only).ids, ElementsAre("vulkan:1"));
}

TEST(Fit, TheCpuComesAfterAnyNumberOfGpus) {
    const std::vector devices{with_free(t4, 12), with_free(t4, 12), host_with(64)};
    const auto choose = [&](uint64_t size) {
        return fitted(devices, {.among = "cpu,cuda:0,cuda:1", .fit = size});
    };
    EXPECT_THAT(choose(20 * gb).ids, ElementsAre("cuda:0", "cuda:1"));
    EXPECT_THAT(choose(30 * gb).reasons["cpu:0"], StartsWith("selected"));
    EXPECT_THAT(choose(70 * gb).ids, IsEmpty());

    const ScopedVariable variable("ACCEL_DEVICE", "cpu");
    EXPECT_THAT(fitted(devices, {.fit = 70 * gb}).shares, ElementsAre(70 * gb));
}

TEST(Fit, AddsUpMemoryBeyond64Bits) {
    const Json vast = recorded(t4, {{"free_memory", UINT64_C(3) << 61U}});
    EXPECT_THAT(fitted({vast, vast, vast}, {.fit = UINT64_MAX}).shares,
                testing::Each(UINT64_MAX / 3));
}

TEST(Fit, TakesThousandsOfDevices) {
    std::vector<Json> gpus;
    std::vector<Json> ring;
    for (unsigned i = 0; i < 4096; i++) {
        gpus.push_back(
            {{"backend", "vulkan"}, {"total_memory", 20 * gb - i}, {"free_memory", 10 * gb}});
        ring.push_back(link("vulkan:" + std::to_string(i),
                            "vulkan:" + std::to_string((i + 1) % 4096), "pcie-switch", i + 1));
    }
    const auto system = linked_system(gpus, ring);
    const Answer half = answer(system, {.fit = 20480 * gb});
    ASSERT_EQ(half.ids.size(), 2048U);
    EXPECT_EQ(half.ids.back(), "vulkan:2047");
    EXPECT_THAT(answer(system, {.prefer = Preference::connected, .fit = 20 * gb}).ids,
                ElementsAre("vulkan:0", "vulkan:4095"));
}

void expect_best_fit(Cluster &cluster, int tries) {
    const auto system = cluster.system();
    for (int i = 0; i < tries; i++) {
        Requirements needs{
            .fit = (1 + cluster.below(20 * cluster.gpus.size())) * gb + cluster.below(2),
            .reserve = cluster.below(3) * gb};
        if (i % 2 == 1) needs.prefer = Preference::connected;
        SCOPED_TRACE(testing::Message() << "fit " << needs.fit << ", try " << i);
        const Answer got = answer(system, needs);
        const Cluster::Set set = Cluster::set_of(got.ids);
        ASSERT_EQ(cluster.merit(set, needs), cluster.best_of_every_subset(needs));
        ASSERT_EQ(system.select(needs).id(), got.ids.at(0));
        ASSERT_THAT(got.notes, Not(HasSubstr("greedy")));
        ASSERT_EQ(std::accumulate(got.shares.begin(), got.shares.end(), uint64_t{0}), needs.fit);

        double total = 0;
        for (const std::size_t gpu : set) total += static_cast<double>(cluster.gives(gpu, needs));
        for (std::size_t at = 0; at < set.size(); at++) {
            const uint64_t gives = cluster.gives(set[at], needs);
            ASSERT_LE(got.shares[at], gives);
            ASSERT_NEAR(static_cast<double>(got.shares[at]),
                        static_cast<double>(needs.fit) * static_cast<double>(gives) / total, 1.001);
        }
        for (std::size_t gpu = 0; gpu < cluster.gpus.size(); gpu++) {
            const std::string &reason = got.reasons.at(cluster.id(gpu));
            ASSERT_THAT(reason, Not(testing::EndsWith(": ")));
            ASSERT_EQ(reason.starts_with("selected"), std::count(set.begin(), set.end(), gpu) == 1);
        }
    }
}

TEST(FitProperty, EqualsASearchOfEverySubsetForUpToTenGpus) {
    std::mt19937 random(1401);
    for (std::size_t round = 0; round < 400 && !HasFailure(); round++) {
        SCOPED_TRACE(round);
        Cluster cluster(random, 1 + round % 10);
        cluster.tangle();
        if (cluster.below(2) == 0) cluster.mix();
        expect_best_fit(cluster, 6);
    }
}

TEST(FitProperty, IsExactOnLargerNestedGroups) {
    std::mt19937 random(1402);
    for (std::size_t round = 0; round < 15 && !HasFailure(); round++) {
        SCOPED_TRACE(round);
        Cluster cluster(random, 11 + round % 5);
        cluster.nest();
        expect_best_fit(cluster, 2);
    }
}

}  // namespace
}  // namespace test::policy_fit
