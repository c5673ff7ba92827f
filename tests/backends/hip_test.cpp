#include <filesystem>

#include "discovery/discover.hpp"
#include "formats/json_writer.hpp"
#include "model/error.hpp"
#include "support/mock.hpp"
#include "support/topology.hpp"

namespace test::backends_hip {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t gib = 1ULL << 30U;

libaccel::Options options_for(const Topology &topology) {
    libaccel::Options options;
    options.backends.emplace().set(libaccel::Backend::hip);
    options.root = topology.root.path();
    return options;
}

Json snapshot(const libaccel::Options &options) {
    return Json::parse(libaccel::to_json(libaccel::discover(options)));
}

class Hip : public testing::Test {
protected:
    Json listed() { return snapshot(options); }
    Json first() { return device(listed(), "hip:0"); }
    // One key of each HIP device, in order.
    Json column(const char *key) {
        const Json all = listed();
        Json values = Json::array();
        for (const Json &each : all["devices"]) {
            if (each["backend"] == "hip") values.push_back(each[key]);
        }
        return values;
    }
    void write_pci(const std::string &file, const std::string &content, const char *bus = "01") {
        topology.root.write(std::string("sys/bus/pci/devices/0000:") + bus + ":00.0/" + file,
                            content + '\n');
    }
    // Partitions of an MI300X at bus 5, as the kernel lists them.
    std::vector<std::string> add_partitions(std::uint64_t count) {
        std::vector<std::string> folders;
        folders.reserve(count);
        for (std::uint64_t i = 0; i < count; i++)
            folders.push_back(topology.add(amd_record("gfx942"), {{"location_id", 0x500 + i}}));
        return folders;
    }

