// Hardware that CI lacks, played by simulated drivers behind the real loaders.

#include <filesystem>
#include <sstream>

#include "loaders.hpp"

namespace test::khronos_simulated_drivers {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

constexpr std::uint64_t gib = std::uint64_t{1} << 30;

// In these sections a later line overrides an earlier one.
std::string platform(const std::string &name, const std::string &more = "") {
    return "\n[opencl.platform]\nname=" + name + '\n' + more + '\n';
}

std::string intel_cl(const std::string &more = "") {
    return R"(
[opencl.device]
name=Intel(R) Iris(R) Xe Graphics
vendor_id=0x8086
version=OpenCL 3.0 NEO
driver_version=23.17.26241
extensions=cl_khr_fp16 cl_khr_pci_bus_info cl_intel_required_subgroup_size cl_khr_integer_dot_product
pci=0000:00:02.0
unified=1
memory=0x600000000
compute_units=96
sub_groups=8 16 32
max_sub_groups=64
fast_dot_product=1
)" + more + '\n';
}

std::string amd_cl(const std::string &more = "") {
    return R"(
[opencl.device]
name=gfx1030
board=AMD Radeon RX 6800
vendor_id=0x1002
version=OpenCL 2.0
driver_version=3581.0 (HSA1.1,LC)
extensions=cl_khr_fp64 cl_khr_fp16 cl_amd_device_attribute_query
pci=0000:c3:00.0
memory=0x400000000
free_kib=3145728 1048576
wavefront=32
)" + more + '\n';
}

// As clinfo read it from a real card.
std::string h100_cl(const std::string &more = "") {
    return R"(
[opencl.device]
name=NVIDIA H100 80GB HBM3
vendor_id=0x10de
version=OpenCL 3.0 CUDA
driver_version=580.178.04
extensions=cl_khr_fp64 cl_nv_device_attribute_query cl_khr_device_uuid cl_khr_pci_bus_info
uuid=304f18e8-5af3-d3ef-c12b-7037e1505886
pci=0000:00:06.0
compute_units=132
clock_mhz=1980
work_items=1024 1024 64
work_group=1024
warp=32
memory=85017493504
max_allocation=21254373376
alignment_bits=4096
cache=4325376
cache_line=128
local_memory=49152
registers=65536
constant_memory=65536
)" + more + '\n';
}

std::string intel_vk(const std::string &more = "") {
    return R"(
[vulkan.device]
name=Intel(R) Xe Graphics (TGL GT2)
vendor_id=0x8086
type=integrated
driver=Intel open-source Mesa driver
extensions=VK_EXT_pci_bus_info
features=fp16 int8
pci=0000:00:02.0
memory=0x600000000
sub_group=32
sub_group_range=8 32
)" + more + '\n';
}

std::string amd_vk(const std::string &more = "") {
    return R"(
[vulkan.device]
name=AMD Radeon RX 6800 (RADV NAVI21)
vendor_id=0x1002
api=1.3.230
driver=radv
driver_info=Mesa 22.3.6
extensions=VK_EXT_pci_bus_info VK_EXT_memory_budget VK_AMD_shader_core_properties2
features=fp64 fp16 int8
uuid=00000000-c300-0000-0000-000000000000
pci=0000:c3:00.0
memory=0x400000000
budget=0x100000000
usage=0x40000000
compute_units=60
sub_group=64
sub_group_range=32 64
local_memory=65536
max_allocation=0xfffffffc
work_group=1024
work_items=1024 512 64
grid=4294967295 65535 32767
)" + more + '\n';
}

std::string h100_vk(const std::string &more = "") {
    return R"(
[vulkan.device]
name=NVIDIA H100 80GB HBM3
vendor_id=0x10de
driver=NVIDIA
extensions=VK_EXT_pci_bus_info VK_NV_shader_sm_builtins
features=fp64 fp16 int8
uuid=304f18e8-5af3-d3ef-c12b-7037e1505886
pci=0000:00:06.0
memory=0x1400000000
compute_units=132
warps=64
sub_group=32
)" + more + '\n';
}

std::string h100_cuda() {
    return cuda_gpu("NVIDIA H100 80GB HBM3",
                    "uuid=GPU-304f18e8-5af3-d3ef-c12b-7037e1505886\npci=0000:00:06.0\n");
}

std::string h100_everywhere() {
    return h100_cuda() + platform("NVIDIA CUDA") + h100_cl() + h100_vk();
}

std::string laptop_with_two_gpus() {
    return platform("Intel(R) OpenCL Graphics") + intel_cl() +
           platform("AMD Accelerated Parallel Processing") + amd_cl("platform=1") + intel_vk() +
           amd_vk();
}

