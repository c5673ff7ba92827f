#include <sstream>

#include "support/mock.hpp"

namespace test::launch_run {
namespace {

using Words = std::vector<std::string>;

class RunCommand : public testing::Test {
protected:
    void SetUp() override { SKIP_IF_EMULATED(); }

    // A script in which `accel` is ours.
    [[nodiscard]] Outcome shell(const std::string &script) const {
        return run({"sh", "-c", "cd \"$0\"; PATH=$1:$PATH; " + script, machine.scratch.path(),
                    built("..")},
                   machine.variables);
    }

    Machine machine{cuda_gpu(t4)};
};

TEST_F(RunCommand, TheManualsLauncherStartsTheRightBuildOnEachMachine) {
    const std::string page = read_file(source("docs/launching.md"));
    const std::size_t start = page.find("```sh\naccel run") + 6;
    const std::string launcher = page.substr(start, page.find("```", start) - start);
    const std::string options = launcher.substr(9, launcher.find(" -- ") - 9);
    for (const char *build : {"cuda", "rocm", "vulkan", "avx2", "plain"}) {
        machine.scratch.write_script(
            std::string("lib/") + build + "/server",
            "echo $0 ${CUDA_VISIBLE_DEVICES-unset} ${HIP_VISIBLE_DEVICES-unset} $*");
    }
    std::istringstream table(read_file(source("tests/data/launch/expected.tsv")));
    std::string file, build, devices, cuda, hip;  // NOLINT(readability-isolate-declaration)
    std::getline(table, file);
    int machines = 0;
    for (; table >> file >> build >> devices >> cuda >> hip; machines++) {
        machine.variables["ACCEL_SNAPSHOT"] = source("tests/data/launch/" + file);
        std::ostringstream expected;
        expected << "lib/" << build << "/server " << cuda << ' ' << hip << " --model model.gguf\n";
        EXPECT_EQ(shell("unset CUDA_VISIBLE_DEVICES HIP_VISIBLE_DEVICES; " + launcher).out,
                  expected.str())
            << file;
        EXPECT_EQ(shell("accel pick" + options + " --print id").out, devices + '\n') << file;
    }
    EXPECT_EQ(machines, 7);
}

TEST_F(RunCommand, BecomesTheCommand) {
    EXPECT_EQ(machine.accel({"run", "--", "sh", "-c", "exit 42"}).status, 42);
    EXPECT_EQ(machine.accel({"run", "--", "sh", "-c", "kill -TERM $$"}).status, 128 + 15);
    EXPECT_EQ(shell("exec accel run -- sh -c 'test $$ = $0' $$").status, 0);
    EXPECT_EQ(shell("echo typed | accel run -- cat").out, "typed\n");
}

TEST_F(RunCommand, PassesItsWordsOnUntouchedButForTheBuild) {
    EXPECT_EQ(machine
                  .accel({"run", "--build", "$a {build}=cuda::7.5", "--", "printf", "[%s]",
                          "{build}/{build}", "", "*", "--help", "--", "--count", "[a,b]"})
                  .out,
              "[$a {build}/$a {build}][][*][--help][--][--count][[a,b]]");
}

TEST_F(RunCommand, StartsNothingWhereSelectOrPickWouldSayNo) {
    for (const std::string options : {"--count 2", "--min-cc 9.0 --no-fallback", "--among cuda:3",
                                      "--build a=cuda::9.0", "--fit 1TB --no-fallback"}) {
        const Outcome outcome = shell("accel run " + options + " -- echo started");
        EXPECT_EQ(outcome.status, 125) << options;
        EXPECT_EQ(outcome.out, "");
        EXPECT_THAT(outcome.err, HasSubstr("cuda:"));
    }
    const Outcome fallen = shell("accel run --min-cc 9.0 -- printenv CUDA_VISIBLE_DEVICES");
    EXPECT_EQ(fallen.out, "-1\n");
    EXPECT_THAT(fallen.err, HasSubstr("using cpu:0"));
}

TEST_F(RunCommand, FailsAsEnvDoesButNeverCallsAShell) {
    machine.scratch.write("bin/data", "");
    for (const std::string command : {"no-such-program", "./no/such", "./bin", "data", "''"}) {
        const Outcome ours = shell("PATH=bin:$PATH; accel run -- " + command);
        EXPECT_EQ(ours.status, shell("PATH=bin:$PATH; env " + command).status) << command;
        EXPECT_THAT(ours.err, HasSubstr("cannot run"));
    }
    const Outcome text = shell("echo echo started >text; chmod +x text; accel run -- ./text");
    EXPECT_EQ(text.status, 126);
    EXPECT_EQ(text.out, "");
}

TEST_F(RunCommand, LeavesNoTraceOfItsDiscovery) {
    // The real drivers of OpenCL and Vulkan, where there are any, set variables and open files.
    for (const char *name : {"OCL_ICD_VENDORS", "VK_DRIVER_FILES", "VK_ICD_FILENAMES"})
        machine.variables.erase(name);
    for (const std::string look :
         {"env -u CUDA_VISIBLE_DEVICES -u _", "ls /proc/self/fd", "cat /proc/thread-self/children",
          // The last digits leave out the signals that glibc keeps for itself.
          "sed -nE 's/^Sig(Blk|Ign).*(.{7})$/\\2/p; /^Cpus_allowed:/p' /proc/self/status"}) {
        const std::string before = "trap '' HUP; exec 7</dev/null; ";
        const std::string expected = shell(before + look).out;
        for (const char *how : {"", "--in-process"}) {
            std::string script = before + "accel run --backends all ";
            EXPECT_EQ(shell(script.append(how).append(" -- ").append(look)).out, expected) << how;
        }
    }
}

TEST_F(RunCommand, BindsToTheGpusCpusAmongThoseThatItMayUse) {
    Words cpus;
    for (const unsigned cpu : allowed_cpus()) cpus.push_back(std::to_string(cpu));
    if (cpus.size() < 2) GTEST_SKIP() << "this takes two processors";
    machine.variables["ACCEL_SNAPSHOT"] = machine.scratch.write(
        "m.json", snapshot_of({recorded(a100, {{"local_cpus", cpus[1] + ", 5000 - 5003"}}),
                               recorded(t4, {{"local_cpus", cpus[0]}}), recorded(gtx1650)})
                      .dump());
    const std::string look = "grep Cpus_allowed_list /proc/self/status";
    const auto pinned = [&](const std::string &list) {
        return shell("taskset -c " + list + ' ' + look).out;
    };
    EXPECT_EQ(shell("accel run --bind -- " + look).out, pinned(cpus[1]));
    EXPECT_EQ(shell("accel run --bind --count 2 -- " + look).out, pinned(cpus[0] + ',' + cpus[1]));
    EXPECT_EQ(shell("accel run -- " + look).out, shell(look).out);

    const Outcome confined = shell("taskset -c " + cpus[0] + " accel run --bind -- " + look);
    EXPECT_EQ(confined.out, pinned(cpus[0]));
    EXPECT_THAT(confined.err, HasSubstr("may use none"));
    const Outcome unknown = shell("accel run --bind --among cuda:2 -- " + look);
    EXPECT_EQ(unknown.out, shell(look).out);
    EXPECT_THAT(unknown.err, HasSubstr("cuda:2 are unknown"));
}

}  // namespace
}  // namespace test::launch_run
