#include "support/topology.hpp"

#include <filesystem>
#include <iterator>
#include <sstream>

#include "discovery/discover.hpp"
#include "formats/json_writer.hpp"
#include "model/error.hpp"
#include "support/mock.hpp"

namespace test::discovery_topology {
namespace {

constexpr std::uint64_t giga = 1'000'000'000;

std::vector<std::string> words_of(const std::string &line) {
    std::istringstream words(line);
    return {std::istream_iterator<std::string>(words), {}};
}

std::string repeated(const std::string &word, int count) {
    std::string words;
    for (int i = 0; i < count; i++) words += word + ' ';
    return words;
}

// "nvlink 50", with the GB/s cut to a tenth, or "unknown".
std::string link_between(const Json &snapshot, const std::string &a, const std::string &b) {
    for (const Json &link : snapshot.at("links")) {
        if (std::minmax(a, b) != std::minmax(link["a"].get_ref<const std::string &>(),
                                             link["b"].get_ref<const std::string &>()))
            continue;
        std::ostringstream words;
        words << link["kind"].get<std::string>();
        if (const Json &rate = link["bandwidth"]; !rate.is_null()) {
            const std::uint64_t tenths = rate.get<std::uint64_t>() / (giga / 10);
            words << ' ' << static_cast<double>(tenths) / 10;
        }
        return words.str();
    }
    return "unknown";
}

// A machine with AMD's kernel driver, NVIDIA's libraries and a PCI tree.
class Links : public testing::Test {
protected:
    void SetUp() override {
        SKIP_IF_EMULATED();
        kernel.root.write("sys/devices/system/node/online", "0-1\n");
        options.backends.emplace().set(libaccel::Backend::cuda);
        options.backends->set(libaccel::Backend::hip);
        options.isolation = libaccel::Isolation::process;
        // A helper is given the library path that this process started with.
        options.helper_path =
            kernel.root.write_script("helper", "LD_LIBRARY_PATH='" + built("sim") + "' exec '" +
                                                   built("../accel-probe") + "' \"$@\"");
        options.root = kernel.root.path();
        options.topology = true;
    }

    // `way` is the host bridge's bus, and then the bus and device of each port and of the GPU, as
    // in "00 00:02 03:00". Every link is PCIe 3.0 x16.
    void plug(const std::string &way, int node, const std::string &cpus = "0-7") {
        const std::vector<std::string> steps = words_of(way);
        std::string folder = "devices/pci0000:" + steps[0];
        for (std::size_t i = 1; i < steps.size(); i++) {
            folder += "/0000:" + steps[i] + ".0";
            const Variables files{{"class", i + 1 == steps.size() ? "0x030200" : "0x060400"},
                                  {"vendor", "0x8086"},
                                  {"numa_node", std::to_string(node)},
                                  {"local_cpulist", cpus},
                                  {"max_link_speed", "8.0 GT/s PCIe"},
                                  {"max_link_width", "16"},
                                  {"power/runtime_status", "active"}};
            for (const auto &[name, value] : files)
                kernel.root.write("sys/" + folder + ('/' + name), value + '\n');
            if (!std::filesystem::exists(kernel.root.path(pci_folder(steps[i]))))
                kernel.root.link(pci_folder(steps[i]), "../../../" + folder);
        }
    }
    void set(const std::string &device, const std::string &file, const std::string &value) {
        kernel.root.write(pci_folder(device) + '/' + file, value + '\n');
    }
    void add(const char *gpu, const std::string &way, int node, const std::string &more = "",
             const std::string &cpus = "0-7") {
        plug(way, node, cpus);
        drivers += cuda_gpu(gpu, "pci=0000:" + words_of(way).back() + ".0\n" + more);
    }
    void add_two(const char *gpu, const std::string &first, const std::string &second) {
        add(gpu, "00 00:01 01:00", 0, first);
        add(gpu, "00 00:02 02:00", 0, second);
    }

