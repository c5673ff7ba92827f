#include <algorithm>
#include <filesystem>
#include <random>

#include "backends/cuda/quick.hpp"
#include "support/mock.hpp"
#include "support/topology.hpp"

namespace test::discovery_quick {
namespace {

namespace fs = std::filesystem;

class Quick : public testing::Test {
protected:
    void SetUp() override { SKIP_IF_EMULATED(); }

    // On Windows no other GPU is read quickly.
    ScopedVariable mode{"SIM_TCC", on_windows ? "1" : "0"};
};

const std::vector<std::string> quick_list{"list", "--backends", "cuda", "--quick"};

Json cuda_of(const Json &snapshot) { return snapshot.at("backends").at(0); }

Outcome quick_host(const Machine &machine, const char *mode = "quick") {
    return run({built("forking-host"), built("../libaccel.so.1"), mode}, machine.variables);
}

// The GPUs, without the four features that only the driver reports.
Json gpus_of(const Json &snapshot) {
    Json gpus = Json::array();
    for (Json gpu : snapshot.at("devices")) {
        if (gpu["backend"] != "cuda") continue;
        if (gpu["features"].is_array()) {
            std::erase_if(gpu["features"].get_ref<Json::array_t &>(), [](const Json &name) {
                return name == "managed-memory" || name == "virtual-memory-management" ||
                       name == "memory-pools" || name == "cooperative-launch";
            });
        }
        gpus.push_back(gpu);
    }
    return gpus;
}

void expect_agreement(const Json &quick, const Json &driver) {
    const Json ours = gpus_of(quick);
    const Json theirs = gpus_of(driver);
    ASSERT_EQ(ours.size(), theirs.size());
    const auto compare = [](const Json &given, const Json &whole) {
        for (const auto &[key, value] : given.items()) {
            if (key == "limits" || value.empty()) continue;
            EXPECT_EQ(value, whole.at(key)) << key;
        }
    };
    for (std::size_t i = 0; i < ours.size(); i++) {
        compare(ours[i], theirs[i]);
        compare(ours[i]["limits"], theirs[i]["limits"]);
    }
    for (const char *key : {"status", "available", "driver_version", "library"})
        EXPECT_EQ(cuda_of(quick)[key], cuda_of(driver)[key]) << key;
    const auto faults = [](Json findings) {
        std::erase_if(findings.get_ref<Json::array_t &>(),
                      [](const Json &one) { return one["code"] == "cpu-limited"; });
        return findings;
    };
    EXPECT_EQ(faults(quick["findings"]), faults(driver["findings"]));
}

// The order in which each of several jobs would take the devices.
std::vector<std::vector<std::string>> choices_in(const Json &snapshot) {
    const auto system = accel::System::parse_snapshot(snapshot.dump());
    std::vector<std::vector<std::string>> choices;
    const auto choose = [&](accel::Requirements needs) {
        needs.count = ACCEL_COUNT_ALL;
        choices.push_back(ids(system.selection(needs).devices));
    };
    using enum accel::Preference;
    for (const auto prefer : {speed, compute, bandwidth, capacity}) choose({.prefer = prefer});
    for (const auto dtype : accel::values<accel::Dtype>()) choose({.dtype = dtype});
    choose({.min_memory = std::uint64_t{24} << 30U});
    choose({.features = "tensor-cores"});
    choose({.architectures = "7.5;8.6"});
    return choices;
}

class Dice {
public:
    explicit Dice(unsigned seed) : engine_(seed) {}
    std::size_t below(std::size_t limit) { return engine_() % limit; }
    bool one_in(std::size_t odds) { return below(odds) == 0; }
    std::string among(const std::vector<std::string> &words) { return words[below(words.size())]; }
    template <class T>
    void shuffle(std::vector<T> &items) {
        for (std::size_t i = items.size(); i > 1; i--) std::swap(items[i - 1], items[below(i)]);
    }

private:
    std::mt19937 engine_;
};

std::string draw_gpus(Dice &dice, std::vector<std::string> &uuids) {
    const auto any_model = [&] {
        return gpu_records()[dice.below(gpu_records().size())].at("name");
    };
    std::vector<std::string> addresses{"0000:01:00.0", "0000:3b:00.0", "0000:af:00.0",
                                       "0000:00:06.0", "0001:02:00.0"};
    dice.shuffle(addresses);
    addresses.resize(1 + dice.below(addresses.size()));
    const std::string usual = any_model();
    const bool mixed = dice.one_in(3);
    std::string gpus;
    for (const std::string &address : addresses) {
        const std::string name = mixed && dice.one_in(2) ? any_model() : usual;
        uuids.push_back("GPU-" + dice.among({"ab", "ac", "5f"}) +
                        std::to_string(100000 + uuids.size()) + "-069d-4527-b4c1-eb65fed0cafc");
        std::string more = "pci=" + address + "\nuuid=" + uuids.back() +
                           "\nreserved_memory=644939776" +
                           "\nfree_memory=" + std::to_string((1 + dice.below(1000)) << 20U) + '\n';
        if (name.find(" MIG ") != std::string::npos) more += "mig_instance=MIG-1234\n";
        if (dice.one_in(8)) more += "compute_mode=" + dice.among({"2", "3"}) + '\n';
        // A faster board, a GPU that a cgroup denies, a virtual one, and one passed through.
        if (dice.one_in(8)) {
            more += dice.among(
                {"clock_mhz=2999", "handle_result=4", "virtualization=2", "virtualization=1"});
        }
        gpus += cuda_gpu(name, more);
    }
    return gpus;
}

std::string draw_list(Dice &dice, const std::vector<std::string> &uuids) {
    const bool by_uuid = dice.one_in(2);
    std::vector<std::string> entries;
    for (std::size_t i = 0; i < uuids.size(); i++) {
        const std::size_t length = dice.one_in(4) ? 5 + dice.below(10) : 40;
        entries.push_back(by_uuid ? uuids[i].substr(0, length) : std::to_string(i));
    }
    dice.shuffle(entries);
    entries.resize(1 + dice.below(entries.size()));
    if (dice.one_in(3)) {
        entries.push_back(dice.among({"-1", "-1", "7", "7", "", "0", "1gpu", " 1", "+1", "01",
                                      "all", "GPU-", "GPU-ffff", uuids[0]}));
        dice.shuffle(entries);
    }
    std::string list;
    for (const std::string &entry : entries) list += entry + ',';
    if (!dice.one_in(8)) list.pop_back();
    return list;
}

TEST_F(Quick, EqualsTheDriversAnswerOnSeededMachinesAndLetsAChildStartCuda) {
    int through_nvml = 0;
    constexpr int machines = on_windows ? 100 : 400;  // Wine is slow to start a program
    for (unsigned seed = 0; seed < machines && !HasFailure(); seed++) {
        Dice dice(seed);
        std::vector<std::string> uuids;
        const std::string gpus = draw_gpus(dice, uuids);
        Machine machine("[cuda]\nsorts=1\n" + gpus);
        if (!dice.one_in(3)) machine.variables["CUDA_VISIBLE_DEVICES"] = draw_list(dice, uuids);
        if (dice.one_in(2)) {
            machine.variables["CUDA_DEVICE_ORDER"] =
                dice.one_in(10) ? "pci_bus_id"
                                : dice.among({"PCI_BUS_ID", "PCI_BUS_ID", "FASTEST_FIRST"});
        }
        SCOPED_TRACE("seed " + std::to_string(seed) + '\n' + Json(machine.variables).dump(1) +
                     gpus);

        const Outcome host = quick_host(machine);
        const Json quick = Json::parse(host.out);
        EXPECT_THAT(cuda_of(quick)["via_reason"], HasSubstr(", because "));
        EXPECT_EQ(machine.calls("cuInit"), cuda_of(quick)["via"] == "nvml" ? 1 : 2)
            << "with the child's";
        if (cuda_of(quick)["via"] == "driver") continue;
        through_nvml++;
        EXPECT_EQ(host.status, 0);
        const Json driver = Json::parse(quick_host(machine, "isolated").out);
        ASSERT_EQ(cuda_of(driver)["via"], "driver");
        expect_agreement(quick, driver);
        EXPECT_EQ(choices_in(quick), choices_in(driver));
    }
    RecordProperty("through_nvml", through_nvml);
    EXPECT_GT(through_nvml, machines / 4);
    EXPECT_LT(through_nvml, machines * 3 / 4);
}

TEST_F(Quick, AChildCannotStartCudaOnceTheDriverWasAskedHere) {
    EXPECT_EQ(quick_host(Machine(cuda_gpu(t4) + cuda_gpu(a100))).status, 1);
}

// Its Vulkan heap is the whole memory, of which CUDA has all but the reserved part.
TEST_F(Quick, DescribesTheRecordedH200AsItsDriverDid) {
    const Json recording = Json::parse(read_file(source("tests/data/snapshots/h200.json")));
    const Json real = device(recording, "cuda:0");
    const Machine machine(
        "[cuda.device]\nname=NVIDIA "
        "H200\ncompute_capability=9.0\ncuda_cores=16896\nclock_mhz=1980\n"
        "memory_clock_mhz=3201\nbus_bits=6016\ntotal_memory=150109880320\nreserved_memory="
        "644939776\n"
        "free_memory=150106472448\npci=0000:00:06.0\nuuid=GPU-53bd77ec-069d-4527-b4c1-"
        "eb65fed0cafc\n");
    const Json snapshot = machine.json(quick_list);
    const Json gpu = device(snapshot, "cuda:0");
    for (const char *key : {"name", "uuid", "pci", "compute_capability", "compute_units", "cores",
                            "tensor_cores", "total_memory", "free_memory", "peak_bandwidth",
                            "compute_mode", "dtypes", "integrated", "generation", "usable"})
        EXPECT_EQ(gpu[key], real[key]) << key;
    for (const char *key : {"clock_mhz", "peak_fp32_flops", "fp64_ratio"})
        EXPECT_EQ(gpu[key], nullptr) << key;
    EXPECT_EQ(cuda_of(snapshot)["via"], "nvml");
    EXPECT_EQ(cuda_of(snapshot)["init_result"], nullptr);
    EXPECT_EQ(machine.calls("cuInit"), 0);
}

TEST_F(Quick, StartsNvmlOnceAndSaysWhichWayItTook) {
    const Machine machine(cuda_gpu(t4) + cuda_gpu(t4));
    EXPECT_THAT(machine.accel(quick_list).err,
                AllOf(HasSubstr("NVML answered"), HasSubstr("cuInit")));
    EXPECT_EQ(machine.calls("nvmlInit"), 1);
    EXPECT_EQ(machine.calls("cuInit"), 0);
}

TEST_F(Quick, ShutsNvmlDownInTheHostAndDoesNotWaitForThatInAHelper) {
    const Machine machine(cuda_gpu(t4));
    EXPECT_EQ(machine.accel({"select", "--quick"}).out, "cuda:0\n");
    EXPECT_EQ(machine.calls("nvmlShutdown"), 0);
    EXPECT_EQ(machine.accel({"select", "--quick", "--in-process"}).out, "cuda:0\n");
    EXPECT_EQ(machine.calls("nvmlShutdown"), 1);
}

struct Situation {
    std::string machine;
    Variables variables;
    std::string reason;
};

Json quick_answer_in(const Situation &situation) {
    Machine machine(situation.machine);
    for (const auto &[name, value] : situation.variables) machine.variables[name] = value;
    const Json snapshot = machine.json(quick_list);
    EXPECT_THAT(cuda_of(snapshot)["via_reason"], HasSubstr(situation.reason));
    EXPECT_EQ(machine.calls("cuInit"), cuda_of(snapshot)["via"] == "nvml" ? 0 : 1);
    return cuda_of(snapshot);
}

TEST_F(Quick, AnswersWhereverTheOrdinalsAreKnown) {
    const std::string mixed = cuda_gpu(t4) + cuda_gpu(a100) + cuda_gpu(t4);
    const Situation situations[] = {
        {cuda_gpu(t4) + cuda_gpu(t4), {{"CUDA_VISIBLE_DEVICES", "1,-1,0"}}, "no GPU of another"},
        {mixed,
         {{"CUDA_VISIBLE_DEVICES", "2,0"}, {"CUDA_DEVICE_ORDER", "PCI_BUS_ID"}},
         "PCI addresses"},
        {mixed, {{"CUDA_VISIBLE_DEVICES", "GPU-00000002"}}, "UUIDs"},
        {cuda_gpu(t4, "compute_mode=2"), {}, "NVML answered"},
        {cuda_gpu(t4, "virtualization=1"), {}, "NVML answered"},
        {"[nvml]\nlacks=nvmlDeviceGetMemoryBusWidth\n" + cuda_gpu(t4), {}, "NVML answered"},
        // This is the limit that the manual states.
        {"[cuda]\ninit_result=999\n" + cuda_gpu(t4), {}, "Nothing shows that cuInit will succeed"},
    };
    for (const Situation &situation : situations)
        EXPECT_EQ(quick_answer_in(situation)["via"], "nvml") << situation.machine;
}

TEST_F(Quick, AsksTheDriverInEveryOtherCaseAndSaysWhy) {
    const std::string one = cuda_gpu(t4);
    const std::string visible = "CUDA_VISIBLE_DEVICES";
    const Situation situations[] = {
        {one + cuda_gpu(a100), {{"CUDA_DEVICE_ORDER", "PCI_BUS_ID"}}, "visible GPUs are not all"},
        {one + cuda_gpu(t4, "board=7"), {}, "visible GPUs are not all"},
        {one + cuda_gpu(a100), {{visible, "0"}}, "only it knows their order"},
        {one, {{visible, ""}}, "names no GPU"},
        {one, {{visible, "0,0"}}, "how it reads '0'"},
        {one + one, {{visible, "GPU-0000000"}}, "how it reads"},
        {one + one, {{visible, "0,GPU-00000002"}}, "how it reads"},
        {one, {{"CUDA_DEVICE_ORDER", "PCI"}}, "names no order"},
        {one, {{"CUDA_MPS_ACTIVE_THREAD_PERCENTAGE", "50"}}, "MPS"},
        {one + cuda_gpu(a100, "mig_instance="), {{visible, "GPU-00000001"}}, "MIG is on"},
        {cuda_gpu(t4, "virtualization=2"), {}, "virtual"},
        {one + cuda_gpu(t4, "handle_result=15"), {}, "error 15"},
        {cuda_gpu("NVIDIA GB10"), {}, "a GPU's memory"},
        {cuda_gpu(t4, "reserved_memory=15642329088\ntotal_memory=0"), {}, "make no sense"},
        {cuda_gpu(h100, "compute_capability=14.0"), {}, "cannot work out"},
        {cuda_gpu(t4, "cuda_cores=40"), {}, "cannot work out"},
        {cuda_gpu(t4, "name=AMD Radeon RX 6800 [ZLUDA]"), {}, "cannot work out"},
        {"", {}, "counts 0 GPUs"},
        {"[cuda]\nstub=1\n" + one, {}, "did not give its version"},
        {"[nvml]\ncuda_version=12080\n" + one, {}, "CUDA 13.0, and NVML of 12.8"},
        {"[nvml]\nlacks=nvmlDeviceGetNumGpuCores\n" + one, {}, "a GPU's cores"},
        {"[nvml]\nconfidential_ready=1\n" + one, {}, "confidential"},
        {"[nvml]\ninit_result=18\n" + one, {}, "error 18"},
        {"[nvml]\non_init=crash\n" + one, {}, on_windows ? "exception 0xC0000005" : "signal 11"},
    };
    for (const Situation &situation : situations)
        EXPECT_EQ(quick_answer_in(situation)["via"], "driver") << situation.reason;
}

TEST_F(Quick, AnNvmlThatHangsLeavesTheDriverItsTurn) {
    const Machine machine("[nvml]\non_init=hang\n" + cuda_gpu(t4));
    EXPECT_EQ(machine.accel({"select", "--quick", "--timeout", "4"}).out, "cuda:0\n");
}

TEST_F(Quick, LeavesWslTegraAndAnMpsServerToTheDriver) {
    const Variables signs{{"dev/dxg", "WSL"},
                          {"dev/nvmap", "Tegra"},
                          {"etc/nv_tegra_release", "Tegra"},
                          {"tmp/nvidia-mps/control", "MPS"}};
    for (const auto &[path, reason] : signs) {
        Scratch root;
        root.write(path, "");
        libaccel::ProbeSettings settings;
        settings.root = root.path();
        const libaccel::BackendReport report = libaccel::cuda::probe_quickly(settings);
        EXPECT_EQ(report.via, std::nullopt);
        EXPECT_THAT(report.via_reason.value_or(""), HasSubstr(reason));
    }
}

TEST_F(Quick, TrustsNvmlOnlyForTheDriverThatItBelongsTo) {
    Machine machine("[nvml]\nrelease=580.178.04\n" + cuda_gpu(t4));
    const auto reason_with = [&](const std::string &file) {
        machine.variables["ACCEL_CUDA_LIBRARY"] =
            machine.scratch.write(file, read_file(built("sim/libcuda.so.1")));
        return cuda_of(machine.json(quick_list))["via_reason"];
    };
    EXPECT_THAT(reason_with("own/libcuda.so.580.178.04"), HasSubstr("NVML answered"));
    EXPECT_THAT(reason_with("compat/libcuda.so.595.45.04"), HasSubstr("of the release 595.45.04"));
    EXPECT_THAT(reason_with("zluda/libcuda.so.1"), HasSubstr("are of one driver"));
    if (has_real_driver()) return;
    machine.variables["LD_LIBRARY_PATH"] = "";
    EXPECT_THAT(reason_with("alone/libcuda.so.1"),
                HasSubstr(file_here("libnvidia-ml.so.1") + ") did not load"));
    machine.variables.erase("ACCEL_CUDA_LIBRARY");
    EXPECT_NE(finding(machine.json(quick_list), "cuda-driver-missing"), nullptr);
}

TEST_F(Quick, ADriverThatTheHostHasStartedAnswersForItself) {
    const Json snapshot = Json::parse(quick_host(Machine(cuda_gpu(t4)), "started").out);
    EXPECT_THAT(cuda_of(snapshot)["via_reason"], HasSubstr("started it already"));
    EXPECT_EQ(device(snapshot, "cuda:0")["clock_mhz"], 1590);
}

TEST_F(Quick, ARankingAgainstAnotherVendorsGpuAsksTheDriver) {
    Topology amd;
    amd.add(amd_record("gfx1100"));
    Machine machine(cuda_gpu(rtx4090, "pci=0000:41:00.0"));
    machine.variables.merge(amd.variables());
    const auto via = [&](const char *backends) {
        return cuda_of(
            machine.json({"list", "--quick", "--max-age", "60", "--backends", backends}))["via"];
    };
    EXPECT_EQ(via("cuda"), "nvml");
    EXPECT_EQ(via("cuda,hip"), "driver");
    EXPECT_EQ(via("cuda"), "nvml");
    machine.variables["ROCR_VISIBLE_DEVICES"] = "-1";
    EXPECT_EQ(via("cuda,hip"), "nvml");
}

TEST_F(Quick, TheCardsOwnVulkanHandleIsNoRivalAndAnotherCardIs) {
    const std::string driver = built("khronos/libsim-vulkan.so");
    if (!fs::exists(driver)) GTEST_SKIP() << "Vulkan is not built";
    const auto answer = [&](const std::string &address) {
        Machine machine(cuda_gpu(t4) +
                        "[vulkan.device]\nname=Tesla "
                        "T4\nvendor_id=0x10de\nextensions=VK_EXT_pci_bus_info\npci=" +
                        address + '\n');
        const Json icd{{"library_path", driver}, {"api_version", "1.3.0"}};
        machine.scratch.write("none.json",
                              Json{{"file_format_version", "1.0.0"}, {"ICD", icd}}.dump());
        if (on_windows) machine.variables["LD_LIBRARY_PATH"] += ':' + built("khronos");
        return machine.json({"list", "--quick"});
    };
    const Json same = answer("0000:01:00.0");
    if (device(same, "vulkan:0").is_null()) GTEST_SKIP() << "Vulkan's loader is not installed";
    EXPECT_EQ(cuda_of(same)["via"], "nvml");
    EXPECT_THAT(cuda_of(answer("0000:09:00.0"))["via_reason"], HasSubstr("against vulkan:0"));
}

TEST_F(Quick, AFeatureThatOnlyTheDriverReportsIsNeverDenied) {
    const Machine machine(cuda_gpu(t4));
    const auto saved = accel::System::parse_snapshot(machine.json(quick_list).dump());
    EXPECT_TRUE(saved.cuda_via_nvml());
    EXPECT_THAT(error_of([&] { return saved.select({.features = "memory-pools"}); }),
                HasSubstr("only the driver tells whether cuda:0 has memory-pools"));
    EXPECT_EQ(machine.accel({"select", "--quick", "--feature", "cooperative-groups"}).out,
              "cuda:0\n");
    EXPECT_EQ(machine.calls("cuInit"), 0);
    EXPECT_EQ(machine.accel({"select", "--quick", "--feature", "memory-pools"}).out, "cuda:0\n");
    EXPECT_EQ(machine.calls("cuInit"), 1);
}

TEST_F(Quick, ASelectionSaysWhenItHadToAskTheDriver) {
    const Machine alike(cuda_gpu(t4));
    EXPECT_EQ(alike.accel({"select", "--quick"}).err, "");
    EXPECT_THAT(alike.accel({"select", "--quick", "--explain"}).err, HasSubstr("NVML"));
    const Machine unlike(cuda_gpu(t4) + cuda_gpu(a100));
    EXPECT_THAT(unlike.accel({"select", "--quick"}).err, HasSubstr("model"));
    EXPECT_EQ(unlike.accel({"select"}).err, "");
}

TEST_F(Quick, IsNeverTheDefaultAndDoctorRefusesIt) {
    Machine machine(cuda_gpu(t4));
    const Json usual = cuda_of(machine.json({"list", "--backends", "cuda"}));
    EXPECT_EQ(usual["via"], "driver");
    EXPECT_EQ(usual["via_reason"], nullptr);
    const Outcome doctor = machine.accel({"doctor", "--quick"});
    EXPECT_EQ(doctor.status, 2);
    EXPECT_THAT(doctor.err, HasSubstr("cuInit"));
    const std::string saved = machine.scratch.write("saved.json", machine.json(quick_list).dump());
    EXPECT_THAT(machine.accel({"doctor", "--from", saved}).out, HasSubstr("cuInit was not tried"));
}

TEST_F(Quick, TheCacheServesItOnlyToThoseWhoAskForIt) {
    const Machine machine(cuda_gpu(t4));
    const auto cached = [&](std::vector<std::string> arguments) {
        arguments.insert(arguments.end(), {"--max-age", "60"});
        return cuda_of(machine.json(arguments))["via"];
    };
    for (int turn = 0; turn < 2; turn++) {
        EXPECT_EQ(cached(quick_list), "nvml");
        EXPECT_EQ(cached({"list", "--backends", "cuda"}), "driver");
        EXPECT_EQ(machine.calls("nvmlInit"), 1);
        EXPECT_EQ(machine.calls("cuInit"), 1);
    }
}

TEST_F(Quick, TheCacheRemembersALastingObstacleAndNotAFailure) {
    const Machine unlike(cuda_gpu(t4) + cuda_gpu(a100));
    const Machine broken("[nvml]\ninit_result=999\n" + cuda_gpu(t4));
    for (int turn = 0; turn < 2; turn++) {
        EXPECT_EQ(unlike.accel({"select", "--quick", "--max-age", "60"}).out, "cuda:1\n");
        EXPECT_EQ(broken.accel({"select", "--quick", "--max-age", "60"}).out, "cuda:0\n");
    }
    EXPECT_EQ(unlike.calls("nvmlInit"), 1);
    EXPECT_EQ(broken.calls("nvmlInit"), 2);
    EXPECT_EQ(unlike.calls("cuInit") + broken.calls("cuInit"), 2);
}

}  // namespace
}  // namespace test::discovery_quick
