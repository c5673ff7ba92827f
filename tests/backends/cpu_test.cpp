#include <filesystem>
#include <sstream>

#include "backends/cpu/backend.hpp"
#include "backends/cpu/identity.hpp"
#include "os/resources.hpp"
#include "policy/capabilities.hpp"
#include "support/mock.hpp"

namespace test::backends_cpu {
namespace {

using namespace libaccel;

constexpr std::uint64_t gib = 1U << 30U;
constexpr const char *v2_mount =
    "35 24 0:30 / /sys/fs/cgroup rw,nosuid shared:9 - cgroup2 cgroup2 rw\n";

// A machine of 96 threads on 48 cores, with 256 GiB of which 200 are available.
class CpuTree : public testing::Test {
protected:
    CpuTree() {
        const std::string cpus = "sys/devices/system/cpu/";
        root.write("proc/meminfo",
                   "MemTotal:       268435456 kB\nMemFree: 1 kB\nMemAvailable:   209715200 kB\n");
        root.write(cpus + "online", "0-47,48-95\n");
        root.write(cpus + "smt/active", "1\n");
        for (int cpu = 0; cpu < 96; cpu++) {
            root.write(cpus + "cpu" + std::to_string(cpu) + "/topology/thread_siblings_list",
                       std::to_string(cpu % 48) + ',' + std::to_string(cpu % 48 + 48) + '\n');
        }
    }
    [[nodiscard]] DeviceReport probe() const { return cpu::probe(root.path()).devices.at(0); }

    Scratch root;
};

TEST_F(CpuTree, ReadsCoresAndMemory) {
    const DeviceReport cpu = probe();
    EXPECT_EQ(cpu.cores, 48U);
    EXPECT_EQ(cpu.properties[Property::machine_compute_units], 96U);
    EXPECT_EQ(cpu.total_memory, 256 * gib);
    EXPECT_EQ(cpu.free_memory, 200 * gib);
}

TEST_F(CpuTree, TakesTheTightestV2LimitOfTheGroupAndItsParents) {
    root.write("proc/self/cgroup", "0::/pod/app\n");
    root.write("proc/self/mountinfo", v2_mount);
    root.write("sys/fs/cgroup/pod/cpu.max", "50000 100000\n");
    root.write("sys/fs/cgroup/pod/app/cpu.max", "800000 100000\n");
    root.write("sys/fs/cgroup/pod/memory.max", "max\n");
    root.write("sys/fs/cgroup/pod/app/memory.max", std::to_string(4 * gib));
    root.write("sys/fs/cgroup/pod/app/memory.current", std::to_string(3 * gib));
    root.write("sys/fs/cgroup/pod/app/memory.stat",
               "active_anon 7\ninactive_file " + std::to_string(gib) + '\n');
    const DeviceReport cpu = probe();
    EXPECT_EQ(cpu.properties[Property::compute_units], 1U);
    EXPECT_EQ(cpu.properties[Property::machine_compute_units], 96U);
    EXPECT_EQ(cpu.total_memory, 4 * gib);
    EXPECT_EQ(cpu.free_memory, 2 * gib);
    EXPECT_EQ(cpu.properties[Property::machine_memory], 256 * gib);
}

TEST_F(CpuTree, ReadsV1LimitsWhereAContainersGroupIsMountedAsTheTop) {
    root.write("proc/self/cgroup",
               "5:cpuset:/x\n4:memory:/docker/abc\n3:cpu,cpuacct:/docker/abc\n0::/\n");
    root.write("proc/self/mountinfo",
               "1 0 0:1 /x /sys/fs/cgroup/cpuset rw - cgroup cgroup rw,cpuset\n"
               "2 0 0:2 /docker/abc /sys/fs/cgroup/cpu,cpuacct ro master:1 - cgroup cgroup "
               "rw,cpu,cpuacct\n"
               "3 0 0:3 /docker/abc /my\\040groups/memory ro - cgroup cgroup rw,memory\n");
    root.write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "150000\n");
    root.write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n");
    root.write("my groups/memory/memory.limit_in_bytes", std::to_string(gib));
    root.write("my groups/memory/memory.usage_in_bytes", std::to_string(2 * gib));
    const os::ProcessLimits limits = os::process_limits(root.path());
    EXPECT_EQ(limits.cpus, 2U);
    EXPECT_EQ(limits.memory, gib);
    EXPECT_EQ(limits.free_memory, 0U);