    // Its hybrid cube mesh is three rings, each of which visits every GPU.
    void add_dgx_1() {
        const std::vector<std::string> buses{"06", "07", "0a", "0b", "85", "86", "89", "8a"};
        std::vector<std::string> wires(8, "nvlink_mbps=25781\nnvlinks=");
        for (const std::string ring : {"03215674", "03215674", "01375462"}) {
            for (std::size_t i = 0; i < ring.size(); i++) {
                const auto from = static_cast<std::size_t>(ring[i] - '0');
                const auto to = static_cast<std::size_t>(ring[(i + 1) % ring.size()] - '0');
                wires[from] += buses[to] + ' ';
                wires[to] += buses[from] + ' ';
            }
        }
        const std::vector<std::string> switches{
            "00 00:02 03:00 04:", "00 00:03 08:00 09:", "80 80:02 82:00 83:", "80 80:03 87:00 88:"};
        for (std::size_t i = 0; i < 8; i++) {
            add(v100, switches[i / 2] + (i % 2 == 0 ? "08 " : "10 ") + buses[i] + ":00",
                i < 4 ? 0 : 1, wires[i], i < 4 ? "0-19,40-59" : "20-39,60-79");
        }
    }

    Json discover(const Variables &more = {}) {
        machine.emplace(drivers);
        std::map<std::string, ScopedVariable> variables;
        for (const Variables &each : {more, machine->variables}) {
            for (const auto &[name, value] : each) variables.try_emplace(name, name, value);
        }
        return Json::parse(libaccel::to_json(libaccel::discover(options)));
    }
    std::string first_link() { return link_between(discover(), "cuda:0", "cuda:1"); }

    // Holds the machine to what `nvidia-smi topo -m` printed, where an NVLink carries 25 GB/s.
    void expect_matrix(const std::string &name) {
        const Variables kinds{{"PIX", "pcie-switch 15.7"},
                              {"PXB", "pcie-switch 15.7"},
                              {"PHB", "host-bridge 15.7"},
                              {"NODE", "numa-node 15.7"},
                              {"SYS", "cross-node"}};
        std::istringstream lines(read_file(source("tests/data/matrices/" + name)));
        std::vector<std::vector<std::string>> rows;
        for (std::string line; std::getline(lines, line);) {
            if (line.starts_with("GPU")) rows.push_back(words_of(line));
        }
        ASSERT_GE(rows.size(), 5U);
        const Json ours = discover();
        EXPECT_EQ(ours["links"].size(), rows.size() * (rows.size() - 1) / 2);
        for (std::size_t a = 0; a < rows.size(); a++) {
            const std::string id = "cuda:" + std::to_string(a);
            for (std::size_t b = 0; b < rows.size(); b++) {
                const std::string &cell = rows[a][b + 1];
                if (a == b) continue;
                EXPECT_EQ(link_between(ours, id, "cuda:" + std::to_string(b)),
                          cell.starts_with("NV")
                              ? "nvlink " + std::to_string(25 * std::stoi(cell.substr(2)))
                              : kinds.at(cell))
                    << a << " to " << b;
            }
            EXPECT_EQ(device(ours, id)["local_cpus"], rows[a][rows.size() + 1]);
            if (rows[a].size() > rows.size() + 2) {
                EXPECT_EQ(device(ours, id)["numa_node"], std::stoi(rows[a].back()));
            }
        }
        EXPECT_EQ(Json::parse(accel::System::parse_snapshot(ours.dump()).json()), ours);
    }