// A machine with both simulated drivers installed.
class Rig : public Machine {
public:
    explicit Rig(const std::string &description) : Machine(description) {
        scratch.write("opencl/sim.icd", built("khronos/libsim-opencl.so") + '\n');
        variables["OCL_ICD_VENDORS"] = scratch.path("opencl");
        install_vulkan({});
        if (on_windows) variables["LD_LIBRARY_PATH"] += ':' + built("khronos");
        variables["XDG_CACHE_HOME"] = scratch.path("cache");
        // Both loaders, and a layer of Mesa's, would reorder the machine file's devices.
        variables["OCL_ICD_PLATFORM_SORT"] = "none";
        variables["VK_LOADER_DISABLE_SELECT"] = "1";
        variables["NODEVICE_SELECT"] = "1";
    }

    void install_vulkan(const Json &changes) {
        Json driver = {{"library_path", built("khronos/libsim-vulkan.so")},
                       {"api_version", "1.3.0"}};
        if (changes.is_object()) driver.update(changes);
        const Json manifest = {{"file_format_version", "1.0.1"}, {"ICD", driver}};
        variables["VK_DRIVER_FILES"] = variables["VK_ICD_FILENAMES"] =
            scratch.write("vulkan/sim.json", manifest.dump());
    }

    [[nodiscard]] Json list() const { return json({"list"}); }
    [[nodiscard]] Json show(const std::string &name) const { return json({"show", name}); }
    [[nodiscard]] Json select(std::vector<std::string> needs = {}) const {
        needs.insert(needs.begin(), {"select", "--backends", "all"});
        return json(needs);
    }
};

Json candidate(const Json &selection, const std::string &id) {
    for (const Json &entry : selection.at("candidates")) {
        if (entry.at("device") == id) return entry;
    }
    return nullptr;
}

std::vector<std::string> ids(const Json &snapshot, const std::string &api) {
    std::vector<std::string> found;
    for (const Json &entry : snapshot.at("devices")) {
        if (entry.at("backend") == api) found.push_back(entry.at("id"));
    }
    return found;
}

std::vector<std::string> lines_with(const std::string &output, const std::string &part) {
    std::vector<std::string> found;
    std::istringstream stream(output);
    for (std::string line; std::getline(stream, line);) {
        if (line.find(part) != std::string::npos) found.push_back(line);
    }
    return found;
}

class OpenCl : public WithLoaders {};
class Vulkan : public WithLoaders {};
class AcrossApis : public WithLoaders {};

TEST_F(OpenCl, ReportsEveryFigureOfARecordedCard) {
    expect_keys(Rig(platform("NVIDIA CUDA") + h100_cl()).show("opencl:0"), Json::parse(R"({
        "type": "gpu", "vendor": "nvidia", "name": "NVIDIA H100 80GB HBM3", "usable": true,
        "driver": "NVIDIA CUDA 580.178.04", "api_version": "3.0", "compute_capability": null,
        "uuid": "304f18e8-5af3-d3ef-c12b-7037e1505886", "pci": "0000:00:06.0",
        "integrated": false, "unified_memory": false, "total_memory": 85017493504,
        "compute_units": 132, "clock_mhz": 1980, "sub_group_sizes": [32],
        "dtypes": {"fp64": "native", "fp32": "native", "fp16": "none", "int8": "slow"},
        "limits": {"local_memory": 49152, "constant_memory": 65536, "max_allocation": 21254373376,
                   "base_address_alignment": 512, "cache_line_size": 128, "cache_size": 4325376,
                   "max_work_group_size": 1024, "max_work_group_size_z": 64,
                   "max_registers_per_block": 65536, "max_sub_groups": null}})"));
}

TEST_F(OpenCl, NumbersDevicesAcrossPlatformsAndReadsEachVendorsQueries) {
    const Json snapshot = Rig(platform("Intel") + intel_cl() + platform("Empty") + platform("AMD") +
                              amd_cl("platform=2\npci=0000:03:00.0\nboard=") + amd_cl("platform=2"))
                              .list();
    expect_keys(device(snapshot, "opencl:0"), Json::parse(R"({
        "vendor": "intel", "integrated": true, "unified_memory": true, "uuid": null,
        "sub_group_sizes": [8, 16, 32], "limits": {"max_sub_groups": 64},
        "dtypes": {"fp64": "none", "fp16": "native", "bf16": "none", "int8": "native"}})"));
    expect_keys(device(snapshot, "opencl:1"), {{"name", "gfx1030"}, {"index_in_platform", 0}});
    expect_keys(device(snapshot, "opencl:2"), Json::parse(R"({
        "vendor": "amd", "name": "AMD Radeon RX 6800", "pci": "0000:c3:00.0", "api_version": "2.0",
        "integrated": false, "sub_group_sizes": [32], "clock_mhz": null,
        "platform_index": 2, "index_in_platform": 1})"));
    EXPECT_THAT(backend(snapshot, "opencl").at("problems"), IsEmpty());
}

