// What libaccel reads of Windows itself, and how it behaves there.
#include <filesystem>

#include "khronos/loaders.hpp"
#include "os/user_files.hpp"
#include "windows/pc.hpp"

namespace test::windows_machine {
namespace {

namespace os = libaccel::os;
using libaccel::Property;

constexpr std::uint64_t gib = std::uint64_t{1} << 30U;

TEST(DeviceTree, GivesEachGpusAddressDriverAndCode) {
    const Json diagnosis =
        Pc(nvidia_card("pci=0001:c1:1f.3") +
           "[pci.device]\npci=0000:03:00.0\nvendor_id=0x1002\ndevice_id=0x744c\nproblem=28\n"
           "[pci.device]\npci=0000:00:0b.0\nvendor_id=0x8086\nclass=0x1200\n"
           "[pci.device]\npci=0000:01:00.1\nvendor_id=0x10de\nclass=0x0403\n")
            .doctor()["diagnosis"];
    ASSERT_EQ(diagnosis["pci_gpus"].size(), 2U);
    expect_keys(diagnosis["pci_gpus"][0], {{"address", "0000:03:00.0"},
                                           {"device_id", 0x744c},
                                           {"kernel_driver", nullptr},
                                           {"problem_code", 28}});
    expect_keys(diagnosis["pci_gpus"][1], {{"address", "0001:c1:1f.3"},
                                           {"kernel_driver", "nvlddmkm"},
                                           {"driver_version", "32.0.15.6094"},
                                           {"problem_code", 0}});
}

TEST(DeviceTree, OfWineShowsNoBusSoNothingIsClaimed) {
    Machine machine("");
    machine.variables.erase("LD_LIBRARY_PATH");
    const Json snapshot = machine.json({"list"});
    EXPECT_EQ(snapshot["diagnosis"]["pci_gpus"], nullptr);
    EXPECT_EQ(snapshot["diagnosis"]["device_nodes"], Json::array());
    EXPECT_EQ(snapshot["os"], "windows");
}

// The pairs are from NVIDIA's download pages and from public dumps of dxdiag.
TEST(DeviceTree, NvidiasVersionIsSpeltAsNvidiaDoes) {
    const Variables spellings{{"32.0.15.6094", "560.94"},  {"32.0.15.9672", "596.72"},
                              {"31.0.15.3640", "536.40"},  {"27.21.14.5671", "456.71"},
                              {"26.21.14.4108", "441.08"}, {"10.18.13.5362", "353.62"}};
    for (const auto &[windows, nvidia] : spellings) {
        const Pc pc(nvidia_card("driver_version=" + windows) + cuda_gpu(rtx4090));
        EXPECT_THAT(pc.accel({"doctor", "--backends", "cuda", "--python", "none"}).out,
                    HasSubstr("release " + nvidia + ','));
    }
    const Pc basic(nvidia_card("service=BasicDisplay\ndriver_version=10.0.19041.3636"));
    EXPECT_EQ(basic.doctor()["diagnosis"]["kernel_module_version"], nullptr);
}

TEST(DeviceTree, GivesTheLinksAndTheNode) {
    const auto port = [](const char *address, int parent, const std::string &more = "") {
        return std::string(
                   "[pci.device]\nvendor_id=0x8086\nclass=0x0604\ngeneration=4\nlanes=16\npci=") +
               address + "\nparent=" + std::to_string(parent) + '\n' + more + '\n';
    };
    const auto card = [](const char *address, int parent) {
        return nvidia_card(std::string("generation=4\nlanes=16\nnuma_node=0\npci=") + address +
                           "\nparent=" + std::to_string(parent)) +
               cuda_gpu(rtx4090, std::string("pci=") + address);
    };
    // Two cards share a switch, and the third has a narrower port of the same host bridge.
    const Json topology =
        Pc("[pci.device]\n" + port("0000:00:01.0", 0) + port("0000:01:00.0", 1) +
           port("0000:02:00.0", 2) + port("0000:02:01.0", 2) +
           port("0000:00:02.0", 0, "lanes=4\ngeneration=3") + card("0000:03:00.0", 3) +
           card("0000:04:00.0", 4) + card("0000:05:00.0", 5))
            .json({"topology"});
    ASSERT_EQ(topology["links"].size(), 3U);
    // PCI-SIG gives 31.5 GB/s for 4.0 x16, and 3.94 for 3.0 x4.
    EXPECT_EQ(topology["links"][0]["kind"], "pcie-switch");
    EXPECT_NEAR(topology["links"][0]["bandwidth"].get<double>(), 31.5e9, 0.05e9);
    EXPECT_EQ(topology["links"][1]["kind"], "host-bridge");
    EXPECT_NEAR(topology["links"][1]["bandwidth"].get<double>(), 3.94e9, 0.01e9);
    EXPECT_EQ(topology["devices"][0]["numa_node"], 0);
    EXPECT_THAT(topology["devices"][0]["local_cpus"], testing::StartsWith("0"));
}

// The path is spelt as in public output of typeperf.
TEST(WindowsHip, FreeMemoryIsWhatNoProcessHolds) {
    const auto card = [](const std::string &luid) {
        return "[hip.device]\ngfx_target=gfx1100\ntotal_memory=8000\nluid=" + luid + '\n';
    };
    const auto in_use = [](const std::string &luid, const std::string &bytes) {
        return "[counter]\npath=\\GPU Adapter Memory(luid_" + luid +
               "_phys_0)\\Dedicated Usage\nvalue=" + bytes + '\n';
    };
    const Json snapshot =
        Pc(card("0x190bd") + card("0x100000002") + card("3") + card("4") + "integrated=1\n" +
           card("4") + "gfx_target=gfx1103\n" + in_use("0x00000000_0x000190BD", "3000") +
           in_use("0x00000001_0x00000002", "9000") + in_use("0x00000000_0x00000004", "1"))
            .json({"list"});
    EXPECT_EQ(device(snapshot, "hip:0")["free_memory"], 5000);
    EXPECT_EQ(device(snapshot, "hip:1")["free_memory"], 0);
    for (const char *id : {"hip:2", "hip:3", "hip:4"})
        EXPECT_EQ(device(snapshot, id)["free_memory"], nullptr) << id;
}

TEST(WindowsHip, IsAskedThroughTheNewestRuntimeAndJoinedByItsLuid) {
    const std::string radeon =
        "[hip.device]\nname=AMD Radeon RX 7900 "
        "XTX\ngfx_target=gfx1100\ncompute_units=96\nluid=0xabc\n"
        "[vulkan.device]\nname=AMD Radeon RX 7900 XTX\nvendor_id=0x1002\nluid=0xabc\n"
        "[opencl.platform]\nname=AMD\n[opencl.device]\nname=gfx1100\nextensions=cl_khr_device_"
        "uuid\nluid=0xabc\n"
        "[vulkan.device]\nname=Another\nvendor_id=0x8086\ninvalid_luid=0xabc\n";
    Pc pc(radeon);
    const Json snapshot = pc.json({"list"});
    expect_keys(device(snapshot, "hip:0"),
                {{"arch", "gfx1100"}, {"compute_units", 96}, {"free_memory", nullptr}});
    EXPECT_EQ(device(snapshot, "vulkan:0")["same_as"], "hip:0");
    EXPECT_EQ(device(snapshot, "opencl:0")["same_as"], "hip:0");
    EXPECT_EQ(device(snapshot, "vulkan:1")["same_as"], nullptr);

    pc.install_only({});
    pc.variables["HIP_PATH"] = as_absolute(pc.scratch.path("ROCm/6.2")) + '\\';
    const auto runtime = [&] { return backend(pc.json({"list"}), "hip")["library"]; };
    EXPECT_EQ(runtime(), nullptr);
    const std::string of_the_sdk = pc.copy("amdhip64_7.dll", "ROCm/6.2/bin/amdhip64_6.dll");
    EXPECT_EQ(runtime(), of_the_sdk);
    pc.copy("amdhip64-old.dll", "system/amdhip64.dll");
    EXPECT_THAT(runtime(), testing::EndsWith("32\\amdhip64.dll"));
    pc.copy("amdhip64_7.dll", "system/amdhip64_7.dll");
    EXPECT_THAT(runtime(), testing::EndsWith("32\\amdhip64_7.dll"));
}

TEST(WindowsQuick, AsksTheDriverUnlessEveryGpuIsInTccMode) {
    const auto cuda_of = [](const std::string &second) {
        return backend(Pc(cuda_gpu(a100, "tcc=1") + cuda_gpu(a100, second))
                           .json({"list", "--backends", "cuda", "--quick"}),
                       "cuda");
    };
    EXPECT_EQ(cuda_of("tcc=1")["via"], "nvml");
    for (const char *other : {"driver_model=0", "driver_model=2"}) {
        EXPECT_EQ(cuda_of(other)["via"], "driver");
        EXPECT_THAT(cuda_of(other)["via_reason"], HasSubstr("not in TCC mode"));
    }
}

TEST(WindowsHelper, HasNoWindowAndKeepsItsDriverFromPath) {
    Pc pc("[cuda]\nloads=planted.dll\n" + cuda_gpu(t4));
    pc.copy("cudart64_13.dll", "tools/planted.dll");
    pc.variables["PATH"] = as_absolute(pc.scratch.path("tools"));
    EXPECT_EQ(pc.accel({"select"}).out, "cuda:0\n");
    EXPECT_EQ(pc.calls("no console window"), 1);
    EXPECT_EQ(pc.calls("did not find it"), 1);
    // In the host's own process, what a driver loads is not ours to steer.
    EXPECT_EQ(pc.accel({"select", "--in-process"}).out, "cuda:0\n");
    EXPECT_EQ(pc.calls("found it"), 1);
}

TEST(WindowsHelper, ADriverThatCrashesAsItLoadsCostsOnlyItsDevices) {
    const Json snapshot = Pc("[cuda]\non_load=crash\n" + cuda_gpu(t4)).json({"list"});
    EXPECT_EQ(snapshot["devices"][0]["id"], "cpu:0");
    EXPECT_THAT(snapshot["findings"][0]["message"], HasSubstr("nvcuda.dll"));
    EXPECT_EQ(snapshot["findings"][0]["severity"], "error");
}

TEST(WindowsHelper, OneThatCannotStartIsAnErrorAndNoDriverIsBlamed) {
    Scratch scratch;
    const auto error_from = [](const std::string &helper) {
        return error_of([&] {
            return accel::System::discover(
                {.isolation = accel::Isolation::process, .helper_path = helper});
        });
    };
    EXPECT_THAT(error_from(built("windows/witness.exe")),
                AllOf(testing::StartsWith("helper"), HasSubstr("did not start (exit status 0)")));
    EXPECT_THAT(error_from(scratch.write("probe.cmd", "echo")), HasSubstr("batch file"));
}

TEST(WindowsCache, AChangeInDeviceManagerIsAMiss) {
    Pc pc("");
    const auto probes = [&](const std::string &change) {
        pc.scratch.write("machine", nvidia_card(change) + cuda_gpu(rtx4090));
        const int before = pc.calls("cuInit");
        EXPECT_EQ(pc.accel({"select", "--max-age", "600"}).out, "cuda:0\n");
        return pc.calls("cuInit") > before;
    };
    for (const char *change : {"", "luid=0x100000001", "luid=0x200000001",
                               "driver_version=32.0.15.9672", "problem=43", "absent=1"}) {
        EXPECT_TRUE(probes(change)) << change;
        EXPECT_FALSE(probes(change)) << change;
    }
    pc.variables["cuda_visible_devices"] = "0";
    EXPECT_TRUE(probes("absent=1"));
}

TEST(WindowsCache, ADriverThatIsAddedToTheRegistryIsAMiss) {
    const Pc pc("[vulkan.device]\nname=A GPU\n");
    const auto instances_made = [&] {
        EXPECT_EQ(pc.accel({"select", "--backends", "vulkan", "--max-age", "600"}).out,
                  "vulkan:0\n");
        return pc.calls("vkCreateInstance");
    };
    const wchar_t *key = LR"(SOFTWARE\Khronos\Vulkan\Drivers)";
    const DWORD enabled = 0;
    EXPECT_EQ(instances_made(), 1);
    EXPECT_EQ(instances_made(), 1);
    RegSetKeyValueW(HKEY_CURRENT_USER, key, LR"(C:\icd.json)", REG_DWORD, &enabled, sizeof enabled);
    EXPECT_EQ(instances_made(), 2);
    RegDeleteKeyW(HKEY_CURRENT_USER, key);
}

// As a Core i9-12900K, by Intel's datasheet: 8 fast cores with two threads, and 8 small ones.
TEST(WindowsCpu, HasTheCachesOfItsFastestCore) {
    os::ProcessorRecords records;
    const auto add_cache = [&](BYTE level, PROCESSOR_CACHE_TYPE type, DWORD kib, KAFFINITY mask) {
        add_record(records, RelationCache,
                   CACHE_RELATIONSHIP{level, 8, 64, kib << 10U, type, {}, {mask, 0, {}}});
    };
    for (unsigned core = 0; core < 8; core++)
        add_core(records, {KAFFINITY{1} << (16 + core), 0, {}}, 0);
    for (unsigned core = 0; core < 8; core++)
        add_core(records, {KAFFINITY{3} << 2 * core, 0, {}}, 1);
    add_cache(3, CacheUnified, 30 << 10, 0xffffff);
    add_cache(1, CacheData, 48, 3);
    add_cache(1, CacheInstruction, 32, 3);
    add_cache(2, CacheUnified, 1280, 3);
    add_cache(1, CacheData, 32, 1U << 16U);
    add_cache(2, CacheUnified, 2048, 0xf0000);
    libaccel::DeviceReport cpu;
    os::decode_processors(records, cpu);
    EXPECT_EQ(cpu.cores, 16U);
    EXPECT_EQ(cpu.properties[Property::machine_compute_units], 24U);
    EXPECT_EQ(cpu.properties[Property::l1_cache_size], 48U << 10U);
    EXPECT_EQ(cpu.properties[Property::l2_cache_size], 1280U << 10U);
    EXPECT_EQ(cpu.properties[Property::cache_size], 30U << 20U);
}

TEST(WindowsCpu, ANodeCanSpanGroups) {
    struct {
        NUMA_NODE_RELATIONSHIP first;
        GROUP_AFFINITY second;
    } const node{{1, {}, {0xc, 1, {}}}, {0x1, 2, {}}};
    os::ProcessorRecords records;
    add_record(records, RelationNumaNode, node);
    EXPECT_THAT(os::numa_nodes(records).at(1), ElementsAre(66, 67, 128));
}

TEST(WindowsCpu, AMaskOrAJobNarrowsWhatMayBeUsed) {
    const std::vector<GROUP_AFFINITY> machine{{0xff, 0, {}}, {0xff, 1, {}}};
    const auto only = [](const os::Affinity &affinity) {
        const auto groups = os::allowed_processors(affinity);
        EXPECT_EQ(groups.size(), 1U);
        return std::pair<int, KAFFINITY>(groups.at(0).Group, groups.at(0).Mask);
    };
    EXPECT_EQ(only({machine, 1, 0x0f, 0xff}), std::pair(1, KAFFINITY{0x0f}));
    EXPECT_EQ(only({machine, 0, 0xff, 0xff, {machine[0]}}), std::pair(0, KAFFINITY{0xff}));
    const std::vector<GROUP_AFFINITY> halves{{0xf0, 0, {}}, {0x0f, 1, {}}};
    EXPECT_EQ(os::allowed_processors({machine, 0, 0xf0, 0xff, halves}).size(), 2U);
    EXPECT_EQ(only({machine, 0, 0x10, 0xff, halves}), std::pair(0, KAFFINITY{0x10}));
}

// Wine accepts a job's limits and forgets them, so these are the values that Windows documents.
TEST(WindowsCpu, AJobLimitsMemoryAndTime) {
    constexpr DWORD both = JOB_OBJECT_LIMIT_JOB_MEMORY | JOB_OBJECT_LIMIT_PROCESS_MEMORY;
    const os::ProcessLimits tight = os::limits_under({both, 4 * gib, 8 * gib, gib, 7 * gib}, 16);
    EXPECT_EQ(tight.memory, 4 * gib);
    EXPECT_EQ(tight.free_memory, gib);
    EXPECT_EQ(tight.cpus, std::nullopt);
    EXPECT_EQ(os::limits_under({0, 4 * gib, 8 * gib}, 16).memory, std::nullopt);

    const auto cpus = [](DWORD flags, DWORD rate) {
        return os::limits_under({.rate_flags = flags, .rate = rate}, 16).cpus;
    };
    constexpr DWORD on = JOB_OBJECT_CPU_RATE_CONTROL_ENABLE;
    EXPECT_EQ(cpus(on | JOB_OBJECT_CPU_RATE_CONTROL_HARD_CAP, 2000), 4U);  // a fifth is 3.2
    EXPECT_EQ(cpus(on | 0x10, 5000U << 16U | 100U), 8U);
    EXPECT_EQ(cpus(on | JOB_OBJECT_CPU_RATE_CONTROL_WEIGHT_BASED, 5), std::nullopt);
    EXPECT_EQ(cpus(on, 2000), std::nullopt);
    EXPECT_EQ(cpus(JOB_OBJECT_CPU_RATE_CONTROL_HARD_CAP, 2000), std::nullopt);
}

// Wine reads them from the same kernel.
TEST(WindowsCpu, AgreesWithLinuxAboutThisMachine) {
    const Json cpu = Machine("").json({"show", "cpu"});
    EXPECT_EQ(cpu["machine_compute_units"], std::stoi(run({"getconf", "_NPROCESSORS_ONLN"}).out));
    const double memory =
        std::stod(run({"awk", "/^MemTotal/ { print $2 }", "/proc/meminfo"}).out) * 1024;
    EXPECT_NEAR(cpu["total_memory"].get<double>(), memory, memory / 100);
    EXPECT_EQ(cpu["clock_mhz"], nullptr);
}

// The answers are fnmatch's, but for case.
TEST(WindowsPatterns, HaveTheShellsWildcardsAndIgnoreCase) {
    for (const auto &[pattern, name] : Variables{{"*.DLL", "a/b.dll"},
                                                 {"a?c*", "aéc"},
                                                 {"[a-c]x[!0-9]", "bxy"},
                                                 {"*a*b", "aXbab"},
                                                 {"[]]", "]"},
                                                 {"a[", "a["},
                                                 {"É;*", "é;"}})
        EXPECT_TRUE(os::matches_pattern(pattern, name)) << pattern;
    for (const auto &[pattern, name] :
         Variables{{"*.dll", "a.dll2"}, {"a?", "a"}, {"[!a]", "A"}, {"", "a"}, {"*.*", "ab"}})
        EXPECT_FALSE(os::matches_pattern(pattern, name)) << pattern;
}

}  // namespace
}  // namespace test::windows_machine
