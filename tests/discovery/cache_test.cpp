#include "discovery/cache.hpp"

#include <filesystem>
#include <future>
#include <sstream>
#include <thread>

#include "backends/registry.hpp"
#include "support/mock.hpp"

namespace test::discovery_cache {
namespace {

namespace fs = std::filesystem;

constexpr const char *foreign_loaders =
    "under the emulator this machine's OpenCL and Vulkan loaders fail, and a failure is not kept";

class Cache : public testing::Test {
protected:
    // Whether the driver had to be loaded.
    bool probes(std::vector<std::string> arguments = {"select"}, const char *max_age = "3600") {
        const int before = machine.calls("load libcuda");
        arguments.insert(arguments.end(), {"--max-age", max_age});
        const Outcome outcome = machine.accel(arguments);
        EXPECT_EQ(outcome.status, 0) << outcome.err;
        return machine.calls("load libcuda") > before;
    }
    [[nodiscard]] fs::path entry() const {
        return fs::directory_iterator(machine.scratch.path("cache/libaccel"))->path();
    }

    Machine machine{cuda_gpu(t4) + cuda_gpu(a100)};
};

TEST_F(Cache, IsOptInAndThenAnswersWithNoDriverLoaded) {
    EXPECT_EQ(machine.accel({"select"}).out, "cuda:1\n");
    EXPECT_FALSE(fs::exists(machine.scratch.path("cache")));
    EXPECT_TRUE(probes());
    EXPECT_FALSE(probes());
    EXPECT_EQ(machine.accel({"select", "--max-age", "60"}).out, "cuda:1\n");
    // There the entry has the access list of the user's own folder.
    if (on_windows) return;
    EXPECT_EQ(fs::status(entry()).permissions(), fs::perms::owner_read | fs::perms::owner_write);
    EXPECT_EQ(fs::status(entry().parent_path()).permissions(), fs::perms::owner_all);
}

TEST_F(Cache, AHitGivesTheSameDevicesAndSaysWhereItIsFrom) {
    if (emulated()) GTEST_SKIP() << foreign_loaders;
    std::vector<std::string> list{"list", "--type", "gpu", "--max-age", "60"};
    // The simulated HIP runtime would be asked there, and its failure is not kept.
    if (on_windows) list.insert(list.end(), {"--backends", "cuda"});
    const Json live = machine.json(list);
    EXPECT_EQ(machine.json(list), live);
    EXPECT_THAT(machine.accel(list).err, HasSubstr("from the cache"));
    EXPECT_EQ(machine.calls("cuInit"), 1);
}

TEST_F(Cache, AnEntryExpires) {
    EXPECT_TRUE(probes());
    std::this_thread::sleep_for(std::chrono::milliseconds(1050));
    EXPECT_TRUE(probes({"select"}, "1"));
}

TEST_F(Cache, FreeMemoryIsNeverKeptAndASelectionThatNeedsItProbes) {
    EXPECT_TRUE(probes({"select", "--min-free-memory", "1GB"}));
    EXPECT_TRUE(probes({"select", "--min-free-memory", "1GB"}));
    EXPECT_FALSE(probes({"show", "--backends", "cuda"}));
    EXPECT_EQ(machine.json({"show", "--backends", "cuda", "--max-age", "60"})["free_memory"],
              nullptr);
}

TEST_F(Cache, TheCpusLimitsAreNotKept) {
    EXPECT_TRUE(probes());
    EXPECT_THAT(read_file(entry().string()), Not(HasSubstr("\"cpu\"")));
}

TEST_F(Cache, AFailedProbeIsNotKept) {
    machine.scratch.write("machine", "[cuda]\ninit_result=999\n");
    EXPECT_TRUE(probes() && probes());
    machine.scratch.write("machine", cuda_gpu(t4, "query_error=999"));
    EXPECT_TRUE(probes() && probes());
    if (emulated()) return;
    machine.scratch.write("machine", "[cuda]\non_init=hang\n");
    EXPECT_EQ(machine.accel({"select", "--timeout", "0.2", "--max-age", "60"}).out, "cpu:0\n");
    EXPECT_FALSE(fs::exists(machine.scratch.path("cache")));
}

TEST_F(Cache, EachVariableAndTheBackendsArePartOfTheKey) {
    EXPECT_TRUE(probes());
    machine.variables["UNRELATED"] = "1";
    EXPECT_FALSE(probes());
    const Variables changes{{"CUDA_VISIBLE_DEVICES", "1"},
                            {"CUDA_DEVICE_ORDER", "PCI_BUS_ID"},
                            {"NVIDIA_VISIBLE_DEVICES", "0"},
                            {"CUDA_MPS_PIPE_DIRECTORY", "/run/mps"},
                            {"CONDA_PREFIX", "/opt/conda/envs/other"},
                            {"LD_LIBRARY_PATH", "/none:" + built("sim")},
                            {"ACCEL_CUDA_LIBRARY", built("sim/libcuda-old.so")}};
    for (const auto &[name, value] : changes) {
        if (on_windows && name == "LD_LIBRARY_PATH") continue;
        machine.variables[name] = value;
        EXPECT_TRUE(probes()) << name;
        EXPECT_FALSE(probes()) << name;
    }
    if (machine.json({"list"})["backends"][3]["status"] != "not-built") {
        EXPECT_TRUE(probes({"select", "--backends", "all"}));
    }
}

TEST_F(Cache, TheDriversFilesArePartOfTheKey) {
    const std::string driver = read_file(built("sim/libcuda.so.1"));
    machine.variables["LD_LIBRARY_PATH"] =
        machine.scratch.path("first") + ':' + machine.scratch.path("second");
    machine.scratch.write("second/" + file_here("libcuda.so.1"), driver);
    EXPECT_TRUE(probes());
    machine.scratch.write("second/" + file_here("libcuda.so.1"), driver + "upgraded");
    EXPECT_TRUE(probes());
    EXPECT_FALSE(probes());
    machine.scratch.write("first/" + file_here("libcuda.so.1"), driver);
    EXPECT_TRUE(probes());
}

TEST_F(Cache, ARuntimeThatIsInstalledLaterIsSeen) {
    if (emulated()) GTEST_SKIP() << foreign_loaders;
    machine.variables["LD_LIBRARY_PATH"] = "";
    machine.variables["ACCEL_CUDA_LIBRARY"] = built("sim/libcuda.so.1");
    machine.variables["CONDA_PREFIX"] = as_absolute(machine.scratch.path("conda"));
    const std::vector<std::string> doctor{"doctor", "--python", "/no/such/python"};
    EXPECT_TRUE(probes(doctor));
    EXPECT_FALSE(probes(doctor));
    machine.scratch.write(
        on_windows ? "conda/Library/bin/cudart64_13.dll" : "conda/lib/libcudart.so.13",
        read_file(built("sim/libcudart.so.13")));
    EXPECT_TRUE(probes(doctor));
}

TEST_F(Cache, ADriverOfTheWrongClassIsUnloadableAndNotKept) {
    if (has_real_driver()) GTEST_SKIP() << "a real driver is installed";
    std::string driver = read_file(built("sim/libcuda.so.1"));
    driver[4] = 1;  // EI_CLASS is ELFCLASS32
    const std::string file = machine.scratch.write("lib32/libcuda.so.1", driver);
    machine.variables["LD_LIBRARY_PATH"] = machine.scratch.path("lib32");
    const Json snapshot = machine.json({"list", "--backends", "cuda", "--max-age", "60"});
    EXPECT_EQ(snapshot["backends"][0]["status"], "unloadable");
    EXPECT_THAT(snapshot["backends"][0]["detail"].dump(), HasSubstr(file));
    EXPECT_FALSE(fs::exists(machine.scratch.path("cache")));

    machine.variables["LD_LIBRARY_PATH"] += ':' + built("sim");
    EXPECT_EQ(machine.accel({"select"}).out, "cuda:1\n");
}

TEST_F(Cache, EveryLibraryThatLdconfigListsIsKnownToBeThere) {
    SKIP_IF_EMULATED();
    // Each line ends in " => PATH".
    std::istringstream listing(run({"/sbin/ldconfig", "-p"}).out);
    int found = 0;
    for (std::string line; std::getline(listing, line);) {
        if (line.find(" => ") == std::string::npos ||
            line.find("64", line.find('(')) > line.find(')'))
            continue;
        const fs::path path = line.substr(line.find(" => ") + 4);
        if (!fs::exists(path)) continue;
        EXPECT_TRUE(libaccel::os::find_library(path.filename().string())) << path;
        found++;
    }
    if (found == 0) GTEST_SKIP() << "the loader has no cache";
    EXPECT_TRUE(libaccel::os::load_library("libno-such-driver.so.1").absent);
}

TEST_F(Cache, AnApisLibraryThatWasLoadedBeforeGivesNoEntry) {
    const std::string copy =
        machine.scratch.write("libcopy.so", read_file(built("sim/libcuda-old.so")));
    for (const bool first : {true, false}) {
        libaccel::BackendReport report;
        EXPECT_TRUE(libaccel::load_driver(report, copy));
        EXPECT_EQ(report.cacheable, first);
    }
}

TEST_F(Cache, HostsThatShareAHomeHaveAnEntryEach) {
    SKIP_IF_EMULATED();
    const auto on = [&](const char *host) {
        return run({"unshare", "-ru", "sh", "-c", R"(hostname $1 && exec "$0" select --max-age 60)",
                    built("../accel"), host},
                   machine.variables)
            .status;
    };
    if (on("one") != 0) GTEST_SKIP() << "unshare cannot give a process a host name of its own";
    for (const char *host : {"two", "one", "two"}) EXPECT_EQ(on(host), 0);
    EXPECT_EQ(machine.calls("cuInit"), 2);
}

TEST_F(Cache, CreatesNothingInAnotherUsersHome) {
    const std::string home = machine.scratch.path("home");
    fs::create_directory(home);
    if (!is_root() || run({"chown", "1234:1234", home}).status != 0)
        GTEST_SKIP() << "only root can write in another user's home";
    machine.variables["HOME"] = home;
    for (const std::string &folder : {std::string(), home + "/.cache"}) {
        machine.variables["XDG_CACHE_HOME"] = folder;
        EXPECT_TRUE(probes());
        EXPECT_TRUE(fs::is_empty(home));
    }
    machine.variables["XDG_CACHE_HOME"] = "";
    machine.variables["HOME"] = machine.scratch.path("no-home");
    EXPECT_TRUE(probes());
    EXPECT_FALSE(fs::exists(machine.scratch.path("no-home")));
    machine.variables["HOME"] = machine.scratch.path();
    EXPECT_TRUE(probes());
    EXPECT_FALSE(probes());
}

TEST_F(Cache, TheLibrarysVersionIsPartOfTheKey) {
    std::string library = read_file(built("../libaccel.so.1"));
    // Windows takes the library from beside the program.
    if (on_windows)
        machine.command = machine.scratch.write("lib/accel.exe", read_file(built("../accel.exe")));
    const auto install = [&] {
        machine.scratch.write("lib/" + file_here("libaccel.so.1"), library);
        if (!on_windows)
            machine.variables["LD_LIBRARY_PATH"] = machine.scratch.path("lib") + ':' + built("sim");
    };
    const std::vector<std::string> select =
        emulated() ? std::vector<std::string>{"select"}
                   : std::vector<std::string>{"select", "--in-process"};
    install();
    EXPECT_TRUE(probes(select));
    install();
    EXPECT_FALSE(probes(select));
    const std::string version = std::string(accel::version()) + '\0';
    for (auto at = library.find(version); at != std::string::npos;
         at = library.find(version, at + 1))
        library[at] = '9';
    install();
    EXPECT_TRUE(probes(select));
}

TEST_F(Cache, TheBootTheModuleAndTheNodesArePartOfTheKey) {
    const ScopedVariable home("XDG_CACHE_HOME", machine.scratch.path("cache"));
    libaccel::Probe probe{&libaccel::row_of(libaccel::Backend::cuda), {}};
    probe.settings.root = machine.scratch.path();
    const auto hits = [&] {
        const libaccel::Cache cache({&probe, 1}, probe.settings.root);
        const bool hit = cache.read(std::chrono::hours(1)).has_value();
        cache.write(std::vector<libaccel::BackendReport>(1));
        return hit;
    };
    const std::pair<const char *, const char *> changes[] = {
        {"proc/sys/kernel/random/boot_id", "one"},
        {"proc/sys/kernel/random/boot_id", "two"},
        {"sys/module/nvidia/version", "570"},
        {"sys/module/nvidia/version", "580"},
        {"dev/nvidia0", ""},
        {"dev/nvidia1", ""},
        {"dev/dri/renderD128", ""},
        {"dev/nvidia-caps/nvidia-cap21", ""},
        {"etc/ld.so.cache", ""},
        {"usr/lib/wsl/lib/libcuda.so.1", ""}};
    for (const auto &[file, content] : changes) {
        machine.scratch.write(file, content);
        EXPECT_FALSE(hits()) << file;
        EXPECT_TRUE(hits()) << file;
    }
    fs::permissions(machine.scratch.path("dev/nvidia0"), fs::perms::none);
    EXPECT_FALSE(hits());
}

TEST_F(Cache, ACorruptOrForeignEntryOnlyCostsTheProbe) {
    EXPECT_TRUE(probes());
    const std::string name = "cache/libaccel/" + entry().filename().string();
    const std::string good = read_file(entry().string());
    for (const std::string &bad : {std::string(), good.substr(0, good.size() / 2),
                                   std::string(good).replace(good.find("Tesla"), 1, "X")}) {
        machine.scratch.write(name, bad);
        EXPECT_TRUE(probes());
        EXPECT_FALSE(probes());
    }
    if (on_windows) return;  // which has no such bits
    fs::permissions(entry(), fs::perms::others_write, fs::perm_options::add);
    EXPECT_TRUE(probes());
}

TEST_F(Cache, NoRoomOrNoHomeOnlyCostsTheProbe) {
    machine.variables["XDG_CACHE_HOME"] = machine.scratch.write("a-file", "");
    EXPECT_TRUE(probes() && probes());
    machine.variables["XDG_CACHE_HOME"] = "/proc/read-only";
    EXPECT_TRUE(probes() && probes());
    if (emulated() || on_windows) return;
    machine.variables["XDG_CACHE_HOME"] = machine.scratch.path("cache");
    machine.variables["SIM_LOG"] = "/dev/null";
    EXPECT_EQ(run({"sh", "-c", R"(ulimit -f 1; exec "$0" select --max-age 60)", built("../accel")},
                  machine.variables)
                  .out,
              "cuda:1\n");
}

TEST_F(Cache, AVirtualGpusLicenceIsNeverKept) {
    SKIP_IF_EMULATED();
    const Machine guest(cuda_gpu(a100, "name=GRID A100-40C\nvirtualization=2\nlicensed=0"));
    for (int turn = 0; turn < 2; turn++) {
        const Json snapshot = guest.json({"list", "--backends", "cuda", "--max-age", "60"});
        EXPECT_NE(finding(snapshot, "cuda-vgpu-unlicensed"), nullptr);
    }
    EXPECT_EQ(guest.calls("cuInit"), 2);
}

TEST_F(Cache, SixteenRacingProcessesAllGetWholeAnswers) {
    const auto race = [&](bool writes) {
        std::string answers;
        for (int i = 0; i < 5; i++) {
            answers += machine
                           .accel({"select", "--count", "all", "--max-age", "60",
                                   "--min-free-memory", writes ? "1GB" : "0"})
                           .out;
        }
        return answers;
    };
    std::vector<std::future<std::string>> racers(16);
    for (std::size_t i = 0; i < racers.size(); i++)
        racers[i] = std::async(std::launch::async, race, i % 2 == 0);
    std::string whole;
    for (int i = 0; i < 5; i++) whole += "cuda:1,cuda:0\n";
    for (auto &racer : racers) EXPECT_EQ(racer.get(), whole);
    EXPECT_EQ(std::distance(fs::directory_iterator(entry().parent_path()), {}), 1);
    EXPECT_FALSE(probes());
}

}  // namespace
}  // namespace test::discovery_cache