TEST_F(OpenCl, TakesAnOlderNvidiaDriversAddressFromItsOwnQueries) {
    const Rig rig(platform("NVIDIA CUDA") +
                  h100_cl("version=OpenCL 1.2 CUDA\nextensions=cl_nv_device_attribute_query\n"
                          "pci=0002:81:06.0\ndouble_config=0x3f"));
    expect_keys(rig.show("opencl:0"), {{"pci", "0002:81:06.0"},
                                       {"uuid", nullptr},
                                       {"api_version", "1.2"},
                                       {"dtypes", {{"fp64", "native"}}}});
}

TEST_F(OpenCl, IntelsMatrixExtensionGivesTheMatrixLevel) {
    const Rig rig(platform("Intel") +
                  intel_cl("extensions=cl_khr_fp16 cl_intel_subgroup_matrix_multiply_accumulate") +
                  intel_cl("extensions=cl_intel_subgroup_matrix_multiply_accumulate_tf32"));
    const Json snapshot = rig.list();
    expect_keys(device(snapshot, "opencl:0").at("dtypes"), {{"fp16", "matrix"},
                                                            {"bf16", "matrix"},
                                                            {"int8", "matrix"},
                                                            {"int4", "matrix"},
                                                            {"tf32", "none"}});
    expect_keys(device(snapshot, "opencl:1").at("dtypes"), {{"tf32", "matrix"}, {"bf16", "none"}});
}

TEST_F(OpenCl, TheDotProductExtensionCountsOnlyWhereItIsAccelerated) {
    const Json snapshot = Rig(platform("rusticl") + intel_cl() + intel_cl("fast_dot_product=0") +
                              amd_cl("extensions=cl_khr_integer_dot_product"))
                              .list();
    EXPECT_EQ(device(snapshot, "opencl:0").at("dtypes").at("int8"), "native");
    EXPECT_EQ(device(snapshot, "opencl:1").at("dtypes").at("int8"), "slow");
    EXPECT_EQ(device(snapshot, "opencl:2").at("dtypes").at("int8"), "slow");
}

TEST_F(OpenCl, AnFpgaIsAnAcceleratorAndNoGpu) {
    const Rig rig(platform("FPGA SDK") +
                  "[opencl.device]\ntype=accelerator\nname=  pac_a10 \nvendor=Acme\n"
                  "vendor_id=0x7777\nversion=OpenCL 1.2\nmemory=0x200000000\n");
    expect_keys(rig.show("accelerator"), {{"id", "opencl:0"},
                                          {"type", "accelerator"},
                                          {"name", "pac_a10"},
                                          {"vendor", "acme"},
                                          {"total_memory", 8 * gib},
                                          {"integrated", nullptr}});
    EXPECT_THAT(rig.accel({"show", "accelerator"}).out, HasSubstr("pac_a10"));
    EXPECT_EQ(rig.accel({"show", "gpu"}).status, 1);
    EXPECT_EQ(rig.select().at("device"), "cpu:0");
    EXPECT_EQ(rig.select({"--type", "accelerator"}).at("device"), "opencl:0");
}

TEST_F(OpenCl, ABrokenPlatformHidesNoOther) {
    const Json snapshot =
        Rig(platform("Stale", "error=-6") + platform("AMD") + amd_cl("platform=1")).list();
    expect_keys(device(snapshot, "opencl:0"),
                {{"name", "AMD Radeon RX 6800"}, {"platform_index", 1}});
    EXPECT_EQ(backend(snapshot, "opencl").at("status"), "ok");
    EXPECT_THAT(finding(snapshot, "probe-incomplete").dump(),
                AllOf(HasSubstr("Stale"), HasSubstr("CL_OUT_OF_HOST_MEMORY")));
}

TEST_F(OpenCl, ADeviceThatIsUnreadableOrUnavailableKeepsItsOrdinalAndIsNotSelected) {
    const Rig rig(platform("Mixed") + amd_cl("error=-5") + amd_cl("available=0") + intel_cl());
    const Json snapshot = rig.list();
    EXPECT_THAT(device(snapshot, "opencl:0").at("error").dump(), HasSubstr("CL_OUT_OF_RESOURCES"));
    EXPECT_THAT(device(snapshot, "opencl:1").at("error").dump(), HasSubstr("not available"));
    EXPECT_EQ(rig.select().at("devices"), Json::array({"opencl:2"}));
}

TEST_F(OpenCl, AnAbsurdDeviceCountYieldsOnlyTheDevicesThatExist) {
    EXPECT_THAT(ids(Rig(platform("AMD", "count=0xffffffff") + amd_cl()).list(), "opencl"),
                ElementsAre("opencl:0"));
}

TEST_F(OpenCl, FreeMemoryIsAmdsFigure) {
    const Rig rig(platform("AMD") + amd_cl());
    EXPECT_EQ(rig.select({"--min-free-memory", "3GiB"}).at("device"), "opencl:0");
    EXPECT_EQ(rig.select({"--min-free-memory", "3073MiB"}).at("device"), "cpu:0");
}

