#include <filesystem>

#include "os/library.hpp"
#include "support/release.hpp"

namespace test::capi_guest {
namespace {

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
constexpr bool sanitized = true;
#else
constexpr bool sanitized = false;
#endif

// The scenarios are in host.cpp.
class Guest : public testing::Test {
protected:
    void play(const std::string &scenario, const std::string &more = "") {
        machine.scratch.write("machine", cuda_gpu(t4) + cuda_gpu(a100) + more);
        // By a relative path, which stops leading to the library if the host changes its folder.
        const Outcome host =
            run({program, "./" + std::filesystem::relative(built("../libaccel.so.1")).string(),
                 scenario},
                machine.variables);
        EXPECT_EQ(host.status, 0);
        EXPECT_EQ(host.out + host.err, "");
    }

    Machine machine{""};
    std::string program = built("host");
};

TEST_F(Guest, PrintsNothingAndLeavesNoHandlerDescriptorThreadOrContext) {
    play("no-trace");
    EXPECT_EQ(machine.calls("create context"), 0);
}

TEST_F(Guest, WithIsolationNeverLoadsTheDriverAndLeavesNoChild) {
    SKIP_IF_EMULATED();
    play("no-trace-isolated");
}

TEST_F(Guest, DoesNotGrowInAThousandCycles) {
    machine.variables["SIM_LOG"] = "/dev/null";
    play("cycles");
}

TEST_F(Guest, SixtyFourThreadsShareOneFirstDiscovery) {
    play("race", "[cuda]\ninit_ms=50\n");
    EXPECT_EQ(machine.calls("cuInit"), 1);
}

TEST_F(Guest, AForkDuringTheFirstUseDoesNotHangTheChild) {
    SKIP_IF_EMULATED();
    play("fork-during-first-use", "[cuda]\ninit_ms=300\n");
}

TEST_F(Guest, AChildOfAProcessThatStartedCudaIsToldSoAndCanStillIsolate) {
    SKIP_IF_EMULATED();
    play("fork-after-init");
}

TEST_F(Guest, AfterIsolationAForkedWorkerCanUseCuda) {
    SKIP_IF_EMULATED();
    play("fork-after-isolation");
}

TEST_F(Guest, IsolatesInAThreadedHostThatIgnoresSigchldAndClosedItsStreams) {
    SKIP_IF_EMULATED();
    play("awkward");
    play("awkward-crash", "[cuda]\non_init=crash\n");
}

TEST_F(Guest, AChildDiscoversThoughTheLoaderWasLockedAtTheFork) {
    SKIP_IF_EMULATED();
    if (sanitized) GTEST_SKIP() << "the sanitizer's own locks do not survive such a fork";
    play("fork-with-loader-locked");
    play("fork-while-others-discover");
}

TEST_F(Guest, AHelperThatTheHostHasReapedIsNotSignalled) {
    SKIP_IF_EMULATED();
    play("reaper", "[cuda]\non_init=crash\n");
}

TEST_F(Guest, ADriverThatWasStartedAlreadyGivesNoCacheEntry) {
    SKIP_IF_EMULATED();
    play("launcher");
}

TEST_F(Guest, ADriverThatThereIsNoRoomToLoadIsUnloadableAndNotRemembered) {
    if (sanitized || emulated()) GTEST_SKIP() << "the limits would stop the sanitizer or emulator";
    play("no-address-space");
    std::filesystem::remove_all(machine.scratch.path("cache"));
    play("no-descriptors");
}

TEST_F(Guest, EveryModeFindsTheHostsOwnDriverAndOtherProgramsDoNot) {
    SKIP_IF_EMULATED();
    if (!on_windows) play("late-library-path");
    if (has_real_driver()) GTEST_SKIP() << "a real driver is installed";
    const auto play_between_others = [&] {
        EXPECT_EQ(machine.accel({"select", "--max-age", "60"}).out, "cpu:0\n");
        play("private-driver");
        EXPECT_EQ(machine.accel({"select", "--max-age", "60"}).out, "cpu:0\n");
    };
    machine.variables["LD_LIBRARY_PATH"] = "";
    machine.variables["OWN_DRIVER"] = machine.scratch.write("private/" + file_here("libcuda.so.1"),
                                                            read_file(built("sim/libcuda.so.1")));
    play_between_others();
    if (on_windows) return;  // which has no run path

    machine.variables.erase("OWN_DRIVER");
    program = machine.scratch.path("host");
    std::filesystem::copy_file(built("host"), program);
    play_between_others();
}

TEST_F(Guest, ACancelledThreadFinishesItsCall) { play("cancelled"); }

TEST_F(Guest, TheCurrentDeviceIsThatOfTheThreadsContext) { play("current-device"); }

TEST_F(Guest, TheRuntimeIsTheOneThatTheProcessLoaded) {
    machine.variables["OWN_RUNTIME"] = as_absolute(
        machine.scratch.write(on_windows ? "wheel/cudart64_12.dll" : "wheel/libcudart-1a2b.so.12",
                              read_file(built("sim/libcudart.so.13"))));
    play("loaded-runtime", "[cudart]\nversion=12060\n");
}

TEST_F(Guest, TheProcessWideSystemIsAtWorstTheCpuWithAnError) {
    machine.variables["ACCEL_SNAPSHOT"] = "/no/such.json";
    play("failed-default");
}

#ifdef _WIN32
TEST_F(Guest, LoadsNoDriverFromWhereTheHostHasWidenedTheSearch) {
    machine.variables["PLANTED"] = std::exchange(machine.variables["LD_LIBRARY_PATH"], "");
    play("wide-search");
}

TEST_F(Guest, OutlivesFreeLibrary) { play("stays-loaded"); }

TEST_F(Guest, PutsTheThreadsErrorModeBack) { play("own-error-mode"); }

TEST_F(Guest, IsToldOfAPathInTheCodePage) { play("ansi-path"); }
#endif

class StarvedGuest : public Guest {
protected:
    void SetUp() override {
        if (sanitized) GTEST_SKIP() << "the sanitizer has its own operator new";
        machine.variables["SIM_LOG"] = "/dev/null";
    }
};

TEST_F(StarvedGuest, RunningOutOfMemoryAnywhereGivesAStatusAndLeaksNothing) {
    machine.variables["BINARY"] = source("tests/data/binaries/two-modules.a");
    play("out-of-memory");
}

TEST_F(StarvedGuest, SoItDoesInFoldersArchivesAndTheirLibraries) {
    if (!libaccel::os::find_library("libarchive.so.13"))
        GTEST_SKIP() << "libarchive is not installed";
    const Release release;
    release.library("libgone.so", "");
    release.library("app/libmine.so", for_sm_86, "libgone.so");
    release.shell(
        "ln -s libmine.so app/link.so; tar czf in.tgz -C $DATA/windows app.exe; tar cf app/a.tar "
        "in.tgz");
    machine.variables["PRODUCT"] = release.scratch.path("app");
    play("out-of-memory-products");
}

TEST_F(StarvedGuest, SoItDoesInReadingAndWritingJson) {
    machine.variables["SNAPSHOT"] = source("tests/data/snapshots/h200.json");
    play("out-of-memory-json");
}

TEST_F(StarvedGuest, SoItDoesWithIsolationAndTheCache) {
    SKIP_IF_EMULATED();
    play("out-of-memory-helpers");
}

TEST_F(StarvedGuest, SoItDoesInEveryBackend) {
    const std::string opencl = built("khronos/libsim-opencl.so");
    if (emulated() || !std::filesystem::exists(opencl) ||
        !libaccel::os::find_library("libOpenCL.so.1") ||
        !libaccel::os::find_library("libvulkan.so.1")) {
        GTEST_SKIP() << "OpenCL or Vulkan is not built or not installed";
    }
    machine.scratch.write("no-icds/sim.icd", opencl + '\n');
    const Json icd{{"library_path", built("khronos/libsim-vulkan.so")}, {"api_version", "1.3.0"}};
    machine.scratch.write("none.json", Json{{"file_format_version", "1.0.0"}, {"ICD", icd}}.dump());
    play("out-of-memory-backends",
         "[opencl.platform]\nname=A platform\n[opencl.device]\nname=A GPU behind OpenCL\n"
         "[vulkan.device]\nname=A GPU behind Vulkan\n");
}

TEST_F(StarvedGuest, AProgramInCIsNotEndedByItsFirstException) {
    if (emulated()) GTEST_SKIP() << "the limit would stop the emulator";
    const std::string endings =
        run({built("plain-host"), built("../libaccel.so.1")}, machine.variables).out;
    EXPECT_THAT(endings,
                testing::MatchesRegex("(" + std::to_string(ACCEL_ERROR_OUT_OF_MEMORY) + "\n0\n)+"));
}

TEST_F(StarvedGuest, TheLargestSnapshotsTakeMemoryInProportion) { play("large-snapshots"); }

}  // namespace
}  // namespace test::capi_guest