    root.write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "-1\n");
    root.write("my groups/memory/memory.limit_in_bytes", "9223372036854771712\n");
    EXPECT_EQ(os::process_limits(root.path()).cpus, std::nullopt);
    EXPECT_EQ(os::process_limits(root.path()).memory, std::nullopt);
}

// These three follow Linux's Documentation/admin-guide/cgroup-v2.rst and cgroup-v1/memory.rst.
TEST_F(CpuTree, MemoryHighIsALimit) {
    root.write("proc/self/cgroup", "0::/slice/app\n");
    root.write("proc/self/mountinfo", v2_mount);
    root.write("sys/fs/cgroup/slice/memory.max", "max\n");
    root.write("sys/fs/cgroup/slice/memory.high", std::to_string(6 * gib));
    root.write("sys/fs/cgroup/slice/memory.current", std::to_string(gib));
    root.write("sys/fs/cgroup/slice/app/memory.max", std::to_string(8 * gib));
    root.write("sys/fs/cgroup/slice/app/memory.high", "max\n");
    EXPECT_EQ(probe().total_memory, 6 * gib);
    EXPECT_EQ(probe().free_memory, 5 * gib);
}

TEST_F(CpuTree, AllOfThePageCacheIsFree) {
    root.write("proc/self/cgroup", "0::/\n");
    root.write("proc/self/mountinfo", v2_mount);
    root.write("sys/fs/cgroup/memory.max", std::to_string(8 * gib));
    root.write("sys/fs/cgroup/memory.current", std::to_string(8 * gib));
    root.write("sys/fs/cgroup/memory.stat", "inactive_file 1073741824\nactive_file 5368709120\n");
    EXPECT_EQ(probe().free_memory, 6 * gib);
}

TEST_F(CpuTree, FindsTheV1LimitOfAParentThatIsNotMounted) {
    root.write("proc/self/cgroup", "4:memory:/ecs/task/abc\n");
    root.write("proc/self/mountinfo",
               "3 0 0:3 /ecs/task/abc /memory ro - cgroup cgroup rw,memory\n");
    root.write("memory/memory.limit_in_bytes", "9223372036854771712\n");
    root.write("memory/memory.usage_in_bytes", std::to_string(3 * gib));
    root.write("memory/memory.stat",
               "active_file 1\nhierarchical_memory_limit 4294967296\n"
               "total_inactive_file 0\ntotal_active_file 2147483648\n");
    EXPECT_EQ(probe().total_memory, 4 * gib);
    EXPECT_EQ(probe().free_memory, 3 * gib);
}

TEST_F(CpuTree, TakesV1sHugeOverallLimitForNone) {
    root.write("proc/self/cgroup", "4:memory:/job\n");
    root.write("proc/self/mountinfo", "3 0 0:3 / /memory ro - cgroup cgroup rw,memory\n");
    root.write("memory/job/memory.stat", "hierarchical_memory_limit 9223372036854771712\n");
    EXPECT_EQ(probe().total_memory, 256 * gib);
    EXPECT_EQ(probe().free_memory, 200 * gib);
}