TEST_F(Vulkan, ReportsEveryFigureOfADiscreteCard) {
    expect_keys(Rig(amd_vk()).show("vulkan:0"), Json::parse(R"json({
        "type": "gpu", "vendor": "amd", "name": "AMD Radeon RX 6800 (RADV NAVI21)",
        "driver": "radv Mesa 22.3.6", "api_version": "1.3.230", "compute_capability": null,
        "uuid": "00000000-c300-0000-0000-000000000000", "pci": "0000:c3:00.0",
        "integrated": false, "unified_memory": false, "total_memory": 17179869184,
        "compute_units": 60, "clock_mhz": null, "sub_group_sizes": [32, 64],
        "dtypes": {"fp64": "native", "fp32": "native", "fp16": "native", "bf16": "none"},
        "limits": {"local_memory": 65536, "max_allocation": 4294967292, "max_work_group_size": 1024,
                   "max_work_group_size_x": 1024, "max_work_group_size_y": 512,
                   "max_work_group_size_z": 64, "max_grid_size_x": 4294967295,
                   "max_grid_size_y": 65535, "max_grid_size_z": 32767}})json"));
}

TEST_F(Vulkan, ReadsEachTypeAndEachVendorsCoreCount) {
    const Json snapshot =
        Rig(intel_vk() + h100_vk("type=virtual") +
            "[vulkan.device]\ntype=integrated\nvendor_id=0x13b5\napi=1.1.0\nsub_group=16\n"
            "extensions=VK_ARM_shader_core_builtins\ncompute_units=10\nwarps=64\n"
            "[vulkan.device]\ntype=other\n")
            .list();
    expect_keys(device(snapshot, "vulkan:0"), {{"integrated", true},
                                               {"unified_memory", true},
                                               {"sub_group_sizes", {8, 16, 32}},
                                               {"compute_units", nullptr}});
    expect_keys(device(snapshot, "vulkan:1"), {{"type", "gpu"},
                                               {"integrated", nullptr},
                                               {"compute_units", 132},
                                               {"limits", {{"max_threads_per_sm", 2048}}}});
    expect_keys(device(snapshot, "vulkan:2"), {{"vendor", "arm"},
                                               {"compute_units", 10},
                                               {"pci", nullptr},
                                               {"sub_group_sizes", Json::array({16})}});
    expect_keys(device(snapshot, "vulkan:3"),
                {{"type", "accelerator"}, {"name", nullptr}, {"uuid", nullptr}});
}

TEST_F(Vulkan, ADeviceWithNoComputeQueueLeavesAGapInTheOrdinals) {
    EXPECT_THAT(ids(Rig(intel_vk("compute_queue=0") + amd_vk()).list(), "vulkan"),
                ElementsAre("vulkan:1"));
}

TEST_F(Vulkan, ADriverOfVersionOneIsAskedOnlyWhatThatHas) {
    Rig rig("[vulkan]\napi=1.0.0\n" + amd_vk("api=1.0.61\nextensions=\ndriver_version=0x4001"));
    rig.install_vulkan({{"api_version", "1.0.61"}});
    expect_keys(rig.show("vulkan:0"), Json::parse(R"({
        "api_version": "1.0.61", "driver": "version 0x4001", "total_memory": 17179869184,
        "uuid": null, "pci": null, "dtypes": {"fp64": "native", "fp16": "none"},
        "limits": {"local_memory": 65536, "max_sub_group_size": null, "max_allocation": null}})"));
}

TEST_F(Vulkan, ADriverOfVersionOneIsAskedThroughItsExtensions) {
    Rig rig("[vulkan]\napi=1.0.0\nextensions=VK_KHR_get_physical_device_properties2\n" +
            amd_vk("api=1.0.61\nextensions=VK_EXT_pci_bus_info VK_KHR_shader_float16_int8"));
    rig.install_vulkan({{"api_version", "1.0.61"}});
    expect_keys(rig.show("vulkan:0"), {{"pci", "0000:c3:00.0"}, {"dtypes", {{"fp16", "native"}}}});
}

TEST_F(Vulkan, APortabilityDriverIsSeen) {
    Rig rig(intel_vk());
    rig.install_vulkan({{"is_portability_driver", true}});
    EXPECT_THAT(ids(rig.list(), "vulkan"), ElementsAre("vulkan:0"));
}

