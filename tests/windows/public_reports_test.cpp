// Ways in which other programs' detection has failed on Windows. Each test names its reports.
#include <filesystem>

#include "khronos/loaders.hpp"
#include "windows/pc.hpp"

namespace test::windows_public_reports {
namespace {

using libaccel::Property;

std::string vulkan_gpu(const std::string &lines) { return "[vulkan.device]\n" + lines + '\n'; }

const std::string geforce_in_vulkan =
    "name=NVIDIA GeForce RTX 4090\nvendor_id=0x10de\ndevice_id=0x2684\ndriver=NVIDIA\n"
    "extensions=VK_EXT_pci_bus_info\npci=0000:01:00.0\nuuid=00000001-0000-0000-0000-000000000001\n";
const std::string geforce_in_dozen =
    "name=Microsoft Direct3D12 (NVIDIA GeForce RTX 4090)\nvendor_id=0x10de\ndevice_id=0x2684\n"
    "driver=Dozen\ndriver_info=Mesa 24.0\nuuid=dddddddd-0000-0000-0000-000000000000\n";

std::string every_gpu(const Machine &machine, const char *backend = nullptr) {
    std::vector<std::string> words{"select", "--backends", "all", "--count", "all"};
    if (backend != nullptr) words.insert(words.end(), {"--backend", backend});
    return machine.accel(words).out;
}

// ollama/ollama#4008 and #4117: PhysX had put an old cudart on PATH.
TEST(PublicReport, NothingIsLoadedFromPathTheWorkingDirectoryOrBesideTheProgram) {
    Pc pc(cuda_gpu(rtx4090));
    pc.install_only({});
    for (const std::string folder : {"physx/", "work/", "app/"}) {
        for (const char *name : {"nvcuda.dll", "nvml.dll", "cudart64_13.dll", "amdhip64_7.dll"})
            pc.copy(name, folder + name);
        for (const char *name : {"OpenCL.dll", "vulkan-1.dll"})
            pc.copy(std::string("../khronos/") + name, folder + name);
    }
    for (const std::string name : {"accel.exe", "accel.dll", "accel-probe.exe"})
        pc.copy("../../" + name, "app/" + name);
    pc.variables["PATH"] = as_absolute(pc.scratch.path("physx"));
    const std::filesystem::path before = std::filesystem::current_path();
    std::filesystem::current_path(pc.scratch.path("work"));
    for (const char *how : {"--timeout=30", "--in-process"}) {
        const Json snapshot = Json::parse(
            run({pc.scratch.path("app/accel"), "doctor", "--json", how}, pc.variables).out);
        for (const char *api : {"cuda", "hip", "opencl", "vulkan"})
            EXPECT_EQ(backend(snapshot, api)["status"], "missing") << api << how;
        EXPECT_EQ(backend(snapshot, "cuda")["runtime_path"], nullptr);
    }
    std::filesystem::current_path(before);
    EXPECT_EQ(read_file(pc.scratch.path("log")), "");
}

// ollama/ollama#6236
TEST(PublicReport, TheDriverComesFromSystem32AndACardWithoutItIsToldSo) {
    Pc pc(nvidia_card() + cuda_gpu(rtx4090));
    EXPECT_THAT(backend(pc.doctor(), "cuda")["library"].get<std::string>(),
                testing::StrCaseEq(R"(C:\Windows\System32\nvcuda.dll)"));
    pc.install_only({});
    const Json missing = finding(pc.doctor(), "cuda-driver-missing");
    EXPECT_EQ(missing["severity"], "error");
    EXPECT_THAT(missing["message"], AllOf(HasSubstr("nvcuda.dll"), HasSubstr("560.94")));
    EXPECT_THAT(missing["remedy"], HasSubstr("reinstall NVIDIA's current driver"));
}

// gpuopenanalytics/pynvml#31
TEST(PublicReport, NvmlIsSoughtInSystem32AndThenInNvsmi) {
    Pc pc(cuda_gpu(rtx4090, "free_memory=5000000000"));
    pc.variables["ProgramW6432"] = as_absolute(pc.scratch.path("programs"));
    const std::string old_place = "programs/NVIDIA Corporation/NVSMI/nvml.dll";
    pc.scratch.write(old_place, "left from another driver");
    EXPECT_EQ(pc.json({"show"})["free_memory"], 5000000000);
    pc.install_only({"nvcuda.dll"});
    EXPECT_EQ(pc.json({"show"})["free_memory"], nullptr);
    pc.copy("nvml.dll", old_place);
    EXPECT_EQ(pc.json({"show"})["free_memory"], 5000000000);
}

// nomic-ai/gpt4all#2389
TEST(PublicReport, ADriverIsLoadedWithDialogsOff) {
    const Pc pc(cuda_gpu(rtx4090));
    EXPECT_EQ(pc.accel({"select", "--in-process"}).out, "cuda:0\n");
    EXPECT_EQ(pc.calls("a crash shows no dialog"), 0) << "the host's own setting must stay";
    EXPECT_EQ(pc.accel({"select"}).out, "cuda:0\n");
    EXPECT_EQ(pc.calls("loaded with dialogs off"), 2);
    EXPECT_EQ(pc.calls("a crash shows no dialog"), 1);
}

// nomic-ai/gpt4all#2521
TEST(PublicReport, Error126IsSilenceWithNoDriverAndAFaultWithOne) {
    Pc pc("[pci.device]\npci=0000:00:1f.0\nvendor_id=0x8086\nclass=0x0601\n");
    pc.install_only({});
    const Outcome absent = pc.accel({"list"});
    EXPECT_THAT(absent.out + absent.err,
                AllOf(Not(HasSubstr("126")), Not(HasSubstr("error")), Not(HasSubstr("warning"))));
    EXPECT_EQ(finding(pc.doctor(), "cuda-driver-missing")["severity"], "info");

    std::string driver = read_file(built("sim/nvcuda.dll"));
    pc.scratch.write("system/nvcuda.dll", driver.replace(driver.rfind("msvcrt.dll"), 6, "absent"));
    EXPECT_THAT(finding(pc.doctor(), "cuda-driver-unloadable")["message"],
                HasSubstr("nvcuda.dll: a DLL that it needs is missing (error 126)"));
    pc.scratch.write("system/nvcuda.dll", std::string(4096, 'x'));
    EXPECT_THAT(finding(pc.doctor(), "cuda-driver-unloadable")["message"],
                HasSubstr("is not a 64-bit DLL (error 193)"));
}

// ollama/ollama#3367 and nomic-ai/gpt4all#2388
TEST(PublicReport, PathsArgumentsAndVariablesTakeAnyLetters) {
    Pc pc(cuda_gpu(rtx4090));
    const std::string folder = "用户 Ünï 🙂/";
    pc.install_only({});
    pc.variables["ACCEL_CUDA_LIBRARY"] = pc.copy("nvcuda.dll", folder + "驱动.dll");
    pc.variables["XDG_CACHE_HOME"] = pc.scratch.path(folder + "кэш");
    const Json snapshot = pc.json({"list", "--backends", "cuda", "--max-age", "60"});
    EXPECT_EQ(backend(snapshot, "cuda")["library"], pc.variables["ACCEL_CUDA_LIBRARY"]);
    EXPECT_TRUE(run({"test", "-d", pc.scratch.path(folder + "кэш/libaccel")}).status == 0);
    const std::string saved = as_absolute(pc.scratch.write(folder + "快照.json", snapshot.dump()));
    EXPECT_EQ(Machine("").accel({"select", "--from", saved}).out, "cuda:0\n");
}

// chelsea0x3b/cudarc#451
TEST(PublicReport, TheRuntimeOfCuda13IsInBinX64) {
    for (const std::string file :
         {"bin/x64/cudart64_13.dll", "bin/cudart64_12.dll", "bin/cudart64_110.dll"}) {
        Pc pc(cuda_gpu(rtx4090));
        pc.install_only({"nvcuda.dll"});
        pc.variables["CUDA_PATH"] = as_absolute(pc.scratch.path("CUDA/v13.0"));
        const std::string runtime = pc.copy("cudart64_13.dll", "CUDA/v13.0/" + file);
        EXPECT_EQ(backend(pc.doctor(), "cuda")["runtime_path"], runtime);
    }
}

// oshi/oshi#2521 and AlexsJones/llmfit#830. A long has 32 bits here.
TEST(PublicReport, MemoryAboveFourGibibytesIsReadWhole) {
    const Json snapshot =
        Pc(cuda_gpu(rtx3090, "free_memory=20000000000") +
           "[hip.device]\ngfx_target=gfx1100\ntotal_memory=25753026560\npci_bus=3\n" +
           vulkan_gpu("name=Arc\nvendor_id=0x8086\nmemory=34359738368") +
           "[opencl.platform]\nname=P\n[opencl.device]\nname=Arc\nmemory=34359738368\n")
            .json({"list"});
    EXPECT_EQ(device(snapshot, "cuda:0")["total_memory"], 25414860800);
    EXPECT_EQ(device(snapshot, "cuda:0")["free_memory"], 20000000000);
    EXPECT_EQ(device(snapshot, "hip:0")["total_memory"], 25753026560);
    EXPECT_EQ(device(snapshot, "vulkan:0")["total_memory"], 34359738368);
    EXPECT_EQ(device(snapshot, "opencl:0")["total_memory"], 34359738368);
}

// Sergio0694/ComputeSharp#688
TEST(PublicReport, ACardThatRemoteDesktopGivesTwoLuidsIsOneCard) {
    const Pc pc(cuda_gpu(rtx4090, "luid=0xd1e7") + vulkan_gpu(geforce_in_vulkan + "luid=0x9c402") +
                vulkan_gpu(geforce_in_vulkan + "luid=0xd1e7") +
                vulkan_gpu(geforce_in_dozen + "luid=0x9c402") +
                vulkan_gpu(geforce_in_dozen + "luid=0x77"));
    EXPECT_EQ(every_gpu(pc), "cuda:0\n");
    EXPECT_EQ(every_gpu(pc, "vulkan"), "vulkan:0\n");
}

// ggml-org/llama.cpp#9516 and #16689, where Dozen's handle came first.
TEST(PublicReport, DozenRepeatsACardAndTheVendorsDriverIsPreferred) {
    const std::string radeon =
        "name=AMD Radeon(TM) Graphics\nvendor_id=0x1002\ntype=integrated\nluid=7\n";
    const Pc pc(vulkan_gpu(radeon + "driver=Dozen") +
                vulkan_gpu(radeon + "driver=AMD proprietary driver") +
                vulkan_gpu(geforce_in_vulkan + "luid=9") + vulkan_gpu(geforce_in_dozen + "luid=9"));
    const Json snapshot = pc.json({"list"});
    EXPECT_EQ(device(snapshot, "vulkan:0")["same_as"], "vulkan:1");
    EXPECT_EQ(device(snapshot, "vulkan:3")["same_as"], "vulkan:2");
    EXPECT_EQ(every_gpu(pc), "vulkan:2,vulkan:1\n");
}

// gfx-rs/wgpu#3485. Here it has neither the flag nor the name.
TEST(PublicReport, TheBasicRenderDriverIsNoGpu) {
    const Pc pc(
        vulkan_gpu("name=Adapter\ntype=integrated\nvendor_id=0x1414\ndevice_id=0x8c") +
        "[opencl.platform]\nname=OpenCLOn12\n[opencl.device]\nname=Adapter\nvendor_id=0x1414\n");
    const Json snapshot = pc.json({"list"});
    EXPECT_EQ(device(snapshot, "vulkan:0")["type"], "cpu");
    EXPECT_EQ(device(snapshot, "opencl:0")["type"], "cpu");
    EXPECT_EQ(every_gpu(pc), "cpu:0\n");
}

// Warzone2100/warzone2100#4432
TEST(PublicReport, TheLayerForSwitchableGraphicsIsNamedWithItsSwitch) {
    const std::string name = "DISABLE_LAYER_AMD_SWITCHABLE_GRAPHICS_1";
    Pc pc("[vulkan]\nlayers=VK_LAYER_NV_optimus VK_LAYER_AMD_switchable_graphics\n" +
          vulkan_gpu(geforce_in_vulkan));
    EXPECT_THAT(finding(pc.json({"list"}), "backend-failed")["remedy"], HasSubstr(name + "=1"));
    pc.variables[name] = "1";
    EXPECT_EQ(finding(pc.json({"list"}), "backend-failed"), nullptr);
    EXPECT_EQ(every_gpu(pc), "vulkan:0\n");
}

// ggml-org/llama.cpp#18109
TEST(PublicReport, AnOverlayThatCrashesCostsOnlyVulkanAndIsNamed) {
    const std::string overlay = as_absolute(built("windows/overlay.dll"));
    const Json snapshot =
        Pc(cuda_gpu(rtx4090) + "[vulkan]\noverlay=" + overlay + '\n').json({"list"});
    EXPECT_EQ(device(snapshot, "cuda:0")["usable"], true);
    const Json crash = finding(snapshot, "probe-crashed");
    EXPECT_THAT(crash["message"], HasSubstr("exception 0xC0000005 in " + overlay));
    EXPECT_THAT(crash["remedy"], HasSubstr("VK_LOADER_LAYERS_DISABLE"));
}

// seerge/g-helper#4581
TEST(PublicReport, ACardThatEcoModeRemovedComesBackWithCode43) {
    const std::string chipset = "[pci.device]\npci=0000:00:1f.0\nvendor_id=0x8086\nclass=0x0601\n";
    const Json gone = finding(Pc(chipset + nvidia_card("absent=1")).doctor(), "cuda-no-device");
    EXPECT_THAT(gone["message"], HasSubstr("The PCI bus has no NVIDIA GPU"));
    EXPECT_THAT(gone["remedy"], HasSubstr("power-saving mode"));
    const Json back = finding(Pc(chipset + nvidia_card("problem=43")).doctor(), "cuda-no-device");
    EXPECT_THAT(back["message"], HasSubstr("code 43 for the GPU at 0000:01:00.0"));
    EXPECT_THAT(back["remedy"], HasSubstr("restart Windows"));
}

// NVIDIA/cuda-python#206
TEST(PublicReport, MemoryPoolsAreNotAssumedUnderTcc) {
    const Pc pc(cuda_gpu(a100, "tcc=1\nattribute_115=0\nluid=5") +
                cuda_gpu(t4, "luid=0x100000002"));
    const Json snapshot = pc.json({"list"});
    expect_keys(device(snapshot, "cuda:0"), {{"driver_model", "tcc"}, {"luid", nullptr}});
    expect_keys(device(snapshot, "cuda:1"), {{"driver_model", "wddm"}, {"luid", 0x100000002}});
    EXPECT_EQ(pc.accel({"select", "--feature", "memory-pools"}).out, "cuda:1\n");
}

// ollama/ollama#6984 and giampaolo/psutil#771: two sockets of 24 cores, in two groups of 48
// threads.
TEST(PublicReport, EveryProcessorGroupIsCounted) {
    libaccel::os::ProcessorRecords records;
    std::vector<GROUP_AFFINITY> groups;
    for (WORD group = 0; group < 2; group++) {
        groups.push_back({(KAFFINITY{1} << 48U) - 1, group, {}});
        for (unsigned core = 0; core < 24; core++)
            add_core(records, {KAFFINITY{3} << 2 * core, group, {}});
    }
    libaccel::DeviceReport cpu;
    libaccel::os::decode_processors(records, cpu);
    EXPECT_EQ(cpu.cores, 48U);
    EXPECT_EQ(cpu.properties[Property::machine_compute_units], 96U);
    // A new process has its one group's mask, or none once it has threads in both.
    for (const KAFFINITY mask : {groups[1].Mask, KAFFINITY{0}})
        EXPECT_EQ(libaccel::os::allowed_processors({groups, 1, mask, mask}).size(), 2U);
}

}  // namespace
}  // namespace test::windows_public_reports