    Topology kernel{2};
    std::string drivers;
    libaccel::Options options;
    std::optional<Machine> machine;

private:
    static std::string pci_folder(const std::string &device) {
        return "sys/bus/pci/devices/0000:" + device + ".0";
    }
};

TEST_F(Links, ADgx1IsAsPublished) {
    add_dgx_1();
    expect_matrix("dgx-1.txt");
}

TEST_F(Links, AnNvSwitchMachineIsAsPublished) {
    for (int i = 0; i < 8; i++) {
        const std::string bus = std::to_string(i + 1);
        add(h100, bus + "0 " + (bus + "0:01 ") + (bus + "1:00"), i / 4,
            "nvlink_mbps=26562\nnvlinks=" + repeated("switch", 18),
            i < 4 ? "0-55,112-167" : "56-111,168-223");
    }
    expect_matrix("nvswitch.txt");
}

// Each socket has a switch with two boards below it, and each board has a switch with two GPUs.
TEST_F(Links, ATwoSocketPcieServerIsAsPublished) {
    for (const char *way :
         {"00 00:02 02:00 03:08 04:00 05:08 06:00", "00 00:02 02:00 03:08 04:00 05:10 07:00",
          "00 00:02 02:00 03:10 08:00 09:08 0a:00", "00 00:02 02:00 03:10 08:00 09:10 0b:00"})
        add("Tesla K80", way, 0, "", "0-13");
    for (const char *way :
         {"80 80:02 82:00 83:08 84:00 85:08 86:00", "80 80:02 82:00 83:08 84:00 85:10 87:00",
          "80 80:02 82:00 83:10 88:00 89:08 8a:00", "80 80:02 82:00 83:10 88:00 89:10 8b:00"})
        add("Tesla K80", way, 1, "", "14-27");
    expect_matrix("two-sockets.txt");
}

TEST_F(Links, CardsOnSeveralHostBridgesAreAsPublished) {
    add(rtx4090, "c0 c0:01 c1:00", 1, "", "8-15,24-31");
    for (const char *way : {"00 00:01 01:00", "00 00:03 02:00", "40 40:01 41:00", "40 40:03 42:00"})
        add(rtx4090, way, 0, "", "0-7,16-23");
    expect_matrix("host-bridges.txt");
}

TEST_F(Links, FollowTheGpusThatAreVisible) {
    add_dgx_1();
    const Json some = discover({{"CUDA_VISIBLE_DEVICES", "4,0,5"}});
    EXPECT_EQ(link_between(some, "cuda:0", "cuda:1"), "nvlink 50");
    EXPECT_EQ(link_between(some, "cuda:0", "cuda:2"), "nvlink 25");
    EXPECT_EQ(link_between(some, "cuda:1", "cuda:2"), "cross-node");
    EXPECT_EQ(device(some, "cuda:0")["numa_node"], 1);
}

// Half of the datasheets' 160, 600, 112.5 and 1,800 GB/s, which count both directions.
TEST_F(Links, NvLinkRatesAreTheDatasheetsWhetherOrNotNvmlGivesOne) {
    const std::tuple<const char *, int, const char *, const char *> gpus[] = {
        {"Tesla P100-PCIE-16GB", 4, "20000", "nvlink 80"},
        {a100, 12, "25000", "nvlink 300"},
        {rtx3090, 4, "14062", "nvlink 56.2"},
        {"NVIDIA B200", 18, "53125", "nvlink 900"}};
    for (const auto &[gpu, count, signal, expected] : gpus) {
        for (const std::string &rate : {std::string("\nnvlink_mbps=") + signal, std::string()}) {
            drivers.clear();
            add_two(gpu, "nvlinks=" + repeated("02", count) + rate,
                    "nvlinks=" + repeated("01", count) + rate);
            EXPECT_EQ(first_link(), expected) << gpu << rate;
        }
    }
}

TEST_F(Links, ALaterGpuHasTheRateThatNvmlGivesOrNone) {
    const std::string later = "compute_capability=14.0\nnvlinks=" + repeated("switch", 36);
    add_two(h100, later, later);
    EXPECT_EQ(first_link(), "nvlink");
    drivers += "nvlink_mbps=50000\n";
    EXPECT_EQ(first_link(), "nvlink 1800");
}

TEST_F(Links, OnlyNvLinksThatWorkAndReachThePeerCount) {
    const std::tuple<const char *, const char *, const char *> wirings[] = {
        {"off 02 cpu 02 7f", "01 off 01 cpu", "nvlink 50"},
        {"switch asleep switch", "switch switch asleep asleep", "nvlink 75"},
        {"off off", "off off", "host-bridge 15.7"},
        {"cpu cpu", "cpu cpu", "host-bridge 15.7"},
        {"switch", "off", "host-bridge 15.7"},
        {"switch", "switch\nfabric_partition=1", "host-bridge 15.7"}};
    for (const auto &[first, second, expected] : wirings) {
        drivers.clear();
        add_two(h100, std::string("nvlinks=") + first, std::string("nvlinks=") + second);
        EXPECT_EQ(first_link(), expected) << first << " and " << second;
    }
}

TEST_F(Links, APciPathIsNotGivenWhereNvLinkMayBeBetter) {
    const std::pair<const char *, const char *> faults[] = {
        {"init_result=9", "unknown"},
        {"on_links=crash", "unknown"},
        {"link_errors=nvmlDeviceGetNvLinkState=13", "unknown"},
        {"link_errors=nvmlDeviceGetNvLinkState=15", "unknown"},
        {"link_errors=nvmlDeviceGetNvLinkRemoteDeviceType=13 nvmlDeviceGetFieldValues=13",
         "unknown"},
        {"link_errors=nvmlDeviceGetNvLinkRemoteDeviceType=13", "nvlink 50"},
        {"link_errors=nvmlDeviceGetNvLinkRemotePciInfo_v2=3 nvmlDeviceGetP2PStatus=13",
         "nvlink 50"}};
    for (const auto &[fault, expected] : faults) {
        drivers = std::string("[nvml]\n") + fault + '\n';
        add_two(a100, "nvlinks=switch switch", "nvlinks=switch switch");
        const Json snapshot = discover();
        EXPECT_EQ(link_between(snapshot, "cuda:0", "cuda:1"), expected) << fault;
        EXPECT_EQ(device(snapshot, "cuda:1")["numa_node"], 0) << fault;
    }
}

TEST_F(Links, AGpuMadeWithoutNvLinkNeedsNoNvml) {
    drivers = "[nvml]\ninit_result=9\n";
    add(rtx4090, "00 00:01 01:00", 0);
    add(a100, "00 00:02 02:00", 0);
    EXPECT_EQ(first_link(), "host-bridge 15.7");
}

TEST_F(Links, AMigSliceHasItsCardsPlaceButNotItsNvLinks) {
    add("NVIDIA A100 80GB PCIe MIG 1g.10gb", "00 00:01 01:00", 0, "nvlinks=02");
    add("NVIDIA A100 80GB PCIe MIG 1g.10gb", "00 00:01 01:00", 0, "nvlinks=02");
    add("NVIDIA A100 80GB PCIe MIG 1g.10gb", "00 00:02 02:00", 0, "nvlinks=01");
    const Json snapshot = discover();
    EXPECT_EQ(link_between(snapshot, "cuda:0", "cuda:1"), "unknown");
    EXPECT_EQ(link_between(snapshot, "cuda:0", "cuda:2"), "host-bridge 15.7");
    EXPECT_EQ(device(snapshot, "cuda:1")["local_cpus"], "0-7");
}

// By the PCIe specifications, sixteen lanes carry 4, 8, 15.75, 31.5, 63 and 121 GB/s.
TEST_F(Links, APciePathHasTheRateOfItsNarrowestLink) {
    add(t4, "00 00:01 01:00 02:08 03:00", 0);
    add(t4, "00 00:01 01:00 02:10 04:00", 0);
    add(t4, "00 00:02 05:00", 0);
    set("00:01", "max_link_width", "4");
    EXPECT_EQ(link_between(discover(), "cuda:0", "cuda:2"), "host-bridge 3.9");
    const Variables rates{{"2.5 GT/s PCIe", " 4"},
                          {"5 GT/s", " 8"},
                          {"8 GT/s", " 15.7"},
                          {"16.0 GT/s PCIe", " 31.5"},
                          {"32.0 GT/s PCIe", " 63"},
                          {"64.0 GT/s PCIe", " 121"},
                          {"Unknown", ""}};
    for (const char *end : {"02:08", "03:00", "02:10"})
        set(end, "max_link_speed", "64.0 GT/s PCIe");
    for (const auto &[speed, rate] : rates) {
        set("04:00", "max_link_speed", speed);
        EXPECT_EQ(first_link(), "pcie-switch" + rate) << speed;
    }
}

TEST_F(Links, TheLinkOfASleepingGpuIsNotRead) {
    add_two(rtx4090, "", "");
    set("02:00", "power/runtime_status", "suspended");
    EXPECT_EQ(first_link(), "host-bridge");
}

TEST_F(Links, ANodeOfMinusOneProvesNothing) {
    add(t4, "00 00:01 01:00", -1, "", "0-63");
    add(t4, "80 80:01 81:00", -1, "", "0-63");
    add(t4, "80 80:02 82:00", -1, "", "0-63");
    const Json snapshot = discover();
    EXPECT_EQ(device(snapshot, "cuda:0")["numa_node"], nullptr);
    EXPECT_EQ(device(snapshot, "cuda:0")["local_cpus"], nullptr);
    EXPECT_EQ(link_between(snapshot, "cuda:0", "cuda:1"), "unknown");
    EXPECT_EQ(link_between(snapshot, "cuda:1", "cuda:2"), "host-bridge 15.7");
    kernel.root.write("sys/devices/system/node/online", "0\n");
    EXPECT_EQ(first_link(), "numa-node 15.7");
}

TEST_F(Links, AVirtualMachinesTreeProvesOnlyWhatItsHostChoseToShow) {
    add(t4, "00 00:04", 0);
    add(t4, "00 00:05", 0);
    add(t4, "00 00:06 01:00", 0);
    add(t4, "00 00:07 02:00 03:00 04:00", 1);
    add(t4, "00 00:07 02:00 03:01 05:00", 1);
    for (const char *port : {"00:06", "00:07"}) set(port, "vendor", "0x1b36");
    const Json two_nodes = discover();
    EXPECT_EQ(link_between(two_nodes, "cuda:0", "cuda:1"), "numa-node");
    EXPECT_EQ(link_between(two_nodes, "cuda:0", "cuda:3"), "cross-node");
    EXPECT_EQ(link_between(two_nodes, "cuda:3", "cuda:4"), "pcie-switch");

    kernel.root.write("sys/devices/system/node/online", "0\n");
    const Json one_node = discover({{"CUDA_VISIBLE_DEVICES", "0,1,2"}});
    EXPECT_EQ(one_node["links"], Json::array());
}

TEST_F(Links, AGpuThatIsNotOnTheBusHasNoPlace) {
    plug("00 00:00 01:00", 0);
    drivers = cuda_gpu("Orin", "pci=0000:00:00.0") + cuda_gpu(t4, "pci=0000:65:00.0");
    const Json snapshot = discover();
    EXPECT_EQ(device(snapshot, "cuda:0")["numa_node"], nullptr);
    EXPECT_EQ(device(snapshot, "cuda:1")["numa_node"], nullptr);
    EXPECT_EQ(snapshot["links"], Json::array());
}

TEST_F(Links, NothingIsReadUnlessItIsAskedForAndOneGpuNeedsNoNvml) {
    add_two(a100, "nvlinks=02", "nvlinks=01");
    EXPECT_EQ(device(discover({{"CUDA_VISIBLE_DEVICES", "0"}}), "cuda:0")["numa_node"], 0);
    EXPECT_EQ(machine->calls("nvmlInit"), 0);
    options.free_memory = true;
    EXPECT_EQ(first_link(), "nvlink 25");
    EXPECT_EQ(machine->calls("nvmlInit"), 1);

    options.topology = options.free_memory = false;
    const Json plain = discover();
    EXPECT_EQ(plain["links"], Json::array());
    EXPECT_EQ(device(plain, "cuda:0")["numa_node"], nullptr);
    EXPECT_EQ(machine->calls("nvmlInit"), 0);
}

// The facts of the trees in ROCm/k8s-device-plugin's testdata.
class Xgmi : public Links {
protected:
    // It has a PCIe link to a CPU's node, and XGMI links to others by their bandwidth in MB/s.
    void add_node(const char *processor, const Figures &figures, int cpu,
                  const std::map<int, int> &peers) {
        const std::string folder = kernel.add(amd_record(processor), figures) + "/io_links/";
        int count = 0;
        const auto write = [&](int type, int to, int bandwidth) {
            kernel.root.write(folder + std::to_string(count++) + "/properties",
                              "type " + std::to_string(type) + "\nnode_to " + std::to_string(to) +
                                  "\nmax_bandwidth " + std::to_string(bandwidth) + '\n');
        };
        write(2, cpu, 32000);
        for (const auto &[peer, bandwidth] : peers) write(11, peer, bandwidth);
    }
    void add_mi210s() {
        const std::uint64_t buses[] = {0x63, 0x43, 0x03, 0x26, 0xe3, 0xc3, 0x83, 0xa3};
        for (int gpu = 0; gpu < 8; gpu++) {
            std::map<int, int> peers;
            for (int peer = gpu / 4 * 4; peer < gpu / 4 * 4 + 4; peer++) peers[peer + 2] = 50000;
            peers.erase(gpu + 2);
            add_node("gfx90a", {{"location_id", buses[gpu] * 256}, {"hive_id", gpu / 4 + 7}},
                     gpu / 4, peers);
        }
    }
    static std::string hip(int index) { return "hip:" + std::to_string(index); }
};

// AMD gives an MI210's link as 100 GB/s, counting both directions.
TEST_F(Xgmi, EightMi210sAreTwoGroupsOfFour) {
    add_mi210s();
    const Json snapshot = discover();
    for (int a = 0; a < 8; a++) {
        EXPECT_EQ(device(snapshot, hip(a))["numa_node"], a / 4);
        for (int b = 0; b < a; b++) {
            EXPECT_EQ(link_between(snapshot, hip(a), hip(b)),
                      a / 4 == b / 4 ? "xgmi 50" : "cross-node");
        }
    }
    EXPECT_EQ(Json::parse(accel::System::parse_snapshot(snapshot.dump()).json()), snapshot);
    options.topology = false;
    EXPECT_EQ(discover()["links"], Json::array());
}

TEST_F(Xgmi, LinksTakeHipsOwnNumbers) {
    add_mi210s();
    const Json snapshot = discover({{"ROCR_VISIBLE_DEVICES", "7,0,4"}});
    EXPECT_EQ(snapshot["links"].size(), 3U);
    EXPECT_EQ(link_between(snapshot, "hip:0", "hip:2"), "xgmi 50");
    EXPECT_EQ(link_between(snapshot, "hip:0", "hip:1"), "cross-node");
}

TEST_F(Xgmi, PartitionsAreNearestToThoseOfTheirOwnCard) {
    for (int part = 0; part < 6; part++) {
        std::map<int, int> peers;
        for (int peer = 0; peer < 6; peer++) peers[peer + 2] = peer / 3 == part / 3 ? 819200 : 0;
        peers.erase(part + 2);
        add_node("gfx942", {{"location_id", 0x500 + part / 3 * 0x2200 + part % 3}}, part / 3,
                 peers);
    }
    plug("20 20:01 27:00", 1, "8-15");
    const Json snapshot = discover();
    for (int a = 0; a < 6; a++) {
        for (int b = 0; b < a; b++) {
            EXPECT_EQ(link_between(snapshot, hip(a), hip(b)),
                      a / 3 == b / 3 ? "xgmi 819.2" : "xgmi");
        }
    }
    EXPECT_EQ(device(snapshot, "hip:5")["local_cpus"], "8-15");
}

TEST_F(Xgmi, AHiveIsJoinedEvenIfItsLinksCannotBeRead) {
    for (int i = 0; i < 2; i++) {
        const std::string folder = kernel.add(amd_record("gfx90a"), {{"hive_id", 7}});
        kernel.root.write(folder + "/io_links/0/properties", "garbage\n");
    }
    EXPECT_EQ(link_between(discover(), "hip:0", "hip:1"), "xgmi");
}

TEST_F(Xgmi, ALinkToTheFirstCpuAloneProvesNoNode) {
    for (int i = 0; i < 2; i++) add_node("gfx1100", {}, 0, {});
    const Json snapshot = discover();
    EXPECT_EQ(device(snapshot, "hip:0")["numa_node"], nullptr);
    EXPECT_EQ(snapshot["links"], Json::array());
}

TEST_F(Xgmi, RadeonsAndOtherVendorsGpusAreJoinedByPcie) {
    for (int i = 0; i < 2; i++) add_node("gfx1100", {}, 0, {});
    plug("00 00:01 02:00", 0);
    plug("00 00:02 03:00", 0);
    drivers = "[nvml]\ninit_result=9\n";
    add(a100, "40 40:01 41:00", 0);
    const Json snapshot = discover();
    EXPECT_EQ(link_between(snapshot, "hip:0", "hip:1"), "host-bridge 15.7");
    EXPECT_EQ(link_between(snapshot, "cuda:0", "hip:1"), "numa-node 15.7");
}

TEST(TopologyCommand, GivesTheSameLinksInProcessIsolatedAndFromTheCache) {
    const Machine machine(cuda_gpu(a100, "nvlinks=02 02") + cuda_gpu(a100, "nvlinks=01 01"));
    const Json links = Json::parse(
        R"([{"a": "cuda:0", "b": "cuda:1", "kind": "nvlink", "bandwidth": 50000000000}])");
    EXPECT_EQ(machine.accel({"select", "--max-age", "60"}).status, 0);
    EXPECT_EQ(machine.json({"topology", "--backends", "cuda", "--max-age", "60"})["links"], links);
    EXPECT_EQ(machine.json({"topology", "--backends", "cuda", "--max-age", "60"})["links"], links);
    EXPECT_EQ(machine.calls("nvmlInit"), 1);
    EXPECT_EQ(machine.json({"topology", "--in-process"})["links"], links);
    EXPECT_EQ(machine.json({"list"})["links"], links);
    EXPECT_EQ(machine.json({"list", "--type", "gpu"})["links"], links);
    EXPECT_EQ(machine.json({"list", "--type", "cpu"})["links"], Json::array());
}

TEST(TopologyCommand, PrintsTheMatrixAndMarksWhatIsUnknown) {
    Machine machine("");
    const std::string mock = machine.scratch.write("mock.json", R"({"format": 1, "devices": [
        {"id": "cuda:0", "name": "A", "pci": "0000:01:00.0", "numa_node": 0, "local_cpus": "0-3"},
        {"id": "cuda:1", "name": "B"}, {"id": "hip:0", "numa_node": 1}], "links": [
        {"a": "cuda:1", "b": "cuda:0", "kind": "nvlink", "bandwidth": 56.25e9},
        {"a": "cuda:0", "b": "hip:0", "kind": "cross-node"}]})");
    EXPECT_EQ(machine.accel({"topology", "--from", mock}).out,
              "        cuda:0  cuda:1  hip:0\n"
              "cuda:0  -       NV 56   CROSS\n"
              "cuda:1  NV 56   -       ?\n"
              "hip:0   CROSS   ?       -\n\n"
              "NV     nvlink      NVLink, direct or through NVSwitches\n"
              "CROSS  cross-node  PCIe, and the link between two NUMA nodes\n"
              "?      unknown     The system and the drivers do not say\n"
              "The numbers are GB/s in one direction.\n\n"
              "ID      NAME  PCI           NUMA NODE  LOCAL CPUS\n"
              "cuda:0  A     0000:01:00.0  0          0-3\n"
              "cuda:1  B     ?             ?          ?\n"
              "hip:0   ?     ?             1          ?\n");
    EXPECT_EQ(device(machine.json({"topology", "--from", mock}), "cuda:0")["local_cpus"], "0-3");
    EXPECT_THAT(machine.accel({"show", "cuda:0", "--from", mock}).out,
                AllOf(testing::ContainsRegex("numa node +0\n"),
                      testing::ContainsRegex("local cpus +0-3\n")));
    EXPECT_THAT(machine.accel({"topology", "--backends", "cpu"}).out, HasSubstr("No GPU"));
}

TEST(TopologyCommand, ListsTheLinksOfAMachineTooLargeForAMatrix) {
    Json snapshot = snapshot_of(std::vector(300, recorded(t4)));
    snapshot["links"] = {{{"a", "cuda:7"}, {"b", "cuda:299"}, {"kind", "pcie-switch"}}};
    Machine machine("");
    const std::string mock = machine.scratch.write("mock.json", snapshot.dump());
    EXPECT_THAT(machine.accel({"topology", "--from", mock}).out,
                testing::StartsWith("cuda:7  cuda:299  SW\n\n"));
}

}  // namespace
}  // namespace test::discovery_topology