TEST_F(Vulkan, CooperativeMatricesRaiseTheTypesThatTheyTake) {
    const std::string newest =
        "extensions=VK_KHR_cooperative_matrix VK_KHR_shader_bfloat16 VK_EXT_shader_float8\n";
    const Json snapshot =
        Rig(h100_vk(newest +
                    "features=matrix bf16_matrix fp8_matrix\nmatrices=fp16 bf16 e4m3 int8") +
            h100_vk("extensions=VK_NV_cooperative_matrix\nfeatures=matrix int8\nmatrices=fp16") +
            h100_vk(newest + "features=fp16 bf16_dot int8_dot\nmatrices=fp16") +
            h100_vk(newest + "features=matrix\nmatrices=bf16 e4m3") +
            h100_vk(newest + "type=cpu\nfeatures=matrix fp16\nmatrices=fp16"))
            .list();
    const auto levels = [&](const char *id) { return device(snapshot, id).at("dtypes"); };
    expect_keys(levels("vulkan:0"), {{"fp16", "matrix"},
                                     {"bf16", "matrix"},
                                     {"fp8", "matrix"},
                                     {"int8", "matrix"},
                                     {"fp32", "native"}});
    expect_keys(levels("vulkan:1"), {{"fp16", "matrix"}, {"bf16", "none"}, {"int8", "slow"}});
    expect_keys(levels("vulkan:2"),
                {{"fp16", "native"}, {"bf16", "native"}, {"fp8", "none"}, {"int8", "native"}});
    expect_keys(levels("vulkan:3"), {{"bf16", "none"}, {"fp8", "none"}, {"int8", "none"}});
    expect_keys(levels("vulkan:4"), {{"fp16", "native"}});
}

// llama.cpp#11074, and #26697 for the dot product that tells the generations apart.
TEST_F(Vulkan, AmdsMatricesCountOnlyFromRdna3) {
    const std::string amdvlk =
        "driver=AMD open-source driver\nextensions=VK_KHR_cooperative_matrix\n"
        "matrices=fp16 int8\nfeatures=matrix fp16 int8 int8_dot";
    const Json snapshot = Rig(amd_vk(amdvlk) + amd_vk(amdvlk + " mixed_dot")).list();
    expect_keys(device(snapshot, "vulkan:0").at("dtypes"),
                {{"fp16", "native"}, {"int8", "native"}});
    expect_keys(device(snapshot, "vulkan:1").at("dtypes"),
                {{"fp16", "matrix"}, {"int8", "matrix"}});
}

// RADV calls two thirds of an APU's memory local: memtest_vulkan#66.
TEST_F(Vulkan, AnIntegratedGpuHasAllItsHeaps) {
    const Rig rig(amd_vk("type=integrated\nmemory=" + std::to_string(70 * gib) + "\nhost_memory=" +
                         std::to_string(35 * gib) + "\nbudget=" + std::to_string(60 * gib)));
    expect_keys(rig.show("vulkan:0"), {{"total_memory", 105 * gib}, {"free_memory", 94 * gib}});
}

TEST_F(Vulkan, FreeMemoryIsTheBudgetLessTheUsageAndUnknownWithoutOne) {
    const Rig rig(amd_vk() + h100_vk());
    EXPECT_EQ(rig.select({"--min-free-memory", "3GiB"}).at("devices"), Json::array({"vulkan:0"}));
    const Json refusal = rig.select({"--min-free-memory", "3073MiB"});
    EXPECT_EQ(refusal.at("device"), "cpu:0");
    EXPECT_THAT(candidate(refusal, "vulkan:1").dump(), HasSubstr("unknown"));
}

TEST_F(Vulkan, ADeviceThatCannotBeReadHidesNoOther) {
    const Rig rig(amd_vk("error=-1") + intel_vk());
    EXPECT_THAT(rig.show("vulkan:0").at("error").dump(), HasSubstr("VK_ERROR_OUT_OF_HOST_MEMORY"));
    EXPECT_EQ(rig.select().at("devices"), Json::array({"vulkan:1"}));
}

TEST_F(Vulkan, AFailureToStartIsReportedWithItsResult) {
    const Json snapshot = Rig("[vulkan]\ncreate_error=-1\n" + amd_vk()).list();
    expect_keys(
        backend(snapshot, "vulkan"),
        {{"status", "failed"}, {"init_result", -1}, {"detail", "VK_ERROR_OUT_OF_HOST_MEMORY"}});
    expect_keys(finding(snapshot, "backend-failed"), {{"severity", "warning"}});
}

TEST_F(Vulkan, ADriverThatFindsNoGpuHasNotFailed) {
    const Rig rig("");
    EXPECT_EQ(backend(rig.list(), "vulkan").at("status"), "ok");
    EXPECT_EQ(rig.calls("vkDestroyInstance"), 1);
}

TEST_F(AcrossApis, ALoaderWithNoDriverIsMissingAndOnlyInformation) {
    const Json snapshot = Machine(h100_cuda()).json({"list"});
    EXPECT_EQ(backend(snapshot, "opencl").at("status"), "missing");
    EXPECT_EQ(backend(snapshot, "vulkan").at("status"), "missing");
    expect_keys(finding(snapshot, "backend-missing"), {{"severity", "info"}});
}

