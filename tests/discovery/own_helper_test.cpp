#include <filesystem>

#include "os/files.hpp"
#include "support/mock.hpp"

namespace test::discovery_own_helper {
namespace {

class OwnHelper : public testing::Test {
protected:
    void SetUp() override { SKIP_IF_EMULATED(); }

    static Outcome start(Machine &machine, const std::string &initialiser) {
        machine.variables["INITIALISER"] = initialiser;
        return run({built("own-helper")}, machine.variables);
    }

    static Json snapshot(Machine &machine, const std::string &initialiser) {
        const Outcome outcome = start(machine, initialiser);
        EXPECT_EQ(outcome.err, "") << initialiser;
        return Json::parse(outcome.out);
    }

    static void expect_the_gpu(const std::string &initialiser) {
        Machine machine("[cuda]\ninit_ms=50\n" + cuda_gpu(t4));
        EXPECT_EQ(device(snapshot(machine, initialiser), "cuda:0")["name"], t4) << initialiser;
        EXPECT_EQ(machine.calls("initialiser"), 2);
        EXPECT_EQ(machine.calls("main"), 1);
    }
};

TEST_F(OwnHelper, RunsTheInitialisersAgainButNotMain) { expect_the_gpu(""); }

TEST_F(OwnHelper, WhatInitialisersPrintOrRedirectDoesNoHarm) {
    expect_the_gpu("print");
    expect_the_gpu("redirect");
}

TEST_F(OwnHelper, ShieldsTheProgramFromADriverThatCrashes) {
    Machine machine("[cuda]\non_init=crash\n" + cuda_gpu(t4));
    EXPECT_NE(finding(snapshot(machine, "print"), "probe-crashed"), nullptr);
}

TEST_F(OwnHelper, AnInitialiserThatExitsIsBlamedAndNotTheDriver) {
    Machine machine(cuda_gpu(t4));
    EXPECT_THAT(start(machine, "refuse").err,
                AllOf(HasSubstr("its own helper (exit status 64, saying: unknown option)"),
                      HasSubstr("accel_helper_main")));
}

TEST_F(OwnHelper, AHelperPathStillComesFirst) {
    Machine machine(cuda_gpu(t4));
    machine.variables["HELPER_PATH"] = built("../" + libaccel::os::program_file("accel-probe"));
    EXPECT_EQ(device(snapshot(machine, ""), "cuda:0")["name"], t4);
    EXPECT_EQ(machine.calls("initialiser"), 1);
}

TEST_F(OwnHelper, ArgumentsAloneMakeNoHelperAndAnotherReleasesRunNothing) {
    for (const std::string protocol : {"2", "999"}) {
        Machine machine(cuda_gpu(t4));
        if (protocol != "2") machine.variables["ACCEL_IS_HELPER"] = "1";
        const Outcome outcome =
            run({built("own-helper"), "cuda", "--accel-protocol=" + protocol, "--parent=1"},
                machine.variables);
        EXPECT_EQ(outcome.status, 2);
        EXPECT_THAT(outcome.err, HasSubstr("only for libaccel"));
        EXPECT_EQ(machine.calls("cuInit") + machine.calls("main"), 0);
    }
}

TEST_F(OwnHelper, LeavesARuntimeItsDescriptors) { expect_the_gpu("poll"); }

TEST_F(OwnHelper, DoesNotForkWhileAnotherThreadMayHoldALock) { expect_the_gpu("lock"); }

TEST_F(OwnHelper, DoesNotForkADriverThatAnInitialiserStarted) { expect_the_gpu("cuda"); }

TEST_F(OwnHelper, TheProgramsSignalHandlersDoNotHideACrash) {
    Machine machine("[cuda]\non_init=abort\n");
    EXPECT_THAT(finding(snapshot(machine, "signals"), "probe-crashed")["message"].dump(),
                HasSubstr("killed by signal 6"));
}

TEST_F(OwnHelper, WorksAfterAnUpdateHasRemovedTheProgram) {
    Machine machine(cuda_gpu(t4));
    const std::string copy = machine.scratch.path("copy");
    std::filesystem::copy_file(built("own-helper"), copy);
    machine.variables["LD_LIBRARY_PATH"] += ':' + built("..");
    machine.variables["REMOVE_ITSELF"] = "1";
    EXPECT_THAT(run({copy}, machine.variables).out, HasSubstr(t4));
    EXPECT_FALSE(std::filesystem::exists(copy));
    EXPECT_EQ(machine.calls("initialiser"), 2);
}

}  // namespace
}  // namespace test::discovery_own_helper
