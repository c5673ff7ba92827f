#include <filesystem>

#include "backends/cuda/backend.hpp"
#include "support/mock.hpp"

namespace test::backends_cuda {
namespace {

const std::vector<std::string> list_cuda{"list", "--backends", "cuda"};

Json every_recorded_gpu() {
    std::string description;
    for (const Record &record : gpu_records()) description += cuda_gpu(record.at("name"));
    return Machine(description).json(list_cuda)["devices"];
}

TEST(Cuda, ReadsEveryRecordedGpu) {
    const Json devices = every_recorded_gpu();
    ASSERT_EQ(devices.size(), 31U);
    for (std::size_t i = 0; i < gpu_records().size(); i++) {
        const Record &record = gpu_records()[i];
        const Json &gpu = devices[i];
        SCOPED_TRACE(record.at("name"));
        EXPECT_EQ(gpu["id"], "cuda:" + std::to_string(i));
        EXPECT_EQ(gpu["name"], record.at("name"));
        EXPECT_EQ(gpu["compute_capability"], record.at("compute_capability"));
        EXPECT_EQ(gpu["compute_units"].dump(), record.at("sms"));
        EXPECT_EQ(gpu["clock_mhz"].dump(), record.at("clock_mhz"));
        EXPECT_EQ(gpu["total_memory"].dump(), record.at("total_memory"));
        EXPECT_EQ(gpu["integrated"], record.at("integrated") == "1");
        EXPECT_EQ(gpu["peak_bandwidth"].is_null(),
                  record.at("integrated") == "1" || record.at("bus_bits").empty());
        if (!record.at("cuda_cores").empty()) {
            EXPECT_EQ(gpu["cores"].dump(), record.at("cuda_cores"));
        }
    }
}

TEST(Cuda, PeaksAgreeWithTheDatasheets) {
    // TFLOPS and GB/s. The recorded RTX 5090 has the datasheet's boost clock, 2.41 GHz.
    const std::map<std::string, std::pair<double, double>> datasheets{
        {"Tesla P40", {12, 346}}, {v100, {15.7, 900}},
        {t4, {8.1, 320}},         {a100, {19.5, 2039}},
        {rtx4090, {82.6, 1008}},  {"NVIDIA L4", {30.3, 300}},
        {h100, {67, 3350}},       {"NVIDIA GeForce RTX 5090", {104.8, 1792}}};
    std::size_t compared = 0;
    for (const Json &gpu : every_recorded_gpu()) {
        const auto sheet = datasheets.find(gpu["name"]);
        if (sheet == datasheets.end()) continue;
        const auto [tflops, bandwidth] = sheet->second;
        EXPECT_NEAR(gpu["peak_fp32_flops"].get<double>() / 1e12, tflops, tflops * 0.025)
            << sheet->first;
        EXPECT_NEAR(gpu["peak_bandwidth"].get<double>() / 1e9, bandwidth, bandwidth * 0.005)
            << sheet->first;
        compared++;
    }
    EXPECT_EQ(compared, datasheets.size());
}

TEST(Cuda, ReadsIdentityAndLimitsAskingOnceForEachAndMakingNoContext) {
    const Machine machine(
        "[cuda]\ndriver_version=12080\n" +
        cuda_gpu(h100,
                 "uuid=GPU-304f18e8-5af3-d3ef-c12b-7037e1505886\npci=0001:c1:1f.0\nfp64_ratio=2"));
    const Json snapshot = machine.json(list_cuda);
    const Json gpu = device(snapshot, "cuda:0");
    EXPECT_EQ(snapshot["backends"][0]["driver_version"], "12.8");
    EXPECT_EQ(gpu["uuid"], "GPU-304f18e8-5af3-d3ef-c12b-7037e1505886");
    EXPECT_EQ(gpu["pci"], "0001:c1:1f.0");
    EXPECT_EQ(gpu["tensor_cores"], 528);
    EXPECT_EQ(gpu["sub_group_sizes"], Json({32}));
    EXPECT_EQ(gpu["limits"]["max_sub_groups"], 32);
    EXPECT_EQ(gpu["limits"]["max_work_group_size_z"], 64);
    EXPECT_EQ(gpu["limits"]["max_shared_memory_opt_in"], 232448);
    EXPECT_EQ(gpu["limits"]["max_allocation"], nullptr);
    EXPECT_EQ(machine.calls("cuInit"), 1);
    EXPECT_EQ(machine.calls("cuDeviceGetAttribute 13"), 1);
    EXPECT_EQ(machine.calls("cuDeviceGetAttribute 36"), 1);
    EXPECT_EQ(machine.calls("create context"), 0);
}

TEST(Cuda, WithoutADriverTheCpuIsListedWithAFinding) {
    if (has_real_driver()) GTEST_SKIP() << "this machine has a driver";
    Machine machine("");
    machine.variables["LD_LIBRARY_PATH"] = "";
    const Json snapshot = machine.json(list_cuda);
    EXPECT_EQ(snapshot["devices"].size(), 1U);
    EXPECT_EQ(snapshot["backends"][0]["available"], false);
    EXPECT_NE(finding(snapshot, "cuda-driver-missing"), nullptr);
}

TEST(Cuda, FindsADriverThatHasNoUnversionedName) {
    Machine machine(cuda_gpu(t4));
    machine.scratch.link("lib/" + file_here("libcuda.so.1"), built("sim/libcuda.so.1"));
    machine.variables["LD_LIBRARY_PATH"] = machine.scratch.path("lib");
    EXPECT_EQ(machine.accel({"select"}).out, "cuda:0\n");
}

// In a child, since a driver stays loaded.
void exit_with_device_count(const std::string &root, const std::string &working_folder) {
    std::filesystem::current_path(working_folder);
    libaccel::ProbeSettings settings;
    settings.root = root;
    const libaccel::BackendReport report = libaccel::cuda::probe(settings);
    std::_Exit(report.found_by_loader == false ? static_cast<int>(report.devices.size()) : 0);
}

TEST(CudaDeathTest, FindsTheDriverWhereDistributionsPutItAndNeverInTheWorkingFolder) {
    if (has_real_driver())
        GTEST_SKIP() << "this machine has a driver, which the loader finds first";
    const std::map<std::string, int> found_in{{"usr/lib/wsl/lib", 1},
                                              {"run/opengl-driver/lib", 1},
                                              {"usr/local/nvidia/lib64", 1},
                                              {"usr/lib/aarch64-linux-gnu/tegra", 1},
                                              {"usr/lib/aarch64-linux-gnu/nvidia", 1},
                                              {"home/work", 0}};
    for (const auto &[folder, count] : found_in) {
        Machine machine(cuda_gpu(t4));
        const ScopedVariable played("SIM_MACHINE", machine.variables["SIM_MACHINE"]);
        machine.scratch.link(folder + "/libcuda.so.1", built("sim/libcuda.so.1"));
        EXPECT_EXIT(exit_with_device_count(machine.scratch.path(), machine.scratch.path(folder)),
                    testing::ExitedWithCode(count), "")
            << folder;
    }
}

TEST(Cuda, NamesAStubThatFailsEveryCall) {
    const Json snapshot = Machine("[cuda]\nstub=1\n").json(list_cuda);
    EXPECT_THAT(finding(snapshot, "cuda-driver-stub")["message"],
                HasSubstr(on_windows ? "32\\nvcuda.dll" : built("sim/libcuda.so.1")));
    EXPECT_EQ(snapshot["backends"][0]["driver_version"], nullptr);
}

TEST(Cuda, GivesTheLoadersMessageForAFileThatIsNoLibrary) {
    for (const auto &[content, message] :
         Variables{{"", "file too short"}, {std::string(4096, 'x'), "invalid ELF header"}}) {
        Machine machine("");
        const std::string file = machine.scratch.write("lib/libcuda.so.1", content);
        machine.variables["LD_LIBRARY_PATH"] = machine.scratch.path("lib") + ':' + built("sim");
        EXPECT_THAT(finding(machine.json(list_cuda), "cuda-driver-unloadable")["message"],
                    AllOf(HasSubstr(file), HasSubstr(message)));
    }
}

TEST(Cuda, LoadsTheLibraryThatTheVariableNamesAndNoOther) {
    Machine machine(cuda_gpu(t4));
    for (const std::string &wrong : {machine.scratch.path("absent.so"),
                                     built("sim/libnvidia-ml.so.1"), std::string("libcuda.so.1")}) {
        machine.variables["ACCEL_CUDA_LIBRARY"] = wrong;
        EXPECT_THAT(finding(machine.json(list_cuda), "cuda-driver-unloadable")["remedy"],
                    HasSubstr(wrong));
    }
    EXPECT_EQ(machine.calls("cuInit"), 0);
    machine.variables["ACCEL_CUDA_LIBRARY"] = "";
    EXPECT_EQ(machine.accel({"select"}).out, "cuda:0\n");
}

TEST(Cuda, AnOldDriverLeavesNewerFactsUnknown) {
    Machine machine("[cuda]\ndriver_version=8000\nlast_attribute=86\n" +
                    cuda_gpu("Tesla P40", "fp64_ratio=32"));
    machine.variables["ACCEL_CUDA_LIBRARY"] = built("sim/libcuda-old.so");
    const Json gpu = device(machine.json(list_cuda), "cuda:0");
    EXPECT_EQ(gpu["usable"], true);
    EXPECT_EQ(gpu["uuid"], nullptr);
    EXPECT_EQ(gpu["fp64_ratio"], nullptr);
    EXPECT_EQ(gpu["total_memory"], 24032378880);
    EXPECT_THAT(gpu["features"], Not(testing::Contains("graphs")));
    EXPECT_THAT(gpu["features"],
                AllOf(testing::Contains("managed-memory"), Not(testing::Contains("memory-pools"))));
}

TEST(Cuda, ADriverBefore11Point4GivesTheUuidOfACardButNotOfASlice) {
    Machine machine("[cuda]\ndriver_version=11020\n" + cuda_gpu(t4, "free_memory=5000000000") +
                    cuda_gpu("NVIDIA A100 80GB PCIe MIG 1g.10gb"));
    machine.variables["ACCEL_CUDA_LIBRARY"] = built("sim/libcuda-old.so");
    const Json snapshot = machine.json(list_cuda);
    EXPECT_EQ(device(snapshot, "cuda:0")["uuid"], "GPU-00000001-0000-0000-0000-000000000001");
    EXPECT_EQ(device(snapshot, "cuda:0")["free_memory"], 5000000000);
    EXPECT_EQ(device(snapshot, "cuda:1")["uuid"], nullptr);
    EXPECT_EQ(device(snapshot, "cuda:1")["free_memory"], nullptr);
}

// A vGPU may lack any of them: xgboost#12217, openxla/xla#49252.
TEST(Cuda, FeaturesThatTheDriverReportsComeFromItsAttributes) {
    const Machine machine(cuda_gpu(t4, "attribute_83=0") + cuda_gpu(t4, "attribute_102=0") +
                          cuda_gpu(t4, "attribute_115=0") + cuda_gpu(t4, "attribute_95=0"));
    const Variables those_with{{"managed-memory", "1,2,3\n"},
                               {"virtual-memory-management", "0,2,3\n"},
                               {"memory-pools", "0,1,3\n"},
                               {"cooperative-launch", "0,1,2\n"},
                               {"cooperative-groups", "0,1,2\n"}};
    for (const auto &[feature, ordinals] : those_with) {
        EXPECT_EQ(
            machine.accel({"select", "--feature", feature, "--count", "all", "--print", "index"})
                .out,
            ordinals)
            << feature;
    }
}

TEST(Cuda, MigSlicesKeepTheirOwnUuidsAndStayApart) {
    const std::string card =
        "pci=0000:07:00.0\ncard_uuid=GPU-cccccccc-0000-0000-0000-000000000000\nuuid=";
    const std::string slice = "NVIDIA A100 80GB PCIe MIG 1g.10gb";
    const Machine machine(cuda_gpu(slice, card + "MIG-aaaaaaaa-0000-0000-0000-000000000000") +
                          cuda_gpu(slice, card + "MIG-bbbbbbbb-0000-0000-0000-000000000000"));
    EXPECT_EQ(
        machine.accel({"select", "--count", "all", "--print", "uuid"}).out,
        "MIG-aaaaaaaa-0000-0000-0000-000000000000,MIG-bbbbbbbb-0000-0000-0000-000000000000\n");
    EXPECT_EQ(machine.json({"show", "mig-b"})["free_memory"], 10200547328);
}

// Windows has no forward-compatibility package that 804 could be about.
TEST(Cuda, EachFailureOfInitHasItsCodeAndNumber) {
    const std::map<int, std::string> codes{
        {100, "cuda-no-device"},
        {802, "cuda-fabric-not-ready"},
        {803, "cuda-driver-mismatch"},
        {804, on_windows ? "cuda-init-failed" : "cuda-compat-unsupported"},
        {3, "cuda-init-failed"},
        {999, "cuda-init-failed"},
        {2, "cuda-init-failed"},
        {304, "cuda-init-failed"},
        {500, "cuda-init-failed"},
        {101, "cuda-init-failed"},
        {12345, "cuda-init-failed"}};
    for (const auto &[result, code] : codes) {
        const Json snapshot =
            Machine("[cuda]\ninit_result=" + std::to_string(result) + '\n' + cuda_gpu(t4))
                .json(list_cuda);
        EXPECT_EQ(snapshot["devices"][0]["id"], "cpu:0");
        EXPECT_THAT(finding(snapshot, code)["message"],
                    HasSubstr("error " + std::to_string(result)));
    }
}

TEST(Cuda, QuotesAVisibleDevicesThatHidesOrRepeats) {
    const Variables codes{{"", "cuda-devices-hidden"},
                          {"-1", "cuda-devices-hidden"},
                          {"7,0", "cuda-devices-hidden"},
                          {"all", "cuda-devices-hidden"},
                          {"0,0", "cuda-visible-devices-invalid"}};
    for (const auto &[value, code] : codes) {
        Machine machine(cuda_gpu(t4));
        machine.variables["CUDA_VISIBLE_DEVICES"] = value;
        EXPECT_THAT(finding(machine.json(list_cuda), code)["message"],
                    HasSubstr("CUDA_VISIBLE_DEVICES='" + value + "'"));
    }
}

TEST(Cuda, DoesNotBlameAVisibleDevicesOfZeroOnAMachineWithNoGpu) {
    Machine machine("");
    machine.variables["CUDA_VISIBLE_DEVICES"] = "0";
    EXPECT_NE(finding(machine.json(list_cuda), "cuda-no-device"), nullptr);
}

TEST(Cuda, AFailingGpuLeavesTheOthersTheirOrdinals) {
    const Machine machine(cuda_gpu(t4) + cuda_gpu(h100, "query_error=999") + cuda_gpu(a100));
    const Json snapshot = machine.json(list_cuda);
    EXPECT_EQ(device(snapshot, "cuda:1")["usable"], false);
    EXPECT_EQ(finding(snapshot, "device-query-failed")["device"], "cuda:1");
    EXPECT_EQ(machine.accel({"select"}).out, "cuda:2\n");
}

TEST(Cuda, AProhibitedGpuIsNeverSelectedAndAnExclusiveOneIsWarnedOf) {
    const Machine machine(cuda_gpu(h100, "compute_mode=2") + cuda_gpu(t4, "compute_mode=3"));
    const Json snapshot = machine.json(list_cuda);
    EXPECT_EQ(finding(snapshot, "device-prohibited")["device"], "cuda:0");
    EXPECT_EQ(finding(snapshot, "device-exclusive")["severity"], "warning");
    EXPECT_EQ(machine.accel({"select", "--count", "all"}).out, "cuda:1\n");
}

TEST(FreeMemory, IsJoinedByUuidAndPassesOverABusyGpu) {
    Machine machine(cuda_gpu(rtx3090, "free_memory=20000000000") +
                    cuda_gpu(rtx4090, "free_memory=1000000000"));
    machine.variables["CUDA_VISIBLE_DEVICES"] = "1,0";
    EXPECT_EQ(machine.json({"show", "cuda:0"})["free_memory"], 1000000000);
    EXPECT_EQ(machine.accel({"select", "--min-free-memory", "6GiB"}).out, "cuda:1\n");
    EXPECT_EQ(machine.calls("nvmlShutdown"), 2);
}

TEST(FreeMemory, IsAskedForOnlyWhenItIsNeeded) {
    const Machine machine(cuda_gpu(t4));
    EXPECT_EQ(machine.accel({"select", "--min-memory", "6GB"}).out, "cuda:0\n");
    EXPECT_EQ(machine.accel({"dtype"}).out, "fp16\n");
    EXPECT_EQ(machine.calls("nvmlInit"), 0);
}

TEST(FreeMemory, OfAnIntegratedGpuIsTheHosts) {
    const Json snapshot =
        Machine(cuda_gpu("NVIDIA GB10", "total_memory=99000000000000")).json(list_cuda);
    const std::string meminfo = read_file("/proc/meminfo");
    const double available = std::stod(meminfo.substr(meminfo.find("MemAvailable:") + 13)) * 1024;
    EXPECT_NEAR(device(snapshot, "cuda:0")["free_memory"].get<double>(), available, available / 4);
}

TEST(FreeMemory, IsUnknownWhenNvmlFails) {
    const Machine machine("[nvml]\ninit_result=18\n" + cuda_gpu(t4));
    EXPECT_EQ(machine.json({"show"})["free_memory"], nullptr);
    EXPECT_THAT(machine.accel({"select", "--min-free-memory", "1GB"}).err,
                HasSubstr("free memory is unknown"));
}

TEST(Runtime, DoctorWarnsOfANewerMajorVersionThanTheDrivers) {
    const auto doctor = [](const char *driver) {
        Machine machine(std::string("[cudart]\nversion=13010\n[cuda]\ndriver_version=") + driver +
                        '\n' + cuda_gpu(t4));
        return machine.json({"doctor", "--python", "/bin/false"});
    };
    const Json snapshot = doctor("12040");
    EXPECT_EQ(snapshot["runtime_version"], "13.1");
    EXPECT_THAT(finding(snapshot, "cuda-runtime-too-new")["remedy"], HasSubstr("580"));
    EXPECT_EQ(finding(doctor("13000"), "cuda-runtime-too-new"), nullptr);
}

}  // namespace
}  // namespace test::backends_cuda
