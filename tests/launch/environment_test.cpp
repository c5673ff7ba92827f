#include <random>
#include <sstream>

#include "support/mock.hpp"
#include "support/topology.hpp"

// What a child sees, as its own driver tells it.
namespace test::launch_environment {
namespace {

using Words = std::vector<std::string>;

Words operator+(Words first, const Words &second) {
    first.insert(first.end(), second.begin(), second.end());
    return first;
}

Json environment_of(Json snapshot, const Json &inherited, const accel::Requirements &needs = {}) {
    snapshot["environment"] = inherited;
    const auto system = accel::System::parse_snapshot(snapshot.dump());
    return Json::parse(system.selection(needs).json)["environment"];
}

// The PCI buses of the devices that the simulated CUDA driver shows to the child, in order.
std::string cuda_buses(const Machine &machine, const Words &options) {
    const Outcome child =
        machine.accel(Words{"run"} + options +
                      Words{"--", built("../accel"), "list", "--backends", "cuda", "--json"});
    if (child.status != 0) return "exit " + std::to_string(child.status);
    const Json seen = Json::parse(child.out);
    std::string buses;
    for (const Json &device : seen["devices"]) {
        if (device["backend"] == "cuda") buses += device["pci"].get<std::string>()[6];
    }
    return buses;
}

class CudaChild : public testing::Test {
protected:
    void SetUp() override { SKIP_IF_EMULATED(); }

    // From the fastest, they are on buses 4, 2, 3 and 1.
    Machine machine{cuda_gpu(gtx1650) + cuda_gpu(rtx3090) + cuda_gpu(t4) + cuda_gpu(rtx4090)};
};

TEST_F(CudaChild, SeesExactlyTheChosenGpusInOrder) {
    EXPECT_EQ(cuda_buses(machine, {}), "4");
    EXPECT_EQ(cuda_buses(machine, {"--count", "all"}), "4231");
    EXPECT_EQ(cuda_buses(machine, {"--among", "cuda:2,cuda:0", "--count", "2"}), "31");
    EXPECT_EQ(cuda_buses(machine, {"--fit", "40GB"}), "42");
    EXPECT_EQ(cuda_buses(machine, {"--build", "turing=cuda::7.5", "--count", "all"}), "31");
    EXPECT_EQ(cuda_buses(machine, {"--min-cc", "9.0"}), "");
}

TEST_F(CudaChild, NeverReachesAGpuThatSlurmDidNotGive) {
    machine.variables.insert({{"SLURM_JOB_ID", "7"},
                              {"SLURM_JOB_GPUS", "0,2"},
                              {"CUDA_VISIBLE_DEVICES", "0,2"},
                              {"ROCR_VISIBLE_DEVICES", "0,2"},
                              {"GPU_DEVICE_ORDINAL", "0,2"}});
    EXPECT_EQ(cuda_buses(machine, {}), "3");
    EXPECT_EQ(cuda_buses(machine, {"--count", "all"}), "31");
    EXPECT_EQ(cuda_buses(machine, {"--count", "3"}), "exit 125");
    machine.variables["CUDA_VISIBLE_DEVICES"] = "NoDevFiles";
    EXPECT_EQ(cuda_buses(machine, {}), "");
}

TEST_F(CudaChild, IsNotStartedFromASnapshotThatWasTakenOutsideItsJob) {
    const std::string whole = machine.scratch.write("whole", machine.accel({"--json"}).out);
    EXPECT_EQ(cuda_buses(machine, {"--from", whole}), "4");
    machine.variables["CUDA_VISIBLE_DEVICES"] = "0,2";
    EXPECT_EQ(cuda_buses(machine, {"--from", whole}), "exit 2");
    const std::string part = machine.scratch.write("part", machine.accel({"--json"}).out);
    EXPECT_EQ(cuda_buses(machine, {"--from", part}), "3");
}

TEST_F(CudaChild, ThatSelectsAgainFindsTheUsersChoice) {
    machine.variables["ACCEL_DEVICE"] = "cuda:2";
    EXPECT_EQ(machine.accel({"run", "--", built("../accel"), "select", "--print", "uuid"}).out,
              "GPU-00000003-0000-0000-0000-000000000003\n");
}

TEST_F(CudaChild, SeesOneMigSliceThoughTheDriverGivesItNoUuid) {
    const std::string slice = "NVIDIA A100 80GB PCIe MIG 1g.10gb";
    const std::string card = "card_uuid=GPU-00000009-0000-0000-0000-000000000009\nuuid=";
    Machine sliced(cuda_gpu(slice, card + "MIG-aaaaaaaa-0000-0000-0000-000000000000") +
                   cuda_gpu(slice, card + "MIG-bbbbbbbb-0000-0000-0000-000000000000") +
                   cuda_gpu(slice, card + "MIG-cccccccc-0000-0000-0000-000000000000"));
    EXPECT_EQ(sliced.accel({"select", "--among", "cuda:1", "--print", "env"}).out,
              "CUDA_VISIBLE_DEVICES=MIG-bbbbbbbb-0000-0000-0000-000000000000\n");
    sliced.variables["CUDA_VISIBLE_DEVICES"] = "MIG-cccccccc,MIG-aaaaaaaa";
    EXPECT_EQ(cuda_buses(sliced, {}), "3");
    sliced.variables["ACCEL_CUDA_LIBRARY"] = built("sim/libcuda-old.so");
    EXPECT_EQ(cuda_buses(sliced, {"--among", "cuda:1"}), "1");
}

// Each of its GPUs has its own amount of memory, which tells it from the others.
class HipChild : public testing::Test {
protected:
    void SetUp() override {
        if (emulated()) GTEST_SKIP() << "AMD's runtime is x86-64's";
        if (std::getenv("HIP_PREFIX") == nullptr)
            GTEST_SKIP() << "./dev drivers installs AMD's runtime";
        std::uint64_t gibibytes = 0;
        for (const char *processor : {"gfx1036", "gfx1100", "gfx1032", "gfx1100", "gfx1201"})
            topology_.add(amd_record(processor), {{"size_in_bytes", ++gibibytes << 30U}});
    }

