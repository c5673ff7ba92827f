#include <sstream>

#include "model/text.hpp"
#include "support/mock.hpp"

namespace test::cli_cli {
namespace {

using Words = std::vector<std::string>;

class Cli : public testing::Test {
protected:
    Cli() { machine.variables["ACCEL_SNAPSHOT"] = source("docs/examples/workstation.json"); }

    // "status: stdout"
    [[nodiscard]] std::string answer(const Words &words) const {
        const Outcome outcome = machine.accel(words);
        return std::to_string(outcome.status) + ": " + outcome.out;
    }

    Machine machine{""};
};

TEST_F(Cli, ListsAnAlignedTableByDefault) {
    std::istringstream table(machine.accel({"--type", "gpu"}).out);
    std::string heading;
    std::string row;
    std::getline(table, heading);
    int rows = 0;
    for (; std::getline(table, row); rows++)
        EXPECT_EQ(row.find(" GiB") + 4, heading.find("MEMORY") + 6) << row;
    EXPECT_EQ(rows, 5);
    EXPECT_THAT(machine.accel({"list"}).out,
                testing::ContainsRegex(
                    "cuda:1 +gpu +NVIDIA GeForce RTX 4090 +8.9 +23.5 GiB +5.0 GiB +82.6 +1008"));
}

TEST_F(Cli, SelectPrintsOneLineForScripts) {
    EXPECT_EQ(answer({"select"}), "0: cuda:1\n");
    EXPECT_EQ(answer({"select", "--explain"}), "0: cuda:1\n");
    EXPECT_EQ(answer({"select", "--count", "2", "--print", "index"}), "0: 1,0\n");
    EXPECT_EQ(answer({"select", "--count", "ALL", "--dtype", "half"}), "0: cuda:1,cuda:0,cuda:2\n");
    EXPECT_EQ(answer({"select", "--feature", "async-copy", "--feature", "bf16", "--min-free-memory",
                      "6 gib"}),
              "0: cuda:0\n");
    EXPECT_EQ(answer({"select", "--count", "5"}), "1: ");
    EXPECT_EQ(answer({"select", "--min-cc", "sm_90", "--no-fallback"}), "1: ");
    EXPECT_EQ(answer({"select", "--min-cc", "9.0", "--count", "all", "--print", "uuid"}), "0: \n");
    EXPECT_THAT(machine.accel({"select", "--min-cc", "9.0"}).err,
                AllOf(HasSubstr("using cpu:0"), HasSubstr("compute-capability-too-low")));
}

TEST_F(Cli, SelectRefusesToMixTheOrdinalsOfTwoApis) {
    machine.variables["ACCEL_SNAPSHOT"] = machine.scratch.write(
        "two.json", snapshot_of({recorded(t4), Json{{"id", "vulkan:0"}}}).dump());
    Words words{"select", "--backends", "all", "--count", "all", "--print", "index"};
    EXPECT_EQ(answer(words), "2: ");
    EXPECT_THAT(machine.accel(words).err,
                AllOf(HasSubstr("cuda:0 and vulkan:0"), HasSubstr("--backend")));
    words.insert(words.end(), {"--backend", "vulkan"});
    EXPECT_EQ(answer(words), "0: 0\n");
    EXPECT_EQ(answer({"select", "--backends", "all", "--count", "all"}), "0: cuda:0,vulkan:0\n");
    EXPECT_EQ(answer({"select", "--backends", "all", "--print", "index"}), "0: 0\n");
}

TEST_F(Cli, GbIsDecimalAndGibBinary) {
    // The RTX 3090 has 25,414,860,800 bytes.
    EXPECT_EQ(answer({"select", "--min-memory", "25.4GB"}), "0: cuda:0\n");
    EXPECT_EQ(answer({"select", "--min-memory", "25414860800"}), "0: cuda:0\n");
    EXPECT_EQ(answer({"select", "--min-memory", "24GiB"}), "0: cpu:0\n");
}

TEST_F(Cli, DtypeShowAndArchAnswer) {
    EXPECT_EQ(answer({"dtype"}), "0: fp16\n");
    EXPECT_EQ(answer({"dtype", "bf16", "--device", "cuda:2", "--spelling", "torch"}),
              "0: float16\n");
    EXPECT_EQ(answer({"dtype", "bf16", "--device", "cuda:2", "--keep-range"}), "0: fp32\n");
    EXPECT_THAT(answer({"show", "cuda:3"}),
                AllOf(HasSubstr("Turing"), HasSubstr("3.6 GiB"), HasSubstr("NaNs")));
    EXPECT_EQ(answer({"show", "cuda:9"}), "1: ");
    EXPECT_THAT(answer({"arch", "SM_70"}),
                AllOf(HasSubstr("Volta"), HasSubstr("CUDA 9.0 to 12.9")));
    EXPECT_EQ(machine.json({"arch", "8.9"})["cores_per_sm"], 128);
    EXPECT_EQ(machine.json({"arch", "6.1"})["tensor_cores_per_sm"], 0);
    EXPECT_EQ(machine.json({"arch", "10.7"})["tensor_cores_per_sm"], nullptr);
    EXPECT_EQ(machine.json({"arch", "14.0"})["generation"], nullptr);
}

TEST_F(Cli, CheckIsAGateAndPickNamesABuild) {
    EXPECT_EQ(machine.accel({"check", "--arch", "8.0"}).status, 0);
    EXPECT_EQ(machine.accel({"check", "--arch", "9.0"}).status, 1);
    EXPECT_EQ(machine.accel({"check", "--arch", "-arch=sm_80", "--on", "8.6, 12.0"}).status, 0);
    EXPECT_EQ(machine.accel({"check", "--arch", "8.0", "--on", "8.6,12.0"}).status, 1);
    EXPECT_EQ(machine
                  .accel({"check", source("tests/data/binaries/two-modules.a"), "--on", "8.6",
                          "--strict"})
                  .status,
              1);
    const Json check = machine.json(
        {"check", "--arch", "80", "--toolkit", "cu128", "--on", "9.0", "--driver", "12.4"});
    EXPECT_EQ(check["targets"], Json({"sm_80", "compute_80"}));
    EXPECT_EQ(check["results"][0]["device"], "9.0");
    EXPECT_EQ(check["results"][0]["code"], "ptx-too-new");
    EXPECT_EQ(
        answer({"pick", "--build", "old:11.8:7.5", "--build", "new:12.8:8.0", "--build", "cpu"}),
        "0: new\n");
    EXPECT_EQ(answer({"pick", "--build", "hopper::9.0", "--build", "cpu"}), "0: cpu\n");
    EXPECT_EQ(answer({"pick", "--build", "hopper:12.8:9.0"}), "1: ");
}

TEST_F(Cli, PickPrintsTheBuildOrItsDevices) {
    const Words pick{"pick", "--build", " new = CUDA:12.8:8.0", "--build", "cpu", "--fit", "28GB"};
    const Variables forms{{"build", "new"}, {"id", "cuda:1,cuda:0"}, {"index", "1,0"}};
    for (const auto &[form, printed] : forms) {
        Words words = pick;
        words.insert(words.end(), {"--print", form});
        EXPECT_EQ(answer(words), "0: " + printed + '\n');
    }
    EXPECT_EQ(answer({"select", "--fit", "39GB"}), "0: cuda:0,cuda:2\n");
    EXPECT_FALSE(machine.json({"select"}).contains("shares"));
}

TEST_F(Cli, PickWarnsOfANameThatLooksLikeAKindAndKeepsItsMeaning) {
    const Variables warnings{{"vk=vulcan", "did you mean 'vulkan'"},
                             {"a=cuda", "cuda12=cuda:12.8"},
                             {"vulkan", "vk=vulkan"}};
    for (const auto &[name, warning] : warnings) {
        const Outcome outcome = machine.accel({"pick", "--build", name});
        EXPECT_EQ(outcome.out, name + '\n');
        EXPECT_THAT(outcome.err, AllOf(HasSubstr("warning"), HasSubstr(warning)));
    }
    EXPECT_THAT(machine.accel({"pick", "--build", "a::8.0", "--build", "b", "--build", "c"}).err,
                HasSubstr("nothing says what the CPU builds 'b', 'c' need"));
    EXPECT_EQ(machine.accel({"pick", "--build", "cuda::8.0", "--build", "cpu"}).err, "");
}

TEST_F(Cli, BadInputExitsWithTwoAndNamesTheCause) {
    const std::map<Words, std::string> errors{
        {{"slect"}, "did you mean 'select'"},
        {{"select", "--min-memroy", "1GB"}, "did you mean '--min-memory'"},
        {{"select", "--prefer", "sped"}, "did you mean 'speed'"},
        {{"select", "--feature", "tensor-core"}, "did you mean 'tensor-cores'"},
        {{"select", "--print", "uid"}, "did you mean 'uuid'"},
        {{"show", "cdua:0"}, "did you mean 'cuda'"},
        {{"select", "--min-memory", "12"}, "needs a unit"},
        {{"select", "--min-memory", "12G"}, "12GB (powers of 1000) or 12GiB"},
        {{"select", "--min-memory", "1,5GB"}, "comma"},
        {{"select", "--min-memory", "1e30GB"}, "too large"},
        {{"select", "--count", "0"}, "--count"},
        {{"select", "--arch", ""}, "empty"},
        {{"select", "--among", ""}, "empty"},
        {{"select", "--toolkit", "12.8"}, "architectures"},
        {{"list", "--max-age", "nan"}, "--max-age"},
        {{"list", "--backends", "metal"}, "not a backend"},
        {{"list", "--from", "/no/such"}, "/no/such"},
        {{"check"}, "--arch"},
        {{"check", "--arch", "8.0", "--driver", "12.4"}, "--on"},
        {{"check", "--arch", "8.0", "--on", "8.0", "--driver", "550.54"}, "driver release"},
        {{"pick", "--build", "a:8.0"}, "NAME:TOOLKIT:LIST"},
        {{"pick", "--build", "vk=vulcan:1.2"}, "did you mean 'vulkan'"},
        {{"pick", "--build", "a=cpu:avx3"}, "did you mean 'avx"},
        {{"pick", "--build", "=cpu"}, "needs a name"},
        {{"pick", "--build", "cpu", "--exclude", "*.so"}, "NAME=@PATH"},
        {{"pick", "--build", "cpu", "--fit", "1GB", "--count", "2"}, "not both"},
        {{"select", "--fit", "0"}, "more than 0"},
        {{"run"}, "after --"},
        {{"run", "true"}, "after --"},
        {{"run", "--build", "cpu", "--arch", "8.0"}, "excludes"},
        {{"run", "--", "{build}"}, "no --build"},
        {{"arch", "ada"}, "not a compute capability"},
        {{"show", "gpu", "extra"}, "'extra'"}};
    for (const auto &[words, cause] : errors) {
        const Outcome outcome = machine.accel(words);
        EXPECT_EQ(outcome.status, 2) << cause;
        EXPECT_EQ(outcome.out, "");
        EXPECT_THAT(outcome.err, HasSubstr(cause));
    }
}

TEST(Quoting, ShortensLongInputBetweenCharacters) {
    std::string word;
    for (int i = 0; i < 200; i++) word += "語";
    for (const char *pad : {"", "a", "aa"}) {
        EXPECT_THAT(libaccel::quote(pad + word), testing::EndsWith("語...'"));
        EXPECT_THAT(libaccel::quote_path(word + pad), testing::StartsWith("'...語"));
    }
}

TEST_F(Cli, HasHelpWithExamplesAndAVersion) {
    for (const char *command :
         {"list", "show", "select", "dtype", "arch", "check", "pick", "run", "doctor"}) {
        EXPECT_THAT(answer({command, "--help"}),
                    AllOf(testing::StartsWith("0: "), HasSubstr("Examples:")));
    }
    EXPECT_EQ(answer({"--version"}), "0: accel " + std::string(accel::version()) + '\n');
    EXPECT_EQ(answer({"--backends", "cpu", "select"}), "0: cpu:0\n");
}

TEST_F(Cli, ColoursOnlyATerminalAndHonoursNoColor) {
    SKIP_IF_EMULATED();
    const auto on_terminal = [&] {
        return run({"script", "-qec", built("../accel"), "/dev/null"}, machine.variables);
    };
    machine.variables["TERM"] = "xterm";
    if (on_terminal().status == 127) GTEST_SKIP() << "script(1) is not installed";
    EXPECT_THAT(on_terminal().out, HasSubstr("\x1b["));
    EXPECT_THAT(machine.accel({"list"}).out, Not(HasSubstr("\x1b")));
    machine.variables["NO_COLOR"] = "1";
    EXPECT_THAT(on_terminal().out, AllOf(HasSubstr("cuda:0"), Not(HasSubstr("\x1b"))));
}

TEST(CliText, ANameCanNeitherBreakTheJsonNorDriveTheTerminal) {
    Machine machine(cuda_gpu(t4, "name=A\x1b]0;\"\\\r\xc2\x9b\xff\xe2\x80\xa8{}%sé"));
    for (const Words &words : {Words{"list"},
                               {"list", "--in-process"},
                               {"show"},
                               {"doctor", "--python", "/bin/false"},
                               {"check", "--arch", "7.5"}}) {
        EXPECT_THAT(machine.accel(words).out,
                    HasSubstr("A\\x1b]0;\"\\\\x0d\\xc2\\x9b\uFFFD\\xe2\\x80\\xa8{}%sé"))
            << words[0];
    }
    const std::string json = machine.accel({"show", "--json"}).out;
    EXPECT_TRUE(std::all_of(json.begin(), json.end(),
                            [](char c) { return c == '\n' || (c >= ' ' && c <= '~'); }));
    EXPECT_EQ(Json::parse(json)["name"], "A\x1b]0;\"\\\r\xc2\x9b\uFFFD\xe2\x80\xa8{}%sé");
    EXPECT_THAT(machine.accel({"show", "\x1b[2J"}).err, Not(HasSubstr("\x1b")));
}

TEST(Doctor, GivesTheSameDiagnosisFromAUsersFile) {
    Machine machine("[cuda]\ninit_result=802\n");
    const Outcome live = machine.accel({"doctor"});
    const std::string file = machine.scratch.write("report.json", machine.json({"doctor"}).dump());
    const Outcome replayed = Machine(cuda_gpu(t4)).accel({"doctor", "--from", file});
    EXPECT_EQ(live.status, 1);
    EXPECT_EQ(replayed.status, 1);
    EXPECT_THAT(live.out, AllOf(HasSubstr("cuda driver"), HasSubstr("CUDA runtime"),
                                HasSubstr("Triton"), HasSubstr("CPU limits"),
                                HasSubstr(on_windows ? "restart Windows" : "fabricmanager")));
    // The first line says where the answer is from.
    EXPECT_EQ(replayed.out.substr(replayed.out.find('\n')), live.out.substr(live.out.find('\n')));
    EXPECT_EQ(machine.accel({"list"}).status, 0);
}

}  // namespace
}  // namespace test::cli_cli
