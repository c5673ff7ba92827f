// The command as cmd, PowerShell and a console meet it.
#include <filesystem>
#include <random>

#include "os/windows/process_start.hpp"
#include "windows/pc.hpp"

namespace test::windows_command {
namespace {

namespace os = libaccel::os;
using Words = std::vector<std::string>;

class WindowsCommand : public testing::Test {
protected:
    WindowsCommand() {
        machine.variables["ACCEL_SNAPSHOT"] = source("docs/examples/workstation.json");
    }

    [[nodiscard]] Outcome launch(Words words, const Words &options = {}) const {
        words.insert(words.begin(), {"--", witness});
        words.insert(words.begin(), options.begin(), options.end());
        words.insert(words.begin(), "run");
        return machine.accel(words);
    }

    // The lines run in the scratch folder, with accel and witness on PATH.
    Outcome batch(const std::string &lines) {
        machine.variables["PATH"] = as_absolute(built("..")) + ';' + as_absolute(built("windows"));
        const std::string file =
            machine.scratch.write("test.bat", "@echo off\r\ncd %~dp0\r\n" + lines + "\r\n");
        return run({R"(C:\windows\system32\cmd.exe)", "/c", as_absolute(file)}, machine.variables);
    }

    Machine machine{""};
    const std::string witness = built("windows/witness");
};

TEST_F(WindowsCommand, RunPassesEveryWordOnUntouched) {
    Words words{"arguments", "",  " ",     "a b",           "\"",  "\\", "\\\"", R"(C:\a b\)",
                "%PATH%",    "*", "^&|<>", "日本語🙂", "a\nb"};
    std::mt19937 dice(16);
    for (int i = 0; i < 300; i++) {
        std::string &word = words.emplace_back();
        while (dice() % 6 != 0) word += "\\\" \ta"[dice() % 5];
    }
    std::string expected;
    for (const std::string &word : std::span(words).subspan(1)) expected += '[' + word + ']';
    EXPECT_EQ(launch(words).out, expected);
}

TEST_F(WindowsCommand, RunEndsWithTheCommandsStatusAndSharesItsStreams) {
    for (const DWORD status : {0UL, 42UL, 259UL, 0xC0000005UL})
        EXPECT_EQ(launch({"exit", std::to_string(status)}).status, static_cast<int>(status));
    machine.scratch.write("typed", "some input");
    EXPECT_EQ(batch("accel run -- witness input < typed").out, "some input");
}

TEST_F(WindowsCommand, RunReplacesAVariableWhateverItsCase) {
    Pc pc(cuda_gpu(t4) + cuda_gpu(a100));
    pc.variables["cuda_visible_devices"] = "0,1";
    pc.variables["MixedCase"] = "é語";
    const auto seen = [&](const char *name) {
        return pc.accel({"run", "--", witness, "variable", name}).out;
    };
    EXPECT_EQ(seen("CUDA_VISIBLE_DEVICES"),
              "CUDA_VISIBLE_DEVICES=GPU-00000002-0000-0000-0000-000000000002");
    EXPECT_EQ(seen("mixedcase"), "MixedCase=é語");
}

TEST_F(WindowsCommand, RunCallsNoShellAndLooksOnlyOnPath) {
    machine.scratch.write("here.exe", read_file(witness + ".exe"));
    machine.scratch.write("lib/cpu/server.exe", read_file(witness + ".exe"));
    machine.scratch.write("script.CMD", "@echo started");
    const auto outcome = [&](const std::string &command) {
        const Outcome ours = batch("accel run " + command + "\r\necho %ERRORLEVEL%");
        return ours.out + ours.err;
    };
    EXPECT_THAT(outcome("-- here exit 3"),
                AllOf(testing::StartsWith("127"), HasSubstr(R"(write .\here)")));
    EXPECT_EQ(outcome(R"(-- .\here exit 3)"), "3\r\n");
    EXPECT_THAT(outcome("--build cpu=cpu -- lib/{build}/server exit 4"),
                testing::StartsWith("4\r\n"));
    EXPECT_THAT(outcome("-- echo hi"), AllOf(testing::StartsWith("127"), HasSubstr("`cmd /c`")));
    EXPECT_THAT(outcome(R"(-- .\lib)"), testing::StartsWith("126"));
    for (const char *name : {R"(.\script)", R"(.\script.cmd)", R"(".\script.cmd. ")"}) {
        EXPECT_THAT(
            outcome(std::string("-- ") + name),
            AllOf(testing::StartsWith("126"), HasSubstr("batch file"), Not(HasSubstr("started"))));
    }
    EXPECT_THAT(outcome("--count 9 -- witness exit 0"), testing::StartsWith("125"));
}

TEST_F(WindowsCommand, TakesTheQuotesThatCmdLeavesOnOrNamesThem) {
    EXPECT_EQ(batch("accel pick --build 'new=cuda:12.8:7.5;8.6' --build any=cpu").out, "new\n");
    EXPECT_EQ(batch("accel pick --build='new=cuda:12.8:7.5;8.6'").out, "new\n");
    EXPECT_EQ(batch("accel run -- 'witness' arguments 'kept'").out, "['kept']");
    EXPECT_THAT(batch("set ACCEL_SNAPSHOT=\"a.json\"\r\naccel list").err,
                HasSubstr(R"(set "NAME=value")"));
    EXPECT_THAT(batch("accel /?").out, HasSubstr("Exit status"));
}

TEST_F(WindowsCommand, EndingRunEndsTheCommand) {
    const std::string file = machine.scratch.path("pid");
    const os::Handle job(CreateJobObjectW(nullptr, nullptr));
    const Words words{built("../accel.exe"), "run", "--", witness, "hang", file};
    const os::Started started = os::start_process(
        {words[0], words, os::wide_environment(), nullptr, nullptr, nullptr, job.get()});
    for (int tries = 0; tries < 3000 && read_file(file).empty(); tries++) Sleep(10);
    const unsigned long command = std::stoul(read_file(file));
    EXPECT_TRUE(is_running(command));
    TerminateProcess(started.process.get(), 1);
    for (int tries = 0; tries < 3000 && is_running(command); tries++) Sleep(10);
    EXPECT_FALSE(is_running(command));
}

TEST_F(WindowsCommand, RunBindsToTheGpusCpusAmongThoseThatItMayUse) {
    const std::vector<unsigned> cpus = allowed_cpus();
    if (cpus.size() < 2) GTEST_SKIP() << "this takes two processors";
    machine.variables["ACCEL_SNAPSHOT"] = machine.scratch.write(
        "m.json",
        snapshot_of({recorded(a100, {{"local_cpus", std::to_string(cpus[1]) + ",5000-5003"}}),
                     recorded(t4, {{"local_cpus", "5000"}})})
            .dump());
    EXPECT_EQ(launch({"affinity"}, {"--bind"}).out, std::to_string(1ULL << cpus[1]));
    const Outcome distant = launch({"affinity"}, {"--bind", "--among", "cuda:1"});
    EXPECT_EQ(distant.out, launch({"affinity"}).out);
    EXPECT_THAT(distant.err, HasSubstr("may use none"));
}

// Wine's console keeps escape sequences as characters, where Windows' obeys them.
TEST_F(WindowsCommand, AConsoleGetsUnicodeAndColourAndIsLeftAsItWas) {
    machine.variables["ACCEL_SNAPSHOT"] = machine.scratch.write(
        "m.json", snapshot_of({recorded(t4, {{"name", "Видеокарта Ω"}})}).dump());
    machine.variables["TERM"] = "";
    const auto screen = [&] {
        const Outcome shown = run(
            {witness, "console", as_absolute(built("../accel.exe")) + " show"}, machine.variables);
        EXPECT_EQ(shown.status, 0);
        return shown.out;
    };
    EXPECT_THAT(screen(), AllOf(HasSubstr("Видеокарта Ω"), HasSubstr("[1m")));
    machine.variables["NO_COLOR"] = "1";
    EXPECT_THAT(screen(), AllOf(HasSubstr("cuda:0"), Not(HasSubstr("[1m"))));
}

TEST_F(WindowsCommand, ReadsASnapshotFromAPipeAndAFileThatCmdSaved) {
    EXPECT_EQ(
        batch("accel list --json > m.json\r\nset ACCEL_SNAPSHOT=\r\naccel select --from m.json\r\n"
              "type m.json | accel select --from -")
            .out,
        "cuda:1\ncuda:1\n");
}

TEST_F(WindowsCommand, CheckExpandsWildcardsAndTakesBackslashes) {
    const std::string code = read_file(source("tests/data/binaries/compressed.fatbin"));
    for (const char *name :
         {"dist/a.fatbin", "dist/B.FATBIN", "dist/c.fatbin2", "dist/old/d.fatbin"})
        machine.scratch.write(name, code);
    const auto files = [&](const std::string &arguments) {
        Words paths;
        const Json check = Json::parse(batch("accel check --on 8.6 --json " + arguments).out);
        for (const Json &file : check["files"]) paths.push_back(file["path"]);
        return paths;
    };
    EXPECT_THAT(files(R"(dist\*.fatbin)"), ElementsAre("dist/B.FATBIN", "dist/a.fatbin"));
    EXPECT_THAT(files(R"(d?st\*\d.fatbin)"), ElementsAre("dist/old/d.fatbin"));
    EXPECT_THAT(files(R"(dist\ --exclude OLD\* --exclude *.fatbin2 --exclude b.*)"),
                ElementsAre("dist/a.fatbin"));
    EXPECT_THAT(batch(R"(accel check dist\*.whl --on 8.6)").err, HasSubstr("*.whl': No such file"));
    EXPECT_THAT(batch(R"(accel check --on 8.6 "dist\")").err,
                HasSubstr("do not end a quoted path with a backslash"));
}

TEST_F(WindowsCommand, FollowFindsADllThatIsInstalledOnPath) {
    const std::vector<std::string> check{
        "check", source("tests/data/windows/cuda.dll"), "--follow", "--on", "7.5", "--json"};
    const auto missing = [&] { return Json::parse(machine.accel(check).out)["missing_libraries"]; };
    EXPECT_EQ(missing()[0]["name"], "cublas64_13.dll");
    machine.scratch.write("toolkit/CUBLAS64_13.dll", read_file(built("sim/cudart64_13.dll")));
    machine.variables["PATH"] = as_absolute(machine.scratch.path("toolkit"));
    EXPECT_EQ(missing(), Json::array());
}

TEST_F(WindowsCommand, CheckReadsPathsOfAnyLength) {
    const std::string deep = std::string(200, 'a') + '/' + std::string(200, 'b');
    run({"sh", "-c", R"(mkdir -p "$0" && cp "$1" "$0")", machine.scratch.path(deep),
         source("tests/data/binaries/compressed.fatbin")});
    for (const std::string &path : {machine.scratch.path(), as_absolute(machine.scratch.path(deep)),
                                    R"(\\?\)" + as_absolute(machine.scratch.path())})
        EXPECT_EQ(machine.json({"check", path, "--on", "8.6"})["files"].size(), 1U) << path;
}

}  // namespace
}  // namespace test::windows_command