TEST(Cpu, HasTheClockAndCachesOfItsFastestCore) {
    // An RK3588, by its datasheet: four Cortex-A55 cores, then four Cortex-A76.
    Scratch root;
    root.write("sys/devices/system/cpu/online", "0-7\n");
    root.write("sys/devices/system/cpu/smt/active", "0\n");
    const auto write = [&](const std::string &file, const char *small, const char *big) {
        for (int cpu = 0; cpu < 8; cpu++) {
            root.write("sys/devices/system/cpu/cpu" + std::to_string(cpu) + '/' + file,
                       cpu < 4 ? small : big);
        }
    };
    write("cpufreq/cpuinfo_max_freq", "1800000", "2400000");
    write("cache/index0/level", "1", "1");
    write("cache/index0/size", "32K", "64K");
    write("cache/index1/level", "2", "2");
    write("cache/index1/size", "128K", "512K");
    const auto read = [&] { return cpu::probe(root.path()).devices.at(0).properties; };
    EXPECT_EQ(read()[Property::clock_mhz], 2400U);
    EXPECT_EQ(read()[Property::l1_cache_size], 64U * 1024);
    EXPECT_EQ(read()[Property::l2_cache_size], 512U * 1024);

    // The scheduler's rating counts for more than the clock.
    write("cpufreq/cpuinfo_max_freq", "1900000", "1800000");
    write("cpu_capacity", "592", "1024");
    EXPECT_EQ(read()[Property::clock_mhz], 1800U);
    EXPECT_EQ(read()[Property::l2_cache_size], 512U * 1024);
}

TEST(Cpu, TakesNoCachesFromWhicheverCoreOfAHybridIsRunning) {
    for (const bool hybrid : {false, true}) {
        const auto cpuid = [&](std::uint32_t leaf, std::uint32_t subleaf) -> cpu::Registers {
            if (leaf == 0) return {0x20, 0x756e6547, 0x6c65746e, 0x49656e69};
            // 8 ways of 64 sets of 64 bytes.
            if (leaf == 4 && subleaf == 0) return {0x21, 0x01c0003f, 0x3f, 0};
            return {0, 0, 0, leaf == 7 && hybrid ? 1U << 15U : 0U};
        };
        DeviceReport report;
        cpu::decode_x86(
            cpuid, [] { return 0U; }, report);
        EXPECT_EQ(report.properties[Property::l1_cache_size].value_or(0), hybrid ? 0U : 32768U);
    }
}

TEST_F(CpuTree, CountsOnlyTheProcessorsThatThisThreadMayUse) {
    const std::vector<unsigned> before = allowed_cpus();
    EXPECT_EQ(probe().properties[Property::compute_units], before.size());
    allow_only({before.back()});
    EXPECT_EQ(probe().properties[Property::compute_units], 1U);
    allow_only(before);
}

TEST(Cpu, IsListedWithNoSysOrProc) {
    const DeviceReport cpu = cpu::probe(Scratch().path()).devices.at(0);
    EXPECT_TRUE(cpu.name && cpu.features);
    EXPECT_GE(cpu.properties[Property::compute_units], 1U);
    EXPECT_EQ(cpu.total_memory, std::nullopt);
    EXPECT_EQ(cpu.cores, std::nullopt);
}

TEST(Cpu, AgreesWithTheKernelAboutThisMachine) {
    const Device cpu = describe_device(cpu::probe("").devices.at(0), std::nullopt);
#ifdef __x86_64__
    const std::string info = read_file("/proc/cpuinfo");
    EXPECT_THAT(info, HasSubstr(": " + cpu.name.value()));
    const std::pair<Feature, const char *> flags[] = {{Feature::sse4_2, " sse4_2 "},
                                                      {Feature::avx2, " avx2 "},
                                                      {Feature::fma, " fma "},
                                                      {Feature::avx512f, " avx512f "},
                                                      {Feature::avx512_bf16, " avx512_bf16 "},
                                                      {Feature::amx_tile, " amx_tile "}};
    for (const auto &[feature, flag] : flags)
        EXPECT_EQ(cpu.has(feature), info.find(flag) != std::string::npos) << flag;
#else
    EXPECT_TRUE(cpu.has(Feature::neon));
#endif
    // Wine tells one page less than there is.
    EXPECT_EQ(cpu.properties[Property::machine_memory],
              (std::stoull(run({"getconf", "_PHYS_PAGES"}).out) - (on_windows ? 1 : 0)) *
                  std::stoull(run({"getconf", "PAGESIZE"}).out));
}