TEST_F(AcrossApis, AProbeMakesNoContextNorLogicalDeviceAndDestroysItsInstance) {
    const Rig rig(laptop_with_two_gpus());
    EXPECT_EQ(rig.select({"--in-process", "--min-free-memory", "1GiB"}).at("device"), "opencl:1");
    EXPECT_EQ(rig.calls("clCreateContext"), 0);
    EXPECT_EQ(rig.calls("vkCreateDevice"), 0);
    EXPECT_EQ(rig.calls("vkCreateInstance"), 1);
    EXPECT_EQ(rig.calls("vkDestroyInstance"), 1);
}

TEST_F(AcrossApis, Fp64SkipsTheIntelGpuForTheAmdOne) {
    const Json selection = Rig(laptop_with_two_gpus()).select({"--dtype", "fp64"});
    EXPECT_EQ(selection.at("devices"), Json::array({"opencl:1"}));
    expect_keys(candidate(selection, "opencl:0"), {{"code", "dtype-unsupported"}});
}

TEST_F(AcrossApis, Fp64FallsBackToTheCpuWhenTheIntelGpuIsAlone) {
    const Rig rig(platform("Intel") + intel_cl() + intel_vk());
    EXPECT_EQ(rig.select().at("device"), "opencl:0");
    const Json selection = rig.select({"--dtype", "fp64"});
    EXPECT_EQ(selection.at("device"), "cpu:0");
    expect_keys(candidate(selection, "cpu:0"), {{"code", "fallback"}});
}

TEST_F(AcrossApis, ADiscreteGpuOutranksAnIntegratedOneWithMoreMemory) {
    const Rig rig(laptop_with_two_gpus());
    EXPECT_EQ(rig.select().at("devices"), Json::array({"opencl:1", "opencl:0"}));
    EXPECT_EQ(rig.select({"--backend", "vulkan"}).at("devices"),
              Json::array({"vulkan:1", "vulkan:0"}));
}

TEST_F(AcrossApis, WithPeaksUnknownSelectionRanksByMemoryAndSaysSo) {
    const Json selection = Rig(amd_vk() + h100_vk()).select();
    EXPECT_EQ(selection.at("device"), "vulkan:1");
    EXPECT_THAT(candidate(selection, "vulkan:1").dump(),
                AllOf(HasSubstr("memory"), HasSubstr("unknown")));
}

TEST_F(AcrossApis, ACardSeenByAllThreeIsCountedOnce) {
    const Rig rig(h100_everywhere());
    const Json snapshot = rig.list();
    EXPECT_EQ(device(snapshot, "cuda:0").at("same_as"), nullptr);
    EXPECT_EQ(device(snapshot, "opencl:0").at("same_as"), "cuda:0");
    EXPECT_EQ(device(snapshot, "vulkan:0").at("same_as"), "cuda:0");
    EXPECT_EQ(rig.accel({"show", "gpu:1"}).status, 1);
    EXPECT_EQ(rig.select({"--count", "all"}).at("devices"), Json::array({"cuda:0"}));
    EXPECT_THAT(
        lines_with(rig.accel({"list"}).out, "H100"),
        ElementsAre(AllOf(HasSubstr("cuda:0"), HasSubstr("opencl:0"), HasSubstr("vulkan:0"))));
}

TEST_F(AcrossApis, TwoIdenticalCardsStayTwoWhateverOrderEachApiHas) {
    // Some drivers make the UUID from the model, so these two share it.
    const Rig rig(platform("AMD") + amd_cl() + amd_cl("pci=0000:03:00.0") +
                  amd_vk("pci=0000:03:00.0") + amd_vk());
    const Json snapshot = rig.list();
    EXPECT_EQ(device(snapshot, "opencl:1").at("same_as"), nullptr);
    EXPECT_EQ(device(snapshot, "vulkan:0").at("same_as"), "opencl:1");
    EXPECT_EQ(device(snapshot, "vulkan:1").at("same_as"), "opencl:0");
    EXPECT_EQ(rig.show("gpu:1").at("id"), "opencl:1");
    EXPECT_EQ(rig.accel({"show", "gpu:2"}).status, 1);
}

TEST_F(AcrossApis, TwoDriversOfOneApiForOneCardAreOneGpu) {
    const Rig rig(amd_vk() + amd_vk("driver=AMD open-source driver\nuuid=1111"));
    EXPECT_EQ(rig.show("vulkan:1").at("same_as"), "vulkan:0");
}

