#include "support/release.hpp"

namespace test::products_folder {
namespace {

using testing::IsEmpty;

class Folder : public testing::Test, public Release {
    void SetUp() override {
        SKIP_IF_EMULATED();
        library("app/lib/libwide.so.1.2", for_volta_on);
        library("app/.libs/libnarrow.so", for_sm_86);
        library("app/lib/libplain.so", "");
        scratch.write("app/README", "MZ is how this text starts\n");
    }
};

TEST_F(Folder, EachFileIsJudgedAloneAndTheWorstDecides) {
    // Merged, the modules would give a passing `partial` on 7.0.
    EXPECT_EQ(verdicts("app --on 7.0,8.6,gfx1100"), "no no-kernel-image, jit, no no-hip-code");
    const Json answer = check("app --on 7.0,8.6");
    EXPECT_THAT(answer["results"][0]["message"], testing::StartsWith("app/.libs/libnarrow.so: "));
    EXPECT_EQ(answer["module_count"], 2);
    EXPECT_EQ(answer["toolkit"], "13.0");
    ASSERT_EQ(answer["files"].size(), 2U);
    const Json &wide = answer["files"][1];
    EXPECT_EQ(wide["path"], "app/lib/libwide.so.1.2");
    EXPECT_EQ(wide["toolkit"], "12.9");
    EXPECT_EQ(wide["targets"], Json({"sm_70", "sm_101", "compute_70"}));
    EXPECT_EQ(wide["results"], check("app/lib/libwide.so.1.2 --on 7.0,8.6")["results"]);
}

TEST_F(Folder, AFileCountsOnlyForItsOwnVendor) {
    library("app/lib/libhip.so", for_amd);
    EXPECT_EQ(verdicts("app --on 8.6,gfx1100,gfx1030"), "jit, native, no no-kernel-image");
}

TEST_F(Folder, LinksToOneFileCountOnceAndNoLoopOrFifoHangsIt) {
    shell(
        "cd app/lib; ln -s libwide.so.1.2 libwide.so.1; ln -s libwide.so.1 a.so; ln libwide.so.1.2 "
        "z.so;"
        "ln -s . here; ln -s ../.. above; ln -s / top; ln -s loop loop; ln -s gone dangling;"
        "ln -s ../.libs across; mkfifo pipe.so; ln -s /dev/zero zero.so");
    library("neighbour.so", for_amd);
    for (const char *paths : {"app", "app/", "app app/lib app/lib/a.so", "app/.libs app/lib/*.so*"})
        EXPECT_THAT(files(paths), ElementsAre("app/.libs/libnarrow.so", "app/lib/libwide.so.1.2"))
            << paths;
    EXPECT_THAT(error("app/lib/pipe.so"), HasSubstr("not a regular file"));
    EXPECT_THAT(error("app absent"), HasSubstr("'absent': No such file"));
}

TEST_F(Folder, ALinkOutOfItIsFollowed) {
    library("store/libhip.so", for_amd);
    scratch.link("app/rocm", "../store");
    EXPECT_THAT(files("app"), testing::Contains("app/rocm/libhip.so"));
}

TEST_F(Folder, WithNoGpuCodeIsANo) {
    shell("mkdir empty");
    for (const std::string paths :
         {"empty", "app/README app/lib/libplain.so", "app --exclude '*'"}) {
        EXPECT_EQ(verdicts(paths + " --on 8.6,gfx90a"), "no no-cuda-code, no no-hip-code") << paths;
        EXPECT_THAT(files(paths), IsEmpty());
    }
}

TEST_F(Folder, ExcludesAFileByAnyPartOfItsPathOrByALinkToIt) {
    // Wine hides that a name is a link.
    if (!on_windows) scratch.link("app/lib/alias.so", "../.libs/libnarrow.so");
    for (const std::string pattern : {"libnarrow.so", "*narrow*", ".libs", ".libs/", ".libs/*.so",
                                      "app/.libs", "./app/.libs/lib?arrow.so", "**/libnarrow.so",
                                      "*/.libs/*", "alias.so", "[.]libs", " libnarrow.so\r"}) {
        if (on_windows && pattern == "alias.so") continue;
        const Json answer = check("app --on 7.0 --exclude '" + pattern + "'");
        EXPECT_EQ(answer["passed"], true) << pattern;
        EXPECT_THAT(answer["notes"], IsEmpty()) << pattern;
    }
    EXPECT_THAT(error("app --exclude ''"), HasSubstr("no pattern"));
}

TEST_F(Folder, APatternThatMatchesNothingIsReported) {
    // Neither a part of a name nor the folder that was given is a match.
    const Outcome outcome = accel("check app --on 8.6 --exclude narrow --exclude '*app*'");
    EXPECT_EQ(outcome.status, 0);
    EXPECT_EQ(outcome.err,
              "accel: note: the pattern 'narrow' matches nothing\naccel: note: the pattern '*app*' "
              "matches "
              "nothing\n");
}

TEST_F(Folder, ACorruptBinaryIsAnErrorThatNamesItUnlessItIsExcluded) {
    for (const std::string make :
         {"head -c 3000 app/lib/libwide.so.1.2", "true", "head -c 99 /dev/zero"}) {
        shell(make + " >app/lib/libbad.so.3");
        EXPECT_THAT(error("app"), AllOf(HasSubstr("'app/lib/libbad.so.3'"), HasSubstr("corrupt")))
            << make;
        EXPECT_EQ(verdicts("app --on 8.6 --exclude 'libbad*'"), "jit");
    }
}

TEST_F(Folder, WhatMayHoldCodeAndCannotBeReadIsReported) {
    scratch.write("app/lib/lib32.so", std::string("\177ELF\1\1\1") + std::string(60, '\0'));
    scratch.write("app/lib/libscript.so", "INPUT(libwide.so.1.2)\n");
    scratch.write("app/more.deb", "!<arch>\n");
    const auto notes = [&](const std::string &make) {
        shell("mkdir one; cp app/.libs/* one; cd one; " + make);
        const Json answer = check("one --on 8.6");
        shell("rm -r one");
        EXPECT_EQ(answer["passed"], true) << make;
        return answer["notes"].dump();
    };
    EXPECT_THAT(notes("gzip -k libnarrow.so"), HasSubstr("libnarrow.so.gz"));
    EXPECT_THAT(notes("tar cf layer libnarrow.so"), HasSubstr("one/layer"));
    EXPECT_THAT(notes("ar rcS old.a ../app/lib/lib32.so"), HasSubstr("old.a"));
    EXPECT_THAT(notes("(head -c 40 libnarrow.so; head -c 24 /dev/zero) >no-sections"),
                HasSubstr("no-sections"));
    EXPECT_EQ(notes(R"(printf '\0\5\26\7\0' | tee ._libnarrow.so >._a.zip)"), "[]");
    EXPECT_THAT(check("app --on 8.6")["notes"].dump(),
                AllOf(HasSubstr("lib32.so"), HasSubstr("libscript.so"), HasSubstr("more.deb")));
}

TEST_F(Folder, OneThatMayNotBeReadIsAnError) {
    // Root can read anything, but not in a namespace where it owns nothing.
    const std::string stranger = is_root() ? "unshare -U " : "";
    if (run({"sh", "-c", stranger + built("../accel") + " --version"}).status != 0)
        GTEST_SKIP() << "root cannot give up its rights here";
    EXPECT_THAT(
        shell("chmod 0 app/.libs; " + stranger +
              "$ACCEL check app --on 7.0 2>&1 || chmod 700 app/.libs"),
        HasSubstr(on_windows ? "'app/.libs': Access denied" : "'app/.libs': Permission denied"));
}

TEST_F(Folder, TheAnswerStaysShortForHundredsOfFiles) {
    python("os.mkdir('many')\nfor i in range(300): open(f'many/{i}.fatbin', 'wb').write(code)");
    const Outcome outcome = accel("check many --on 7.0,8.6");
    EXPECT_LT(outcome.out.size(), 700U) << outcome.out;
    EXPECT_THAT(outcome.out, AllOf(HasSubstr("300 with GPU code"), HasSubstr("and 295 more"),
                                   HasSubstr("all 300 files")));
    EXPECT_EQ(files("many").size(), 300U);
}

TEST_F(Folder, AStrictCheckFailsForAnyFileThatIsOnlyPartlyThere) {
    shell(
        "cat $DATA/binaries/compressed.fatbin $DATA/binaries/cuda12-packed-sm_100.fatbin "
        ">app/tuned.fatbin");
    EXPECT_EQ(check("app --on 8.6")["passed"], true);
    const Json result = check("app --on 8.6 --strict")["results"][0];
    EXPECT_EQ(result["verdict"], "partial");
    EXPECT_EQ(result["passed"], false);
    EXPECT_THAT(result["message"], testing::StartsWith("app/tuned.fatbin: 1 of 2"));
}

TEST_F(Folder, AFilesNameStaysText) {
    shell("cp app/.libs/libnarrow.so \"app/$(printf '\\033[2J\\377\"\\n.so')\"; rm -r app/.libs");
    EXPECT_THAT(accel("check app --on 7.0").out,
                AllOf(HasSubstr("app/\\x1b[2J"), Not(HasSubstr("\x1b"))));
    EXPECT_THAT(files("app"), testing::Contains("app/\x1b[2J\xef\xbf\xbd\"\n.so"));
}

TEST_F(Folder, TheLibraryTakesOneWhereverItTakesABinary) {
    const accel::System system = system_of({recorded(v100), recorded(rtx3090)});
    accel::Requirements needs{.binary = scratch.path("app"), .count = ACCEL_COUNT_ALL};
    EXPECT_THAT(ids(system.selection(needs).devices), ElementsAre("cuda:1"));
    needs.exclude = {"libnarrow.so"};
    EXPECT_EQ(system.selection(needs).devices.size(), 2U);
    needs.exclude = {"absent"};
    EXPECT_THAT(system.selection(needs).notes,
                testing::Contains(HasSubstr("'absent' matches nothing")));

    std::vector<std::string> seen;
    const accel::Check answer =
        system.check({.binary = scratch.path("app/lib"),
                      .more_binaries = {scratch.path("app/.libs")},
                      .exclude = {"absent"},
                      .progress = [&](const char *path, uint64_t) { seen.emplace_back(path); }});
    ASSERT_EQ(answer.files.size(), 2U);
    EXPECT_EQ(answer.files[0].path, scratch.path("app/.libs/libnarrow.so"));
    EXPECT_EQ(answer.files[0].results[0].verdict, accel::Verdict::no);
    EXPECT_EQ(answer.files[0].results[1].device, system.find("cuda:1"));
    EXPECT_THAT(answer.notes, ElementsAre(HasSubstr("'absent'")));
    EXPECT_EQ(seen.size(), 3U);
    EXPECT_THAT(error_of([&] { return system.check({.architectures = "8.6", .follow = true}); }),
                HasSubstr("no files to follow"));
}

TEST_F(Folder, DoctorAddsItsVerdictOnThisMachine) {
    const Machine machine("[cuda]\ndriver_version=13000\n" + cuda_gpu(v100));
    const Outcome outcome = machine.accel({"doctor", "--binary", scratch.path("app")});
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.out,
                AllOf(HasSubstr("cuda driver"), HasSubstr("runs on no GPU here"),
                      HasSubstr("libnarrow.so: the build has no kernel image for 7.0")));

    const Json report =
        machine.json({"doctor", "--binary", scratch.path("app"), "--exclude", ".libs"});
    EXPECT_EQ(report["check"]["passed"], true);
    EXPECT_EQ(accel::System::parse_snapshot(report.dump()).count(accel::Backend::cuda), 1U);

    library("libgone.so", "");
    library("app/lib/libwide.so.1.2", for_volta_on, "libgone.so");
    EXPECT_EQ(machine.json(
                  {"doctor", "--binary", scratch.path("app/lib")})["check"]["results"][0]["code"],
              "library-missing");
}

}  // namespace
}  // namespace test::products_folder
