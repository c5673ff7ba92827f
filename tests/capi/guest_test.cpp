#include <filesystem>

#include "support/mock.hpp"

namespace test {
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
            run({built("host"),
                 "./" + std::filesystem::relative(built("../libaccel.so.1")).string(), scenario},
                machine.variables);
        EXPECT_EQ(host.status, 0);
        EXPECT_EQ(host.out + host.err, "");
    }

    Machine machine{""};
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

TEST_F(Guest, ACancelledThreadFinishesItsCall) { play("cancelled"); }

TEST_F(Guest, TheCurrentDeviceIsThatOfTheThreadsContext) { play("current-device"); }

TEST_F(Guest, TheRuntimeIsTheOneThatTheProcessLoaded) {
    machine.variables["OWN_RUNTIME"] = machine.scratch.write(
        "wheel/libcudart-1a2b.so.12", read_file(built("sim/libcudart.so.13")));
    play("loaded-runtime", "[cudart]\nversion=12060\n");
}

TEST_F(Guest, TheProcessWideSystemIsAtWorstTheCpuWithAnError) {
    machine.variables["ACCEL_SNAPSHOT"] = "/no/such.json";
    play("failed-default");
}

TEST_F(Guest, RunningOutOfMemoryAnywhereGivesAStatusAndLeaksNothing) {
    if (sanitized) GTEST_SKIP() << "the sanitizer has its own operator new";
    machine.variables["BINARY"] = source("tests/data/binaries/two-modules.a");
    machine.variables["SIM_LOG"] = "/dev/null";
    play("out-of-memory");
}

}  // namespace
}  // namespace test