    // The gibibytes of each device that the real runtime lists. With no options it is run directly.
    [[nodiscard]] Words seen(const Words &options, Variables inherited) const {
        inherited.merge(topology_.variables());
        // The simulated kernel driver is not enough for the runtime's code for images.
        inherited["HSA_DISABLE_IMAGE"] = "1";
        const Words lister{built("amd/list-hip"),
                           std::string(std::getenv("HIP_PREFIX")) + "/lib/libamdhip64.so.6"};
        const Outcome child =
            run(options.empty() ? lister
                                : Words{built("../accel"), "run"} + options + Words{"--"} + lister,
                inherited);
        EXPECT_EQ(child.status, 0) << child.err;
        Words sizes;
        std::istringstream lines(child.out);
        for (std::string line; std::getline(lines, line);) {
            std::string skipped;
            std::uint64_t bytes = 0;
            std::istringstream(line) >> skipped >> skipped >> bytes;
            sizes.push_back(std::to_string(bytes >> 30U));
        }
        return sizes;
    }

private:
    Topology topology_;
};

TEST_F(HipChild, SeesOnlyTheGpusOfItsBuildOrNoneOnTheCpu) {
    EXPECT_THAT(seen({"--build", "r=hip:gfx1100", "--count", "all"}, {}), ElementsAre("4", "2"));
    EXPECT_THAT(seen({"--build", "r=hip:gfx906", "--build", "cpu"}, {{"HIP_VISIBLE_DEVICES", "1"}}),
                ElementsAre());
    const Variables slurm{{"SLURM_JOB_ID", "7"},
                          {"ROCR_VISIBLE_DEVICES", "0,1"},
                          {"CUDA_VISIBLE_DEVICES", "0,1"},
                          {"GPU_DEVICE_ORDINAL", "0,1"}};
    EXPECT_THAT(seen({"--backend", "hip"}, slurm), ElementsAre("2"));
}

TEST_F(HipChild, SeesTheChosenOfItsParentsDevicesUnderAnyInheritedFilters) {
    int compared = 0;
    for (unsigned seed = 0; seed < 24; seed++) {
        std::mt19937 random(seed);
        const auto shuffled = [&](std::size_t count) {
            std::vector<std::size_t> numbers;
            for (std::size_t i = 0; i < count; i++)
                numbers.insert(numbers.begin() + static_cast<long>(random() % (i + 1)), i);
            return numbers;
        };
        Variables inherited;
        for (const char *name : {"ROCR_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES",
                                 "CUDA_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL"}) {
            if (random() % 2 == 0) continue;
            for (const std::size_t number : shuffled(3 + random() % 3))
                inherited[name] += std::to_string(number) + ',';
        }
        SCOPED_TRACE(Json(inherited).dump());
        const Words parents = seen({}, inherited);
        if (parents.empty()) continue;
        std::vector<std::size_t> wanted = shuffled(parents.size());
        wanted.resize(1 + random() % wanted.size());
        std::string among;
        Words expected;
        for (const std::size_t ordinal : wanted) {
            among += "hip:" + std::to_string(ordinal) + ',';
            expected.push_back(parents[ordinal]);
        }
        EXPECT_EQ(seen({"--among", among, "--count", "all"}, inherited), expected) << among;
        compared++;
    }
    EXPECT_GT(compared, 16);
}

TEST(Environment, NeverGivesAHipChildNvidiasGpus) {
    const Json radeons{{{"id", "hip:0"}}, {{"id", "hip:1"}}};
    const accel::Requirements second{.among = "hip:1"};
    const Json inherited{{"CUDA_VISIBLE_DEVICES", "5,3"}};
    Json snapshot = snapshot_of(radeons);
    EXPECT_EQ(environment_of(snapshot, Json::object(), second),
              Json({{"HIP_VISIBLE_DEVICES", "1"}}));
    EXPECT_EQ(environment_of(snapshot, inherited, second),
              Json({{"HIP_VISIBLE_DEVICES", "3"}, {"CUDA_VISIBLE_DEVICES", ""}}));
    snapshot["backends"][0] = {{"name", "cuda"}, {"status", "missing"}};
    EXPECT_EQ(environment_of(snapshot, inherited, second),
              Json({{"HIP_VISIBLE_DEVICES", "3"}, {"CUDA_VISIBLE_DEVICES", nullptr}}));

    snapshot = snapshot_of({radeons[0], recorded(t4, {{"uuid", "GPU-ab"}})});
    EXPECT_EQ(environment_of(snapshot, {{"CUDA_VISIBLE_DEVICES", "0"}}, {.count = 2}),
              Json({{"HIP_VISIBLE_DEVICES", "0"}, {"CUDA_VISIBLE_DEVICES", "GPU-ab"}}));
}

TEST(Environment, HoldsNoTextThatAShellWouldRun) {
    for (const char *text : {"GPU-1;id", "GPU-$(id)", "GPU-1\nA=b", "GPU-1 2"}) {
        const Json snapshot = snapshot_of({recorded(t4, {{"uuid", text}})});
        EXPECT_EQ(environment_of(snapshot, Json::object()), Json({{"CUDA_VISIBLE_DEVICES", "0"}}));
        EXPECT_EQ(environment_of(snapshot, {{"CUDA_VISIBLE_DEVICES", text}}), Json::object());
    }
}

TEST(Environment, GivesTheOrdinalsOfAnApiWithNoVariable) {
    const auto system = accel::System::load_snapshot(source("tests/data/launch/both.json"));
    const accel::Selection selection =
        system.selection({.backend = accel::Backend::vulkan, .count = 2});
    EXPECT_TRUE(selection.environment.empty());
    EXPECT_THAT(selection.notes,
                ElementsAre(AllOf(HasSubstr("Vulkan has no variable"), HasSubstr("devices 1,0"))));
}

TEST(Environment, PrintedIsReadByAShell) {
    Machine machine("");
    Json snapshot = Json::parse(read_file(source("tests/data/launch/amd.json")));
    snapshot["environment"] = {{"CUDA_VISIBLE_DEVICES", "2,4"}};
    const Outcome printed =
        machine.accel({"pick", "--build", "rocm=hip:gfx1100", "--build", "cuda=cuda::8.0",
                       "--print", "env", "--from", machine.scratch.write("m", snapshot.dump())});
    EXPECT_EQ(printed.out, "HIP_VISIBLE_DEVICES=4\nCUDA_VISIBLE_DEVICES=\n");
    EXPECT_EQ(run({"sh", "-ac", "eval \"$0\"; printenv HIP_VISIBLE_DEVICES CUDA_VISIBLE_DEVICES",
                   printed.out},
                  {{"CUDA_VISIBLE_DEVICES", "2,4"}})
                  .out,
              "4\n\n");
}

TEST(Environment, OfTheCpuLeavesTheRealLoadersNoDriver) {
    SKIP_IF_EMULATED();
    const Words list{built("../accel"), "list", "--backends", "opencl,vulkan", "--json"};
    if (Json::parse(run(list).out)["devices"].size() == 1)
        GTEST_SKIP() << "no OpenCL or Vulkan driver is installed";
    const Outcome child = run(Words{built("../accel"), "run", "--min-memory", "99TB", "--"} + list);
    EXPECT_EQ(Json::parse(child.out)["devices"].size(), 1U);
}

}  // namespace
}  // namespace test::launch_environment