// Vulkan-Loader#493.
TEST_F(AcrossApis, ADriverThatIsInstalledTwiceStillGivesOneCard) {
    Rig rig(h100_everywhere() + platform("NVIDIA CUDA") + h100_cl("platform=1"));
    std::string &manifests = rig.variables["VK_DRIVER_FILES"];
    // A copy, so that the test holds for a loader that opens each library once.
    const std::string copy =
        rig.scratch.write("copy.so", read_file(built("khronos/libsim-vulkan.so")));
    Json second = Json::parse(read_file(manifests));
    second["ICD"]["library_path"] = copy;
    manifests += ':' + rig.scratch.write("second.json", second.dump());
    rig.variables["VK_ICD_FILENAMES"] = manifests;

    const Json snapshot = rig.list();
    for (const std::string api : {"opencl", "vulkan"}) {
        ASSERT_EQ(ids(snapshot, api).size(), 2U) << api;
        EXPECT_EQ(device(snapshot, api + ":1").at("same_as"), "cuda:0");
        EXPECT_EQ(rig.accel({"select", "--backends", api, "--count", "2"}).status, 1);
        EXPECT_EQ(rig.select({"--backend", api}).at("devices"), Json::array({api + ":0"}));
    }
}

TEST_F(AcrossApis, ARepeatedListingNeedsNoAddressUnlessItCouldBeASecondCard) {
    const std::string unaddressed = "extensions=\nuuid=1234";
    EXPECT_EQ(Rig(intel_vk(unaddressed) + intel_vk(unaddressed)).select().at("devices").size(), 1U);
    EXPECT_EQ(Rig(amd_vk(unaddressed) + amd_vk(unaddressed)).select().at("devices").size(), 2U);
}

TEST_F(AcrossApis, WhatOneDriverListsApartAtOneAddressStaysApart) {
    // AMD's query lacks the domain, which is all that tells four MI300As apart: ROCm/clr#106.
    const Rig twice(platform("AMD") + amd_cl("pci=0000:02:00.0") + amd_cl("pci=0001:02:00.0") +
                    platform("AMD") + amd_cl("platform=1\npci=0000:02:00.0") +
                    amd_cl("platform=1\npci=0001:02:00.0"));
    EXPECT_EQ(twice.select().at("devices"), Json::array({"opencl:0", "opencl:1"}));
    EXPECT_EQ(Rig(h100_vk("uuid=aaaa") + h100_vk("uuid=bbbb")).select().at("devices").size(), 2U);
}

TEST_F(AcrossApis, VulkansWordOnWhatIsIntegratedCountsForMoreThanOpenCls) {
    const std::string apu = "pci=0000:c4:00.0\nmemory=0x800000000\n";
    const std::string card = "pci=0000:03:00.0\nmemory=0x200000000\n";
    const Rig rig(platform("AMD") + amd_cl(apu + "board=AMD Radeon 780M") +
                  amd_cl(card + "board=AMD Radeon RX 7600") + amd_vk(apu + "type=integrated") +
                  amd_vk(card));
    EXPECT_EQ(rig.select().at("devices"), Json::array({"opencl:1", "opencl:0"}));
    expect_keys(rig.show("opencl:0"), {{"integrated", true}, {"unified_memory", true}});
    EXPECT_EQ(
        Rig(platform("AMD") + amd_cl("unified=1") + amd_vk()).show("opencl:0").at("integrated"),
        false);
}

TEST_F(AcrossApis, ASoftwareRendererIsACpuAndRanksBelowTheHost) {
    const Rig rig(
        "[vulkan.device]\ntype=cpu\nname=Some Rasteriser\nmemory=0x100000000000\n"
        "[vulkan.device]\ntype=discrete\nname=llvmpipe (LLVM 15.0.6, 256 bits)\n");
    EXPECT_EQ(rig.accel({"show", "gpu"}).status, 1);
    EXPECT_EQ(rig.select().at("device"), "cpu:0");
    EXPECT_EQ(rig.select({"--type", "cpu", "--prefer", "capacity"}).at("devices"),
              Json::array({"cpu:0", "vulkan:0", "vulkan:1"}));
}

TEST_F(AcrossApis, ACudaRequirementPassesCudaDevicesOnly) {
    const Rig rig(h100_everywhere() + amd_vk());
    const Json selection = rig.select({"--min-cc", "5.0"});
    EXPECT_EQ(selection.at("devices"), Json::array({"cuda:0"}));
    expect_keys(candidate(selection, "vulkan:1"), {{"code", "wrong-backend"}});
    EXPECT_EQ(rig.select({"--backend", "opencl", "--arch", "9.0"}).at("device"), nullptr);
}

TEST_F(AcrossApis, ACrashInVulkanSparesTheOtherApisDevices) {
    const Rig rig(h100_everywhere() + "[vulkan]\non_create=crash\n");
    const Json snapshot = rig.list();
    EXPECT_EQ(backend(snapshot, "vulkan").at("status"), "crashed");
    expect_keys(device(snapshot, "cuda:0"), {{"usable", true}});
    expect_keys(device(snapshot, "opencl:0"), {{"same_as", "cuda:0"}});
    EXPECT_THAT(finding(snapshot, "probe-crashed").dump(), HasSubstr("vulkan"));
    EXPECT_EQ(rig.accel({"list"}).status, 0);
}

