#include <random>
#include <sstream>

#include "support/mock.hpp"
#include "support/topology.hpp"

// AMD's own HIP runtime and libaccel each list the same simulated machine.
namespace test::amd_real_runtime {
namespace {

// Draws a machine and its variables.
class Draw {
public:
    explicit Draw(unsigned seed) : random_(seed), topology_(one_in(4) ? 2 : 1) {
        for (unsigned cards = 1 + below(4); cards > 0; cards--) add_card();
        if (one_in(40)) topology_.deny("/dev/kfd", pick({ENOENT, EACCES, EPERM}));
        topology_.root.write("sys/module/amdgpu/parameters/noretry", "1\n");
        variables = topology_.variables();
        // The runtime's code for images crashes where an MI300, which has none, joins other GPUs.
        variables["HSA_DISABLE_IMAGE"] = "1";
        if (!has_rdna_) variables["SIM_XNACK"] = "1";
        if (one_in(5)) variables["HSA_XNACK"] = pick({"0", "1"});
        if (one_in(5)) variables["HSA_OVERRIDE_GFX_VERSION"] = version();
        while (one_in(4))
            variables["HSA_OVERRIDE_GFX_VERSION_" + std::to_string(below(5))] = version();
        for (const char *name : {"ROCR_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES",
                                 "CUDA_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL"}) {
            if (one_in(3)) variables[name] = list();
        }
    }

    Variables variables;

private:
    // The standard's distributions differ between libraries.
    unsigned below(std::size_t limit) { return static_cast<unsigned>(random_() % limit); }
    bool one_in(unsigned n) { return below(n) == 0; }
    template <class T>
    T pick(std::initializer_list<T> choices) {
        return choices.begin()[below(choices.size())];
    }

    // Only processors that this release of the runtime knows.
    void add_card() {
        const std::string processor =
            pick({"gfx906", "gfx90c", "gfx90a", "gfx942", "gfx942", "gfx1031", "gfx1032", "gfx1036",
                  "gfx1100", "gfx1102", "gfx1151", "gfx1201"});
        has_rdna_ = has_rdna_ || processor.size() == 7;
        const std::uint64_t bus = 1 + (below(16) << 4U) + gpus_ % 15;
        const std::uint64_t id =
            one_in(4) ? 0 : 0xab00'0000'0000'0000 + (std::uint64_t{random_()} << 22U);
        std::ostringstream uuid;
        uuid << "GPU-" << std::hex << id;
        uuids_.push_back(id != 0 ? uuid.str() : "GPU-XX");
        const std::uint64_t capability = one_in(2) ? 0x04002280 : 0x2280;
        const unsigned parts = processor == "gfx942" ? pick({1U, 2U, 4U}) : 1;
        for (unsigned part = 0; part < parts; part++) {
            // Its memory tells each node from the others.
            const std::uint64_t minor = 128 + gpus_++;
            const std::string folder = topology_.add(
                amd_record(processor), {{"location_id", bus * 256 + part},
                                        {"unique_id", id},
                                        {"capability", capability},
                                        {"drm_render_minor", minor},
                                        {"size_in_bytes", std::uint64_t{gpus_} << 30U}});
            const std::string render_node = "/dev/dri/renderD" + std::to_string(minor);
            if (one_in(8)) {
                topology_.deny(render_node, pick({ENOENT, ENOENT, EPERM, EPERM, EACCES}));
            } else if (one_in(12)) {
                for (const char *file : {"/gpu_id", "/properties"})
                    topology_.deny('/' + folder + file, EPERM);
            }
        }
    }

    std::string version() {
        if (!one_in(3)) return pick({"10.3.0", "11.0.0", "9.0.0", "9.0.10", "9.4.2", "12.0.1"});
        return pick({"10.3.9", "1.16.0", "0.0.0", "63.0.0", "64.0.0", " 10.3.0", "+10. 3.00",
                     "10.3.0 ", "10.3", "10.3.0.", "gfx1030", "\"10.3.0\"", "9.0.a", ""});
    }

