#include <thread>

#include "support/mock.hpp"

namespace test::discovery_isolation {
namespace {

class Isolation : public testing::Test {
protected:
    void SetUp() override { SKIP_IF_EMULATED(); }
};

// Whether the process that the simulated driver hung in is dead, which can take a moment.
bool hung_process_is_gone(const Machine &machine) {
    const std::string log = read_file(machine.scratch.path("log"));
    const unsigned long process = std::stoul(log.substr(log.find("hang ") + 5));
    for (int tries = 0; tries < 500; tries++) {
        if (!is_running(process)) return true;
        std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
    return false;
}

TEST_F(Isolation, ADriverThatHangsAndIgnoresSigtermIsKilledAtTheDeadline) {
    const Machine machine("[cuda]\non_init=hang\n" + cuda_gpu(t4));
    const Outcome list = machine.accel({"list", "--timeout", "1"});
    EXPECT_EQ(list.status, 0);
    EXPECT_THAT(list.out,
                AllOf(HasSubstr("cpu:0"), HasSubstr("probe-timeout"), Not(HasSubstr("cuda:0"))));
    EXPECT_TRUE(hung_process_is_gone(machine));
}

void kill_once_it_hangs(const Machine &machine, const std::string &arguments) {
    run({"sh", "-c", R"("$0" $1 & until grep -qs hang "$SIM_LOG"; do sleep 0.01; done; kill -9 $!)",
         built("../accel"), arguments},
        machine.variables);
}

TEST_F(Isolation, AHelperAndItsDriversChildrenDieWithTheHost) {
    for (const std::string behaviour : {"hang", "hang-in-child"}) {
        const Machine machine("[cuda]\non_init=" + behaviour + '\n');
        kill_once_it_hangs(machine, "select");
        EXPECT_TRUE(hung_process_is_gone(machine)) << behaviour;
    }
}

TEST_F(Isolation, WhatPythonStartedDiesWithTheHost) {
    if (run({"python3", "-c", ""}).status != 0) GTEST_SKIP() << "python3 is not installed";
    Machine machine(cuda_gpu(a100));
    machine.scratch.write("site/triton/__init__.py",
                          R"(import os; os.system('echo hang $$ >> "$SIM_LOG"; exec sleep 600'))");
    machine.variables["PYTHONPATH"] = machine.scratch.path("site");
    kill_once_it_hangs(machine, "doctor");
    EXPECT_TRUE(hung_process_is_gone(machine));
}

TEST_F(Isolation, AHelperClosesTheDescriptorsThatItInherits) {
    Machine machine("[cuda]\non_init=hang\n");
    const Outcome open_files =
        run({"sh", "-c", R"("$0" cuda --accel-protocol=2 --parent=$$ 7<"$SIM_MACHINE" &
                            until grep -qs hang "$SIM_LOG"; do sleep 0.01; done
                            ls -l /proc/$!/fd; kill -9 $!)",
             built("../accel-probe")},
            machine.variables);
    EXPECT_THAT(open_files.out,
                AllOf(HasSubstr("/dev/null"), Not(HasSubstr(machine.scratch.path("machine")))));
}

TEST_F(Isolation, ADriverThatCrashesOrExitsCostsOnlyItsDevices) {
    Variables endings{{"on_init=crash", on_windows ? "exception 0xC0000005" : "signal 11"},
                      {"on_init=exit", "exit status 0"}};
    // Windows' loader catches this one, and the load fails.
    if (!on_windows) endings["on_load=crash"] = "signal 11";
    for (const auto &[behaviour, evidence] : endings) {
        const Json snapshot = Machine("[cuda]\n" + behaviour + '\n' + cuda_gpu(t4)).json({"list"});
        EXPECT_EQ(snapshot["devices"][0]["id"], "cpu:0");
        EXPECT_THAT(finding(snapshot, "probe-crashed")["message"], HasSubstr(evidence));
    }
}

TEST_F(Isolation, WhatADriverPrintsGoesNowhere) {
    const Outcome select =
        Machine("[cuda]\non_load=print\non_init=print\n" + cuda_gpu(t4)).accel({"select"});
    EXPECT_EQ(select.out, "cuda:0\n");
    EXPECT_EQ(select.err, "");
}

TEST_F(Isolation, ABrokenNvmlDoesNotCostTheDevices) {
    for (const std::string behaviour : {"crash", "hang"}) {
        const Json snapshot = Machine("[nvml]\non_init=" + behaviour + '\n' + cuda_gpu(t4))
                                  .json({"list", "--backends", "cuda", "--timeout", "2"});
        EXPECT_EQ(device(snapshot, "cuda:0")["usable"], true);
        EXPECT_NE(finding(snapshot, "probe-incomplete"), nullptr);
    }
}

// The processes whose exit the simulated driver holds up, and that hold it up.
struct Teardown {
    int worker = 0;
    int holder = 0;
};

Teardown teardown_in(const Machine &machine) {
    const std::string log = read_file(machine.scratch.path("log"));
    if (log.find("teardown of ") == std::string::npos) return {};
    return {std::stoi(log.substr(log.find("teardown of ") + 12)),
            std::stoi(log.substr(log.find(" by ") + 4))};
}

bool is_listed(int process) {
    return !read_file("/proc/" + std::to_string(process) + "/stat").empty();
}

Outcome host_in(const Machine &machine, const char *mode) {
    return run({built("forking-host"), built("../libaccel.so.1"), mode}, machine.variables);
}

TEST_F(Isolation, ReturnsDuringTheDriversTeardownAndLeavesNoChild) {
    const Machine machine("[cuda]\nteardown_ms=60000\n" + cuda_gpu(t4));
    const Outcome host = host_in(machine, "isolated");
    const Teardown teardown = teardown_in(machine);
    if (machine.calls("no teardown") > 0) GTEST_SKIP() << "the simulated teardown needs ptrace";
    ASSERT_TRUE(is_listed(teardown.worker));
    run({"sh", "-c", "kill -9 " + std::to_string(teardown.holder)});
    EXPECT_EQ(host.status, 0);
    EXPECT_EQ(device(Json::parse(host.out), "cuda:0")["name"], t4);
}

TEST_F(Isolation, ASubreaperWaitsForTheTeardownAndIsLeftNoZombie) {
    const Machine machine("[cuda]\nteardown_ms=55\n" + cuda_gpu(t4));
    const Outcome host = host_in(machine, "subreaper");
    EXPECT_EQ(host.status, 0);
    EXPECT_EQ(device(Json::parse(host.out), "cuda:0")["name"], t4);
    for (const char *other : {"[cuda]\non_init=crash\n", "[cuda]\ninit_result=100\n"})
        EXPECT_EQ(host_in(Machine(other), "subreaper").status, 0) << other;
}

TEST_F(Isolation, WithTheHelperKilledItsWorkerDiesToo) {
    const Machine machine("[cuda]\non_init=hang\n");
    run({"sh", "-c", R"("$0" cuda --accel-protocol=2 --parent=$$ &
                        until grep -qs hang "$SIM_LOG"; do sleep 0.01; done; kill -9 $!)",
         built("../accel-probe")},
        machine.variables);
    EXPECT_TRUE(hung_process_is_gone(machine));
}

TEST_F(Isolation, GivesWhatThisProcessWouldSee) {
    const Machine machine(cuda_gpu(a100) + cuda_gpu(t4, "query_error=999"));
    const Json isolated = machine.json({"list", "--backends", "cuda", "--type", "gpu"});
    EXPECT_EQ(isolated["devices"].size(), 2U);
    EXPECT_EQ(machine.json({"list", "--backends", "cuda", "--type", "gpu", "--in-process"}),
              isolated);
}

accel::System discover_with(const std::string &helper, std::vector<accel::Backend> backends = {}) {
    return accel::System::discover({.backends = std::move(backends),
                                    .isolation = accel::Isolation::process,
                                    .timeout = std::chrono::seconds(20),
                                    .helper_path = helper});
}

std::string greeting() { return "echo accel-answer --accel-protocol=2\n"; }
constexpr const char *answer =
    R"(printf 'noise\naccel-answer {"format":1,"devices":[{"backend":"%s"}]}\naccel-answer \n' "$1")";

TEST_F(Isolation, AMissingHelperIsAnErrorAndPathIsNeverSearched) {
    EXPECT_THAT(error_of([] { return discover_with("/no/such/helper"); }),
                HasSubstr("helper: cannot start '/no/such/helper'"));
    EXPECT_THAT(error_of([] { return discover_with("true"); }), testing::StartsWith("helper"));
}

TEST_F(Isolation, AHelperThatCannotStartIsAnErrorAndNoDriverIsBlamed) {
    Scratch scratch;
    const auto error_from = [](const std::string &helper) {
        return error_of([&] { return discover_with(helper); });
    };
    std::string program = read_file(built("../accel-probe"));
    const std::string unlinked = scratch.write_script("unlinked", "");
    scratch.write("unlinked", program.replace(program.find("libc.so.6"), 9, "libQ.so.6"));
    EXPECT_THAT(error_from(unlinked), AllOf(testing::StartsWith("helper"), HasSubstr("libQ.so.6")));

    const std::string other = "exec " + built("../accel-probe") + " $1 --accel-protocol=999 $3";
    EXPECT_THAT(error_from(scratch.write_script("refuses", other)),
                AllOf(testing::StartsWith("helper"), HasSubstr("of its release")));
    EXPECT_THAT(error_from(scratch.write_script("later", "echo accel-answer --accel-protocol=999")),
                AllOf(testing::StartsWith("helper"), HasSubstr("another protocol")));
}

TEST_F(Isolation, ACompleteReportEndsTheProbeThoughTheHelperLivesOn) {
    Scratch scratch;
    const auto system = discover_with(scratch.write_script(
        "helper", greeting() + "sleep 600 &\necho $! > \"$0.pid\"\n" + answer + "\nwait"));
    EXPECT_EQ(system.count(accel::Backend::cuda), 1U);
    Machine grandchild("");
    grandchild.scratch.write("log", "hang " + read_file(scratch.path("helper.pid")));
    EXPECT_TRUE(hung_process_is_gone(grandchild));
}

TEST_F(Isolation, ACrashIsSeenThoughAnotherProcessHoldsThePipe) {
    EXPECT_EQ(discover_with(Scratch().write_script("helper", greeting() + "sleep 600 &\nexit 3"))
                  .findings()
                  .at(0)
                  .code,
              "probe-crashed");
}

TEST_F(Isolation, AGarbledReportIsACrash) {
    EXPECT_THAT(discover_with(Scratch().write_script(
                                  "helper", greeting() + "printf 'accel-answer %s\\n' a b"))
                    .findings()
                    .at(0)
                    .message,
                HasSubstr("garbled"));
}

TEST_F(Isolation, HelpersRunSideBySide) {
    // Neither answers until the other has started.
    Scratch scratch;
    const std::string helper = scratch.write_script(
        "helper",
        greeting() +
            R"(touch "$0.$1"; until [ -e "$0.cuda" ] && [ -e "$0.vulkan" ]; do sleep 0.01; done; )" +
            answer);
    if (Machine("").json({"list"})["backends"][3]["status"] == "not-built")
        GTEST_SKIP() << "this build has one backend with a driver";
    EXPECT_EQ(discover_with(helper, {accel::Backend::cuda, accel::Backend::vulkan})
                  .count(accel::DeviceType::gpu),
              2U);
}

TEST(IsolationOptions, ATimeoutIsInvalidWithoutIsolation) {
    EXPECT_THAT(
        error_of([] { return accel::System::discover({.timeout = std::chrono::seconds(1)}); }),
        HasSubstr("needs isolation"));
}

}  // namespace
}  // namespace test::discovery_isolation