TEST_F(AcrossApis, ACrashInOpenClSparesVulkansDevices) {
    const Json snapshot = Rig(platform("AMD") + amd_cl("on_query=crash") + amd_vk()).list();
    EXPECT_EQ(backend(snapshot, "opencl").at("status"), "crashed");
    EXPECT_THAT(ids(snapshot, "vulkan"), ElementsAre("vulkan:0"));
}

TEST_F(AcrossApis, AskingForCudaAndTheCpuLoadsNeitherLoader) {
    Rig rig(h100_everywhere());
    EXPECT_EQ(rig.accel({"select"}).out, "cuda:0\n");
    EXPECT_EQ(rig.calls("opencl started") + rig.calls("vkCreateInstance"), 0);
    if (on_windows) return;  // whose loader does not tell what it loads
    rig.variables["LD_DEBUG"] = "files";
    EXPECT_THAT(rig.accel({"select", "--in-process"}).err,
                AllOf(Not(HasSubstr("libOpenCL")), Not(HasSubstr("libvulkan"))));
    EXPECT_THAT(rig.accel({"select", "--in-process", "--backends", "all"}).err,
                AllOf(HasSubstr("libOpenCL"), HasSubstr("libvulkan")));
}

TEST_F(AcrossApis, ASnapshotReplaysEveryDeviceWithNoDriver) {
    Rig rig(laptop_with_two_gpus() + platform("Stale", "error=-5"));
    const Json live = rig.list();
    const std::string saved = rig.scratch.write("saved.json", live.dump());
    const Json replayed = Machine("").json({"list", "--from", saved});
    ASSERT_THAT(ids(replayed, "vulkan"), ElementsAre("vulkan:0", "vulkan:1"));
    for (const char *key : {"backends", "devices", "findings"})
        EXPECT_EQ(replayed.at(key), live.at(key));
}

TEST_F(AcrossApis, DoctorNamesThePackageForAGpuThatNoApiReaches) {
    Rig rig(intel_vk());
    Json snapshot = rig.list();
    snapshot["os"] = "linux";
    snapshot["diagnosis"] = Json::parse(R"({"pci_gpus": [
        {"address": "0000:00:02.0", "vendor_id": 32902, "device_id": 39497},
        {"address": "0000:c3:00.0", "vendor_id": 4098, "device_id": 29631}]})");
    const std::string saved = rig.scratch.write("saved.json", snapshot.dump());
    EXPECT_THAT(finding(rig.json({"doctor", "--from", saved}), "hip-no-device").dump(),
                HasSubstr("0000:c3:00.0"));
    EXPECT_THAT(finding(rig.json({"doctor", "--from", saved, "--backends", "opencl,vulkan"}),
                        "gpu-not-reached")
                    .dump(),
                AllOf(HasSubstr("0000:c3:00.0"), HasSubstr("mesa-vulkan-drivers"),
                      HasSubstr("rocm-opencl-icd")));
}

TEST_F(AcrossApis, AChangedManifestDriverOrVariableGivesAFreshProbe) {
    Rig rig(laptop_with_two_gpus());
    const auto probes_so_far = [&] {
        EXPECT_EQ(rig.accel({"select", "--backends", "opencl,vulkan", "--max-age", "600"}).out,
                  "opencl:1\n");
        return rig.calls("vkCreateInstance");
    };
    EXPECT_EQ(probes_so_far(), 1);
    EXPECT_EQ(probes_so_far(), 1);

    const std::string driver = read_file(built("khronos/libsim-vulkan.so"));
    rig.install_vulkan({{"library_path", rig.scratch.write("driver.so", driver)}});
    EXPECT_EQ(probes_so_far(), 2);
    rig.scratch.write("driver.so", driver + "upgraded");
    EXPECT_EQ(probes_so_far(), 3);
    rig.scratch.write("opencl/new.icd", rig.scratch.path("absent.so"));
    EXPECT_EQ(probes_so_far(), 4);
    rig.variables["XDG_DATA_HOME"] = rig.scratch.path("data");
    rig.scratch.write("data/vulkan/implicit_layer.d/notes.txt", "");
    EXPECT_EQ(probes_so_far(), 5);
    rig.variables["ROCR_VISIBLE_DEVICES"] = "0";
    EXPECT_EQ(probes_so_far(), 6);
    EXPECT_EQ(probes_so_far(), 6);
}

TEST(Policy, NamesNeitherOpenClNorVulkan) {
    for (const auto &entry : std::filesystem::directory_iterator(source("src/policy"))) {
        std::string code = read_file(entry.path().string());
        for (char &c : code) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
        EXPECT_EQ(code.find("opencl"), std::string::npos) << entry.path();
        EXPECT_EQ(code.find("vulkan"), std::string::npos) << entry.path();
    }
}

}  // namespace
}  // namespace test::khronos_simulated_drivers