    std::string item() {
        if (one_in(8)) {
            return pick({"", " ", "-1", "-0", "+1", "01", "0x1", "0X0", " 1", "0 ", "99", "1a",
                         "all", "GPU-", "GPU-XX", "4294967296"});
        }
        if (!one_in(4)) return std::to_string(below(one_in(2) ? gpus_ : (gpus_ + 1) / 2));
        std::string uuid = uuids_[below(uuids_.size())].substr(0, pick({6U, 9U, 20U, 20U}));
        if (one_in(4)) {
            for (char &letter : uuid) letter = static_cast<char>(std::toupper(letter));
        }
        return uuid;
    }

    std::string list() {
        std::string items = item();
        for (unsigned more = below(4); more > 0; more--) items += ',' + item();
        return items;
    }

    std::mt19937 random_;
    Topology topology_;
    unsigned gpus_ = 0;
    bool has_rdna_ = false;
    std::vector<std::string> uuids_;
};

// Compares a device with a line of list-hip's.
void expect_same(const Json &ours, const std::string &line, bool wishes_xnack) {
    std::istringstream words(line);
    std::string target;
    std::string address;
    words >> target >> address;
    EXPECT_EQ(ours["effective_arch"], target.substr(0, target.find(':')));
    if (ours["effective_arch"] == ours["arch"]) {
        // Whether the kernel grants HSA_XNACK=1 is unknown to us.
        const std::string stated = ours["gfx_target"];
        const bool unknown = wishes_xnack && stated.find(":xnack") == std::string::npos;
        EXPECT_EQ(stated, unknown ? target.substr(0, target.find(":xnack")) : target);
    }
    EXPECT_EQ(ours["pci"], address.substr(0, address.size() - 1) + '0');
    for (const Json &figure :
         {ours["total_memory"], ours["clock_mhz"], ours["sub_group_sizes"][0],
          ours["limits"]["max_work_group_size"], ours["limits"]["local_memory"]}) {
        std::uint64_t theirs = 0;
        words >> theirs;
        EXPECT_EQ(figure, theirs) << line;
    }
}

TEST(RealHip, ListsTheSameDevicesInTheSameOrderOnEveryDrawnMachine) {
    const char *prefix = std::getenv("HIP_PREFIX");
    if (emulated()) GTEST_SKIP() << "AMD's runtime is x86-64's";
    if (prefix == nullptr) GTEST_SKIP() << "./dev drivers installs AMD's runtime";
    const char *wanted = std::getenv("HIP_MACHINES");
    const unsigned long machines = wanted != nullptr ? std::stoul(wanted) : 200;
    std::size_t with_devices = 0;
    for (unsigned seed = 0; seed < machines; seed++) {
        const Draw draw(seed);
        SCOPED_TRACE("seed " + std::to_string(seed) + ": " + Json(draw.variables).dump());
        const Outcome hip = run(
            {built("amd/list-hip"), std::string(prefix) + "/lib/libamdhip64.so.6"}, draw.variables);
        EXPECT_EQ(hip.status, 0) << hip.err;
        const Outcome accel =
            run({built("../accel"), "list", "--backends", "hip", "--json"}, draw.variables);
        const Json snapshot = Json::parse(accel.out);

        const bool wishes_xnack =
            draw.variables.contains("HSA_XNACK") && draw.variables.at("HSA_XNACK") == "1";
        std::istringstream lines(hip.out);
        std::size_t count = 0;
        for (std::string line; std::getline(lines, line); count++) {
            const Json ours = device(snapshot, "hip:" + std::to_string(count));
            EXPECT_NE(ours, nullptr) << hip.out;
            if (ours != nullptr) expect_same(ours, line, wishes_xnack);
        }
        EXPECT_EQ(snapshot["devices"].size(), count + 1) << hip.out;
        with_devices += count > 0 ? 1 : 0;
    }
    // Two empty lists agree too easily.
    EXPECT_GT(with_devices, machines / 2);
    RecordProperty("with_devices", std::to_string(with_devices));
}

}  // namespace
}  // namespace test::amd_real_runtime
