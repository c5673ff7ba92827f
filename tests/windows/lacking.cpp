// The tests that cannot run here, each with what Windows or Wine lacks for it.
#include <gtest/gtest.h>

#include "model/text.hpp"
#include "os/user_files.hpp"

namespace test {
namespace {

struct Lack {
    const char *what;
    const char *tests;  // patterns, with spaces between them
};

constexpr Lack lacks[] = {
    {"Windows has no fork",
     "Guest.*Fork* Guest.AChildOfAProcess* Quick.AChildCannotStartCuda* Findings.DoNotBlameAFork* "
     "OwnHelper.DoesNotFork*"},
    {"Windows has no signals, process groups or zombies",
     "Guest.AHelperThatTheHostHasReaped* Guest.ACancelledThread* Isolation.*Teardown* "
     "Isolation.WithTheHelperKilled* Isolation.AHelperClosesTheDescriptors* Archive.ALongJob* "
     "OwnHelper.LeavesARuntime* OwnHelper.TheProgramsSignal*"},
    {"Windows has no limits on a process's address space or descriptors",
     "Guest.ADriverThatThereIsNoRoom* StarvedGuest.AProgramInC*"},
    {"Windows does not let a program replace a DLL's operator new",
     "StarvedGuest.Running* StarvedGuest.SoItDoes* StarvedGuest.TheLargest*"},
    {"Windows has no cgroups",
     "CpuTree.Reads* CpuTree.Takes* CpuTree.MemoryHigh* CpuTree.AllOf* CpuTree.Finds*"},
    {"Windows has no /sys, /proc or /dev",
     "Cpu.HasTheClock* Cpu.TakesNoCaches* Cpu.IsListedWithNoSys* Diagnose*.* "
     "Evidence.OfReallyOpening* "
     "Links.* Cache.TheBootTheModule* Quick.LeavesWsl*"},
    {"Windows has no topology from AMD's kernel driver",
     "Hip.* HipRecords.* HipCommand.* Xgmi.* RealHip.* HipChild.* "
     "Quick.ARankingAgainstAnotherVendors*"},
    {"Windows has no ELF loader, with its search path and its list of libraries",
     "Follow.FindsWhat* Follow.Knows* Follow.PassesOver* Follow.AProgramThat* Follow.Judges* "
     "Follow.Selection* Follow.APick* Follow.TheDrivers* Follow.APlugIn* Follow.ALibraryMay* "
     "Folder.DoctorAdds* Archive.WheelsOfDifferent* Archive.LibrariesAreFollowed* "
     "Cache.EveryLibraryThatLdconfig* Cache.ADriverOfTheWrongClass* CudaDeathTest.* "
     "Cuda.GivesTheLoadersMessage* Findings.WarnOfAnotherFileUnder* HipRuntime.TheCacheWatches*"},
    {"Windows cannot load NVIDIA's libraries for Linux", "Nvidia.TheReal* Nvidia.DoctorNames*"},
    {"Windows cannot run the shell's scripts and tools that these start",
     "RunCommand.* Triton.NeedsPython38* Isolation.AHelperThatCannotStart* "
     "Isolation.ACompleteReport* "
     "Isolation.ACrashIsSeenThough* Isolation.AGarbledReport* Isolation.HelpersRunSideBySide "
     "Isolation.WhatPythonStarted*"},
    {"Windows cannot remove a program that is running", "OwnHelper.WorksAfterAnUpdate*"},
    {"Windows allows no control character in a file's name", "Folder.AFilesNameStaysText"},
    {"Wine has no links of Windows' own, and hides those of Linux", "Folder.LinksToOneFile*"},
    {"Wine cannot make a Vulkan instance that has no device", "RealDrivers.MesasHardware*"},
    {"Wine has one user and one host name", "Cache.CreatesNothingInAnother* Cache.HostsThatShare*"},
    {"Wine draws its console with escape sequences of its own", "Cli.ColoursOnlyATerminal*"},
    {"Wine lacks Khronos's loaders, which read lists of drivers",
     "AcrossApis.ADriverThatIsInstalledTwice* AcrossApis.AChangedManifest* "
     "Environment.OfTheCpuLeaves*"},
};

bool names(std::string_view pattern, const testing::TestInfo &test) {
    return libaccel::os::matches_pattern(
        std::string(pattern), libaccel::text("{}.{}", test.test_suite_name(), test.name()));
}

class Skipper : public testing::EmptyTestEventListener {
    void OnTestStart(const testing::TestInfo &test) override {
        for (const Lack &lack : lacks) {
            for (const std::string_view pattern : libaccel::split(lack.tests, " ")) {
                if (names(pattern, test)) GTEST_SKIP() << lack.what;
            }
        }
    }
};

__attribute__((constructor)) void install_skipper() {
    testing::UnitTest::GetInstance()->listeners().Append(new Skipper);
}

TEST(Lacking, EveryPatternNamesATest) {
    const testing::UnitTest &all = *testing::UnitTest::GetInstance();
    for (const Lack &lack : lacks) {
        for (const std::string_view pattern : libaccel::split(lack.tests, " ")) {
            bool found = false;
            for (int i = 0; i < all.total_test_suite_count(); i++) {
                const testing::TestSuite &suite = *all.GetTestSuite(i);
                for (int j = 0; j < suite.total_test_count(); j++)
                    found = found || names(pattern, *suite.GetTestInfo(j));
            }
            EXPECT_TRUE(found) << pattern;
        }
    }
}

}  // namespace
}  // namespace test
