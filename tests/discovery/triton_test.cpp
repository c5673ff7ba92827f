#include <filesystem>

#include "support/mock.hpp"

namespace test::discovery_triton {
namespace {

class Triton : public testing::Test {
protected:
    void SetUp() override {
        if (on_windows) {
            python = R"(C:\python\python.exe)";
            if (!std::filesystem::exists(python)) GTEST_SKIP() << "Python is not installed in Wine";
        } else {
            std::string real =
                run({"python3", "-c", "import sys; print(sys.executable, end='')"}).out;
            if (real.empty()) GTEST_SKIP() << "python3 is not installed";
            // Without its site packages, which may hold the real Triton.
            python = scratch.write_script("bin/python3", "exec '" + real + "' -S \"$@\"");
        }
        bin = std::filesystem::path(python).parent_path().string();
        std::filesystem::current_path(
            std::filesystem::path(scratch.write("work/file", "")).parent_path());
    }
    void TearDown() override { std::filesystem::current_path(before_); }

    Scratch scratch;
    std::string python, bin;
    accel::System system = system_of({recorded(a100)});
    ScopedVariable packages{"PYTHONPATH", as_absolute(scratch.path("site"))};

private:
    std::filesystem::path before_ = std::filesystem::current_path();
};

TEST_F(Triton, GivesTheVersionFromThePythonOnPath) {
    scratch.write("site/triton/__init__.py", "print('noise')\n__version__ = '3.6.0'\n");
    const ScopedVariable path("PATH", bin);
    const accel::Triton triton = system.query_triton();
    EXPECT_TRUE(triton.available);
    EXPECT_EQ(triton.version, "3.6.0");
}

TEST_F(Triton, SaysWhyNot) {
    EXPECT_EQ(system_of({}).query_triton(python).code, "no-gpu");
    EXPECT_EQ(system.query_triton("/no/such/python").code, "no-python");
    EXPECT_EQ(system.query_triton(python).code, "not-installed");
    scratch.write("site/triton/data.txt", "");
    EXPECT_EQ(system.query_triton(python).code, "not-installed");
    scratch.write("site/triton/__init__.py", "raise OSError('libstdc++\\nis too old')\n");
    EXPECT_THAT(system.query_triton(python).message, HasSubstr("OSError: libstdc++ is too old"));
    scratch.write("site/triton/__init__.py", "import time\ntime.sleep(600)\n");
    EXPECT_EQ(system.query_triton(python, std::chrono::milliseconds(200)).code, "timeout");
}

// Triton's deduceISAFamily knows CDNA and RDNA, and nothing of GCN.
TEST_F(Triton, TakesTheAmdTargetsThatItCompilesFor) {
    scratch.write("site/triton/__init__.py", "__version__ = '3.6.0'\n");
    const auto on = [&](const char *target) {
        const Json mock{{"format", 1}, {"devices", {{{"id", "hip:0"}, {"gfx_target", target}}}}};
        return accel::System::parse_snapshot(mock.dump()).query_triton(python);
    };
    EXPECT_TRUE(on("gfx1100").available);
    EXPECT_TRUE(on("gfx90a:sramecc+:xnack-").available);
    EXPECT_EQ(on("gfx803").code, "no-gpu");
    EXPECT_THAT(on("gfx90c:xnack-").message, HasSubstr("hip:0 is gfx90c"));
}

TEST_F(Triton, NeedsPython38OnLinux) {
    const auto pretending = [&](const std::string &change) {
        const std::string prelude = "import sys, os, signal; " + change;
        return system
            .query_triton(scratch.write_script(
                "other", "exec " + python + " -c \"" + prelude + "\n$3\" \"$4\" \"$5\""))
            .code;
    };
    EXPECT_EQ(pretending("sys.version_info = (3, 7, 9)"), "python-too-old");
    EXPECT_EQ(pretending("sys.platform = 'darwin'"), "not-linux");
}

TEST_F(Triton, NothingInTheWorkingDirectoryIsImportedOrRun) {
    const std::string trap = "open('sprung', 'w')\n__version__ = '0'\n";
    for (const char *module :
         {"triton/__init__.py", "signal.py", "linecache.py", "importlib/__init__.py"})
        scratch.write(std::string("work/") + module, trap);
    scratch.write_script("work/python3", ": > sprung");
    scratch.write("work/python3.exe", "not a program");
    const std::string work = as_absolute(scratch.path("work"));
    const ScopedVariable path("PATH",
                              on_windows ? ".;;" + work + ';' + bin : ".::" + work + ':' + bin);
    const ScopedVariable modules("PYTHONPATH", (on_windows ? ";.;" : ":.:") + work);
    EXPECT_EQ(system.query_triton().code, "not-installed");
    EXPECT_FALSE(std::filesystem::exists("sprung"));
}

}  // namespace
}  // namespace test::discovery_triton