    Topology topology;
    libaccel::Options options = options_for(topology);
};

TEST(HipRecords, EachComesThroughTheBackend) {
    ASSERT_EQ(amd_records().size(), 21U);
    for (const Record &record : amd_records()) {
        SCOPED_TRACE(record.at("source"));
        Topology topology;
        topology.add(record);
        topology.root.write("sys/module/amdgpu/parameters/noretry", "1\n");
        topology.root.write("sys/bus/pci/devices/0000:01:00.0/product_name", record.at("name"));
        const Json gpu = device(snapshot(options_for(topology)), "hip:0");
        ASSERT_NE(gpu, nullptr);
        EXPECT_EQ(gpu["usable"], true);
        EXPECT_EQ(gpu["name"], record.at("name").empty() ? Json() : Json(record.at("name")));
        const auto figure = [&](const char *column) {
            const std::string &cell = record.at(column);
            return cell.empty() || cell == "0" ? Json() : Json(std::stoull(cell, nullptr, 0));
        };
        for (const char *key : {"compute_units", "clock_mhz", "total_memory", "memory_clock_mhz",
                                "bus_bits", "pci_device_id"})
            EXPECT_EQ(gpu[key], figure(key)) << key;
        EXPECT_EQ(gpu["partition_index"], nullptr);
        if (!record.at("wave_size").empty()) {
            EXPECT_EQ(gpu["sub_group_sizes"][0], figure("wave_size"));
        }
        if (!record.at("integrated").empty()) {
            EXPECT_EQ(gpu["integrated"], record.at("integrated") == "1");
        }
        const std::string &target = record.at("gfx_target");
        if (!target.empty()) {
            EXPECT_EQ(gpu[target.find(':') == std::string::npos ? "arch" : "gfx_target"], target);
        }
    }
}

TEST_F(Hip, AnOldKernelsGpuIsKnownByItsPciId) {
    topology.add(amd_record(""));
    EXPECT_EQ(first()["gfx_target"], "gfx900");
}

TEST_F(Hip, ATargetNewerThanTheTableIsKept) {
    topology.add(amd_record("gfx1201"), {{"gfx_target_version", 140010}});
    EXPECT_EQ(first()["gfx_target"], "gfx140a");
    EXPECT_EQ(first()["usable"], true);
    const ScopedVariable itself("HSA_OVERRIDE_GFX_VERSION", "14.0.10");
    EXPECT_EQ(first()["effective_arch"], "gfx140a");
}

TEST_F(Hip, XnackIsStatedOnlyWhereItIsKnown) {
    topology.add(amd_record("gfx90a"), {{"capability", 746037888}});
    EXPECT_EQ(first()["gfx_target"], "gfx90a:sramecc+");
    topology.root.write("sys/module/amdgpu/parameters/noretry", "-1\n");
    EXPECT_EQ(first()["gfx_target"], "gfx90a:sramecc+:xnack-");
    const ScopedVariable wish("HSA_XNACK", "1");
    EXPECT_EQ(first()["gfx_target"], "gfx90a:sramecc+");
    topology.add(amd_record("gfx1100"));
    EXPECT_EQ(column("gfx_target"), Json({"gfx90a:sramecc+:xnack-", "gfx1100"}));
}

TEST_F(Hip, NodesComeInNumericOrderWhateverTheirAddresses) {
    Json expected;
    for (std::uint64_t i = 1; i <= 12; i++) {
        topology.add(amd_record("gfx90a"), {{"location_id", (20 - i) * 256}, {"size_in_bytes", i}});
        expected.push_back(i);
    }
    EXPECT_EQ(column("total_memory"), expected);
}

// The figures are those of the MI308X in ROCm/k8s-device-plugin's testdata.
TEST_F(Hip, IdentityLimitsAndCachesAreRead) {
    const std::string node = topology.add(amd_record("gfx942"), {{"unique_id", 598046273873802902},
                                                                 {"domain", 0x12},
                                                                 {"location_id", 2560},
                                                                 {"caches_count", 46}});
    topology.root.write(node + "/caches/0/properties", "level 1\nsize 32\nsibling_map 1,0,0\n");
    topology.root.write(node + "/caches/44/properties", "level 2\nsize 4096\n");
    topology.root.write(node + "/caches/45/properties", "level 3\nsize 65536\n");
    const Json gpu = first();
    EXPECT_EQ(gpu["uuid"], "GPU-084cafeae17e7696");
    EXPECT_EQ(gpu["pci"], "0012:0a:00.0");
    const Json expected{{"l1_cache_size", 32768},    {"l2_cache_size", 4194304},
                        {"l3_cache_size", 67108864}, {"cache_size", 67108864},
                        {"local_memory", 65536},     {"max_threads_per_sm", 2048}};
    for (const auto &[key, value] : expected.items()) EXPECT_EQ(gpu["limits"][key], value) << key;
}

TEST_F(Hip, TheNameComesFromLibdrmByRevisionAndIsNeverGuessed) {
    topology.add(amd_record("gfx1100"));
    topology.add(amd_record("gfx90a"));
    topology.root.write("usr/share/libdrm/amdgpu.ids",
                        "1.0.0\r\n740F,\t02,\tAMD Instinct MI210\r\n"
                        "744C,\tC8,\tAMD Radeon RX 7900 XTX\n744C,\tCC,\tAMD Radeon RX 7900 XT");
    EXPECT_EQ(column("name"), Json({nullptr, "AMD Instinct MI210"}));
    write_pci("revision", "0xcc");
    EXPECT_EQ(first()["name"], "AMD Radeon RX 7900 XT");
    write_pci("revision", "0xce");
    EXPECT_EQ(first()["name"], nullptr);
}

TEST_F(Hip, FreeMemoryIsReadOnlyWhenAsked) {
    topology.add(amd_record("gfx1100"), {{"size_in_bytes", 24 * gib}});
    write_pci("mem_info_vram_total", std::to_string(24 * gib));
    write_pci("mem_info_vram_used", std::to_string(4 * gib));
    EXPECT_EQ(first()["free_memory"], nullptr);
    options.free_memory = true;
    EXPECT_EQ(first()["free_memory"], 20 * gib);
}

// ollama/ollama#12062 counted only the carve-out, and ROCm/ROCm#6004 added the two.
TEST_F(Hip, AnApuHasItsBankAndNoMoreFreeThanTheHost) {
    topology.add(amd_record("gfx1151"), {{"size_in_bytes", 108 * gib}});
    write_pci("mem_info_vram_total", std::to_string(gib / 2));
    write_pci("mem_info_vram_used", std::to_string(gib / 4));
    write_pci("mem_info_gtt_used", std::to_string(8 * gib));
    options.free_memory = true;
    EXPECT_EQ(first()["total_memory"], 108 * gib);
    EXPECT_EQ(first()["unified_memory"], true);
    EXPECT_EQ(first()["free_memory"], 100 * gib);
    topology.root.write("proc/meminfo", "MemTotal: 134217728 kB\nMemAvailable: 1048576 kB\n");
    EXPECT_EQ(first()["free_memory"], gib);
}

TEST_F(Hip, PartitionsShareTheirCardsAddress) {
    add_partitions(4);
    topology.add(amd_record("gfx942"), {{"location_id", 0x600}});
    EXPECT_EQ(column("partition_index"), Json({0, 1, 2, 3, nullptr}));
    EXPECT_EQ(column("partition_count"), Json({4, 4, 4, 4, nullptr}));
    EXPECT_EQ(column("pci")[3], "0000:05:00.0");
}

TEST_F(Hip, GpusAtRealFunctionsOfOneSlotAreNotPartitions) {
    add_partitions(2);
    topology.root.write("sys/bus/pci/devices/0000:05:00.1/revision", "0x00\n");
    EXPECT_EQ(column("partition_index"), Json({nullptr, nullptr}));
    EXPECT_EQ(column("pci"), Json({"0000:05:00.0", "0000:05:00.1"}));
}

TEST_F(Hip, PartitionsThatCannotBeSeenAreCountedOnlyByTheMode) {
    const auto folders = add_partitions(4);
    for (const std::size_t i : {0U, 2U, 3U})
        fs::remove(topology.root.path(folders[i] + "/properties"));
    EXPECT_EQ(column("partition_index"), Json::array({1}));
    EXPECT_EQ(first()["partition_count"], nullptr);
    write_pci("current_compute_partition", "QPX", "05");
    EXPECT_EQ(first()["partition_count"], 4);
}

TEST_F(Hip, AGarbledNodeCostsThatGpuAlone) {
    const std::string node = topology.add(amd_record("gfx1032"));
    topology.add(amd_record("gfx1100"));
    for (const char *garbage : {"", "\xff\xfe", "simd_count", "simd_count 64\nsimd_per_cu -2\n",
                                "simd_count 99999999999999999999\n"}) {
        topology.root.write(node + "/properties", garbage);
        EXPECT_EQ(column("arch"), Json::array({"gfx1100"})) << garbage;
        EXPECT_EQ(listed()["backends"][0]["nodes"][1]["error"], "garbled");
    }
}

TEST_F(Hip, AnyOtherGapIsAnUnknownFigure) {
    const std::string node = topology.add(amd_record("gfx1100"));
    topology.root.write(
        node + "/properties",
        "simd_count 192\r\nsimd_per_cu 0\r\nlds_size_in_kb 18446744073709551615\r\n");
    topology.root.write(node + "/mem_banks/0/properties", "heap_type 1\nsize_in_bytes lots\n");
    const Json gpu = first();
    EXPECT_EQ(gpu["usable"], true);
    for (const char *key : {"gfx_target", "compute_units", "total_memory", "pci", "uuid", "name"})
        EXPECT_EQ(gpu[key], nullptr) << key;
    EXPECT_EQ(gpu["limits"]["local_memory"], nullptr);
}

TEST_F(Hip, ASnapshotKeepsTheNodesAndTheVariablesThatNumberThem) {
    topology.add(amd_record("gfx1032"));
    topology.add(amd_record("gfx1036"));
    const ScopedVariable one("HSA_OVERRIDE_GFX_VERSION_2", "10.3.0");
    const ScopedVariable order("HIP_VISIBLE_DEVICES", "1,0");
    EXPECT_EQ(column("arch"), Json({"gfx1036", "gfx1032"}));
    EXPECT_EQ(column("effective_arch"), Json({"gfx1030", "gfx1032"}));

    const Json live = listed();
    const auto reread = [&](const Json &saved) {
        return Json::parse(libaccel::to_json(libaccel::parse_snapshot(saved.dump(), options)));
    };
    EXPECT_EQ(reread(live), live);
    Json bare = live;
    bare["devices"] = Json::array({device(live, "cpu:0")});
    EXPECT_EQ(reread(bare), live);
}

// What HIP 6.3.3 was seen to list, for machines that lack it.
TEST_F(Hip, EachVariableIsReadAsTheRuntimeReadsIt) {
    for (std::uint64_t i = 0; i < 3; i++) {
        topology.add(amd_record("gfx1100"), {{"size_in_bytes", 10 + i},
                                             {"unique_id", 0xab00'0000'0000'0000 + (i << 52U)}});
    }
    const auto under = [&](const char *name, const char *value) {
        const ScopedVariable setting(name, value);
        std::string gpus;
        for (const int memory : column("total_memory")) gpus += std::to_string(memory - 10);
        return gpus;
    };
    const std::array<const char *, 3> lists[] = {
        {"", "", ""},         {"-1", "", ""},      {"2,0", "20", "20"},   {"0,9,1", "0", "0"},
        {"0,0,1", "0", "01"}, {"0, 1", "01", "0"}, {"01", "1", ""},       {"0x1", "1", ""},
        {"0,,1", "", "0"},    {"1,", "1", "1"},    {"GPU-ab2", "2", "2"}, {"gpu-AB2", "2", ""},
        {"GPU-ab", "", "0"}};
    for (const auto &[value, by_rocr, by_hip] : lists) {
        EXPECT_EQ(under("ROCR_VISIBLE_DEVICES", value), by_rocr) << value;
        EXPECT_EQ(under("HIP_VISIBLE_DEVICES", value), by_hip) << value;
        EXPECT_EQ(under("CUDA_VISIBLE_DEVICES", value), by_hip) << value;
    }
    for (const char *bad : {"gfx1030", "10.3", "\"10.3.0\"", ""})
        EXPECT_EQ(under("HSA_OVERRIDE_GFX_VERSION_3", bad), "") << bad;
    EXPECT_EQ(under("HSA_OVERRIDE_GFX_VERSION_2", "10.3.9"), "02");
    EXPECT_EQ(under("HSA_OVERRIDE_GFX_VERSION_2", "0.0.0"), "012");
}

TEST_F(Hip, WithNoTopologyItIsMissingAndNeedsNoHelper) {
    options.isolation = libaccel::Isolation::process;
    options.helper_path = topology.root.path("no-helper");
    topology.add(amd_record("gfx1100"));
    topology.root.write("dev/dxg", "");
    EXPECT_EQ(column("arch"), Json::array({"gfx1100"}));
    fs::remove_all(topology.root.path("sys"));
    EXPECT_THROW(listed(), libaccel::Error);
    fs::remove(topology.root.path("dev/dxg"));
    EXPECT_EQ(listed()["backends"][0]["status"], "missing");
}

// These run the command over the preloaded kernel driver.
class HipCommand : public testing::Test {
protected:
    void SetUp() override {
        if (emulated()) GTEST_SKIP() << "the emulator itself would preload the kernel driver";
    }
    Json list(const std::vector<std::string> &more = {}) {
        for (const auto &[name, value] : topology.variables()) machine.variables[name] = value;
        std::vector<std::string> arguments{"list", "--backends", "cuda,hip"};
        arguments.insert(arguments.end(), more.begin(), more.end());
        return machine.json(arguments);
    }

    Topology topology;
    Machine machine{cuda_gpu(t4) + "[hip.device]\ngfx_target=gfx1201\n"};
};

TEST_F(HipCommand, ErrorsOfTheDeviceFilesDecideWhatIsListed) {
    const std::string denied = topology.add(amd_record("gfx1032"));
    topology.add(amd_record("gfx1036"));
    topology.add(amd_record("gfx1100"));
    topology.deny('/' + denied + "/properties", EPERM);
    topology.deny("/dev/dri/renderD129", ENOENT);
    const Json some = list();
    EXPECT_EQ(device(some, "hip:0")["arch"], "gfx1100");
    EXPECT_EQ(some["backends"][1]["nodes"][1]["error"], "EPERM");
    EXPECT_EQ(some["backends"][1]["nodes"][2]["render_error"], "ENOENT");

    topology.deny("/dev/kfd", EACCES);
    const Json none = list();
    EXPECT_EQ(device(none, "hip:0"), nullptr);
    EXPECT_EQ(none["backends"][1]["open_errors"], Json({{"/dev/kfd", "EACCES"}}));
}

TEST_F(HipCommand, TheTopologyIsReadAfreshBesideACacheHitForCuda) {
    topology.add(amd_record("gfx1100"));
    EXPECT_NE(device(list({"--max-age", "60"}), "hip:0"), nullptr);
    machine.variables["HIP_VISIBLE_DEVICES"] = "";
    const Json second = list({"--max-age", "60"});
    EXPECT_EQ(device(second, "hip:0"), nullptr);
    EXPECT_NE(device(second, "cuda:0"), nullptr);
    EXPECT_EQ(machine.calls("cuInit"), 1);
    EXPECT_EQ(machine.calls("hipInit"), 0);
}

TEST_F(HipCommand, UnderWslTheRuntimeIsAskedAndCached) {
    fs::remove_all(topology.root.path("sys"));
    EXPECT_EQ(list()["backends"][1]["status"], "missing");
    EXPECT_EQ(machine.calls("hipInit"), 0);

    topology.root.write("dev/dxg", "");
    for (int i = 0; i < 2; i++)
        EXPECT_EQ(device(list({"--max-age", "60"}), "hip:0")["arch"], "gfx1201");
    EXPECT_EQ(machine.calls("hipInit"), 1);
    machine.variables["HSA_ENABLE_DXG_DETECTION"] = "1";
    EXPECT_EQ(list({"--max-age", "60"})["environment"]["HSA_ENABLE_DXG_DETECTION"], "1");
    EXPECT_EQ(machine.calls("hipInit"), 2);
}

TEST_F(HipCommand, ARuntimeThatHangsOrCrashesCostsOnlyItsOwnDevices) {
    fs::remove_all(topology.root.path("sys"));
    machine.variables["ACCEL_HIP_LIBRARY"] = built("sim/libamdhip64.so.7");
    for (const auto &[fault, status] : {std::pair{"hang", "timeout"}, {"crash", "crashed"}}) {
        machine.scratch.write("machine", cuda_gpu(t4) + "[hip]\non_init=" + fault + '\n');
        const Json answer = list({"--timeout", "2"});
        EXPECT_EQ(answer["backends"][1]["status"], status);
        EXPECT_NE(device(answer, "cuda:0"), nullptr);
    }
}

}  // namespace
}  // namespace test::backends_hip
