#include "policy/sets.hpp"

namespace test::policy_connected {
namespace {

using accel::Preference;
using accel::Requirements;
using testing::StartsWith;

Requirements best_connected(std::size_t count) {
    return {.prefer = Preference::connected, .count = static_cast<uint32_t>(count)};
}

// Eight GPUs on two sockets, in pairs behind PCIe switches.
accel::System two_sockets(const std::vector<Json> &gpus) {
    std::vector<Json> links;
    for (int a = 0; a < 8; a++) {
        for (int b = 0; b < a; b++) {
            const char *apart = a / 4 == b / 4 ? "numa-node" : "cross-node";
            links.push_back(link("cuda:" + std::to_string(a), "cuda:" + std::to_string(b),
                                 a / 2 == b / 2 ? "pcie-switch" : apart));
        }
    }
    return linked_system(gpus, links);
}

TEST(Connected, KeepsToOneSocket) {
    std::vector gpus(8, recorded(a100));
    gpus[1]["compute_mode"] = "prohibited";
    const auto system = two_sockets(gpus);
    EXPECT_THAT(answer(system, {.count = 4}).ids,
                ElementsAre("cuda:0", "cuda:2", "cuda:3", "cuda:4"));
    Answer got = answer(system, best_connected(4));
    EXPECT_THAT(got.ids, ElementsAre("cuda:4", "cuda:5", "cuda:6", "cuda:7"));
    EXPECT_THAT(got.reasons["cuda:4"],
                AllOf(StartsWith("selected"), HasSubstr("worst link is numa-node")));
    EXPECT_THAT(got.reasons["cuda:0"], AllOf(StartsWith("outranked"), HasSubstr("is cross-node")));
    EXPECT_THAT(got.notes, Not(HasSubstr("link")));
    EXPECT_EQ(system.select(best_connected(4)).id(), "cuda:4");
    EXPECT_THAT(answer(system, best_connected(2)).ids, ElementsAre("cuda:2", "cuda:3"));
}

TEST(Connected, TheSlowestMemberDecidesBetweenEquallyLinkedSets) {
    std::vector gpus(4, recorded(h100));
    gpus[3] = recorded(t4);
    gpus.resize(8, recorded(v100));
    EXPECT_THAT(answer(two_sockets(gpus), best_connected(4)).ids,
                ElementsAre("cuda:4", "cuda:5", "cuda:6", "cuda:7"));
    EXPECT_THAT(answer(two_sockets(gpus), best_connected(3)).ids,
                ElementsAre("cuda:0", "cuda:1", "cuda:2"));
}

TEST(Connected, ComparesKindThenBandwidthWithUnknownLast) {
    const std::vector<std::pair<const char *, uint64_t>> worst_first{
        {"cross-node", 0},   {"cross-node", gb},       {"numa-node", 0},
        {"host-bridge", 0},  {"pcie-switch", 64 * gb}, {"xgmi", 0},
        {"nvlink", 25 * gb}, {"xgmi", 50 * gb},        {"nvlink", 100 * gb}};
    std::vector<Json> links;
    for (const auto &[kind, bandwidth] : worst_first) {
        links.push_back(link("cuda:2", "cuda:3", kind, bandwidth));
        const auto system =
            linked_system({recorded(h100), recorded(h100), recorded(t4), recorded(t4)}, links);
        EXPECT_THAT(answer(system, best_connected(2)).ids, ElementsAre("cuda:2", "cuda:3")) << kind;
        links = {link("cuda:0", "cuda:1", kind, bandwidth)};
    }
}

TEST(Connected, ACardsLinksHoldForItsOtherHandles) {
    std::vector<Json> devices;
    for (const std::string n : {"0", "1", "2"}) {
        const std::string pci = "0000:0" + n + ":00.0";
        devices.push_back(recorded(t4, {{"pci", pci}}));
        devices.push_back({{"backend", "vulkan"}, {"pci", pci}});
    }
    Requirements needs = best_connected(2);
    needs.backend = accel::Backend::vulkan;
    EXPECT_THAT(answer(linked_system(devices, {link("cuda:1", "cuda:2", "nvlink")}), needs).ids,
                ElementsAre("vulkan:1", "vulkan:2"));
}

TEST(Connected, KeepsToOneApiAndToDiscreteGpusWhereItCan) {
    const auto system = linked_system(
        {recorded(t4),
         recorded(t4),
         recorded("Orin"),
         {{"id", "hip:0"}, {"gfx_target", "gfx1100"}}},
        {link("cuda:0", "cuda:1", "cross-node"), link("cuda:0", "cuda:2", "host-bridge"),
         link("cuda:0", "hip:0", "pcie-switch")});
    Answer got = answer(system, best_connected(2));
    EXPECT_THAT(got.ids, ElementsAre("cuda:0", "cuda:1"));
    EXPECT_THAT(got.reasons["cuda:2"], StartsWith("not-pooled: an integrated GPU"));
    EXPECT_THAT(got.reasons["hip:0"], StartsWith("not-pooled: the GPUs of two APIs"));

    got = answer(system, best_connected(3));
    EXPECT_EQ(got.ids, answer(system, {.count = 3}).ids);
    EXPECT_THAT(got.notes, HasSubstr("speed decided"));
    EXPECT_THAT(answer(system, best_connected(5)).reasons["cuda:0"], StartsWith("too-few"));
}

TEST(Connected, SaysWhenLinksCouldNotDecide) {
    const std::vector gpus{recorded(t4), recorded(rtx4090), recorded(rtx3090)};
    Answer got = answer(system_of(gpus), best_connected(2));
    EXPECT_THAT(got.ids, ElementsAre("cuda:1", "cuda:2"));
    EXPECT_THAT(got.notes, HasSubstr("no link between the GPUs is known"));

    const auto system = linked_system(gpus, {link("cuda:0", "cuda:2", "nvlink")});
    EXPECT_THAT(answer(system, best_connected(3)).notes, HasSubstr("some links"));
    EXPECT_THAT(answer(system, best_connected(ACCEL_COUNT_ALL)).ids,
                ElementsAre("cuda:1", "cuda:2", "cuda:0"));
    for (const std::size_t count : {0U, 1U}) {
        got = answer(system, best_connected(count));
        EXPECT_EQ(got.ids.at(0), "cuda:1");
        EXPECT_THAT(got.notes, HasSubstr("one GPU has no link"));
    }
}

TEST(ConnectedProperty, EqualsASearchOfEverySubsetForUpToTenGpus) {
    std::mt19937 random(1403);
    for (std::size_t round = 0; round < 360; round++) {
        Cluster cluster(random, 2 + round % 9);
        cluster.tangle();
        const auto system = cluster.system();
        for (std::size_t count = 1; count <= cluster.gpus.size(); count++) {
            const Requirements needs = best_connected(count);
            const Answer got = answer(system, needs);
            ASSERT_EQ(cluster.merit(Cluster::set_of(got.ids), needs),
                      cluster.best_of_every_subset(needs))
                << round << ' ' << count;
            ASSERT_EQ(system.select(needs).id(), got.ids.at(0));
            ASSERT_THAT(got.notes, Not(HasSubstr("greedy")));
            for (const auto &[id, reason] : got.reasons)
                ASSERT_THAT(reason, Not(testing::EndsWith(": "))) << id;
        }
    }
}

// A set's worst link is that of the smallest group around it, so the answer is the fastest GPUs of
// some group.
TEST(ConnectedProperty, IsExactOnNestedGroupsOfAnySize) {
    std::mt19937 random(1404);
    for (std::size_t round = 0; round < 16; round++) {
        Cluster cluster(random, 11 + 6 * round);
        std::vector<Cluster::Set> groups = cluster.nest();
        for (Cluster::Set &group : groups) {
            std::sort(group.begin(), group.end(), [&](std::size_t a, std::size_t b) {
                return cluster.gpus[a].speed > cluster.gpus[b].speed;
            });
        }
        const auto system = cluster.system();
        for (std::size_t count = 2; count < cluster.gpus.size(); count += 1 + count / 2) {
            const Requirements needs = best_connected(count);
            std::optional<Cluster::Merit> best;
            for (Cluster::Set group : groups) {
                group.resize(std::min(group.size(), count));
                best = std::max(best, cluster.merit(group, needs));
            }
            const Answer got = answer(system, needs);
            ASSERT_EQ(cluster.merit(Cluster::set_of(got.ids), needs), best)
                << round << ' ' << count;
            ASSERT_THAT(got.notes, Not(HasSubstr("greedy")));
        }
    }
}

TEST(ConnectedProperty, IsExactOnLargerTanglesUnlessItSaysOtherwise) {
    std::mt19937 random(1405);
    int exact = 0;
    for (std::size_t round = 0; round < 12; round++) {
        Cluster cluster(random, 11 + round % 6);
        cluster.tangle();
        const Requirements needs = best_connected(2 + cluster.below(8));
        const Answer got = answer(cluster.system(), needs);
        if (got.notes.find("greedy") != std::string::npos) continue;
        exact++;
        ASSERT_EQ(cluster.merit(Cluster::set_of(got.ids), needs),
                  cluster.best_of_every_subset(needs))
            << round;
    }
    EXPECT_GT(exact, 0);
}

TEST(Connected, SaysWhenItIsGreedyAndStillFindsAGroupHiddenInATangle) {
    std::mt19937 random(1406);
    Cluster cluster(random, 72);
    for (std::size_t a = 0; a < 72; a++) {
        for (std::size_t b = 0; b < a; b++)
            cluster.wires[a][b] = cluster.wires[b][a] = {5, (1 + cluster.below(100)) * gb};
    }
    const Answer tangled = answer(cluster.system(), best_connected(24));
    EXPECT_EQ(tangled.ids.size(), 24U);
    EXPECT_THAT(tangled.notes, HasSubstr("greedy"));

    Cluster::Set hidden;
    for (std::size_t a = 1; a < 72; a += 3) {
        for (const std::size_t b : hidden) cluster.wires[a][b] = cluster.wires[b][a] = {5, 60 * gb};
        hidden.push_back(a);
    }
    EXPECT_THAT(Cluster::set_of(answer(cluster.system(), best_connected(24)).ids),
                testing::UnorderedElementsAreArray(hidden));
}

}  // namespace
}  // namespace test::policy_connected