TEST(Cpu, HasTheCachesThatLscpuLists) {
    const Outcome lscpu = run({"lscpu", "--caches=LEVEL,TYPE,ONE-SIZE,COHERENCY-SIZE", "--bytes"});
    std::istringstream table(lscpu.out.substr(lscpu.out.find('\n') + 1));
    const Properties ours = cpu::probe("").devices.at(0).properties;
    constexpr Property levels[] = {Property::l1_cache_size, Property::l2_cache_size,
                                   Property::l3_cache_size};
    std::string type;
    int compared = 0;
    for (std::uint64_t level = 0, size = 0, line = 0; table >> level >> type >> size >> line;) {
        if (type == "Instruction" || level > 3) continue;
        // On a processor with two kinds of core, only the last level is the same for both.
        if (level < 3 && std::filesystem::exists("/sys/devices/cpu_atom")) continue;
        EXPECT_EQ(ours[levels[level - 1]], size);
        EXPECT_EQ(ours[Property::cache_line_size], line);
        compared++;
    }
    if (compared == 0) GTEST_SKIP() << "lscpu lists no cache here";
}

Device xeon_with_state(std::uint64_t xcr0) {
    const auto cpuid = [](std::uint32_t leaf, std::uint32_t) -> cpu::Registers {
        if (leaf == 0) return {0x20, 0x756e6547, 0x6c65746e, 0x49656e69};
        return leaf < 0x80000000 ? cpu::Registers{~0U, ~0U, ~0U, ~0U} : cpu::Registers{};
    };
    DeviceReport report;
    cpu::decode_x86(
        cpuid, [&] { return xcr0; }, report);
    return describe_device(report, std::nullopt);
}

TEST(Cpu, ReportsOnlyExtensionsThatTheKernelHasEnabled) {
    const Device all = xeon_with_state(0x600e7);
    EXPECT_EQ(all.vendor, "intel");
    EXPECT_EQ(all.dtypes[Dtype::bf16], Level::matrix);
    const Device no_amx = xeon_with_state(0xe7);
    EXPECT_FALSE(no_amx.has(Feature::amx_bf16));
    EXPECT_EQ(no_amx.dtypes[Dtype::bf16], Level::native);
    const Device no_avx512 = xeon_with_state(0x7);
    EXPECT_TRUE(no_avx512.has(Feature::avx2));
    EXPECT_FALSE(no_avx512.has(Feature::avx512f));
    EXPECT_EQ(no_avx512.dtypes[Dtype::fp16], Level::slow);
}

TEST(Cpu, NamesArmCoresAndTheirExtensions) {
    DeviceReport report;
    const std::uint64_t cores[] = {0x410fd871, 0x410fd871, 0x410fd851, 0x990f1230};
    cpu::decode_arm(1U << 1U | 1U << 10U | 1U << 22U, 1U << 14U, cores, report);
    const Device cpu = describe_device(report, std::nullopt);
    EXPECT_EQ(cpu.name, "Cortex-A725 + Cortex-X925 + implementer 0x99 part 0x123");
    EXPECT_EQ(cpu.vendor, "arm");
    EXPECT_TRUE(cpu.has(Feature::sve));
    EXPECT_FALSE(cpu.has(Feature::sve2));
    EXPECT_EQ(cpu.dtypes[Dtype::fp16], Level::native);
    EXPECT_EQ(cpu.dtypes[Dtype::bf16], Level::native);
}

}  // namespace
}  // namespace test::backends_cpu
