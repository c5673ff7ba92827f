#include <regex>
#include <set>

#include "support/release.hpp"

namespace test::products_follow {
namespace {

class Follow : public testing::Test, public Release {
    void SetUp() override {
        SKIP_IF_EMULATED();
        library("deps/libblas.so.1", for_sm_86);
    }

protected:
    // What is found and what is missing, by the system's own loader.
    void expect_as_ldd(const std::string &file) {
        const std::string listing = shell("ldd " + file);
        std::set<std::string> found;
        std::set<std::string> missing;
        const std::regex line(R"((\S+) => (not found|\S+))");
        for (std::sregex_iterator it(listing.begin(), listing.end(), line), end; it != end; ++it) {
            if ((*it)[2] == "not found") {
                missing.insert((*it)[1]);
            } else if (it->str(1).starts_with("libblas")) {
                found.insert(shell("realpath " + it->str(2) + " | tr -d '\\n'"));
            }
        }
        const Json answer = check(file + " --follow --on 8.6");
        std::set<std::string> ours;
        for (const Json &entry : answer["files"]) ours.insert(entry["path"]);
        EXPECT_EQ(ours, found) << listing;
        ours.clear();
        for (const Json &entry : answer["missing_libraries"]) ours.insert(entry["name"]);
        EXPECT_EQ(ours, missing) << listing;
    }
};

const char *const rpath = " -Wl,--disable-new-dtags,-rpath,";
const char *const runpath = " -Wl,--enable-new-dtags,-rpath,";

TEST_F(Follow, FindsWhatTheLoaderFindsForEveryMixOfPaths) {
    shell("for place in top middle variable; do mkdir $place; cp deps/libblas.so.1 $place; done");
    for (const std::string top : {rpath, runpath}) {
        for (const std::string middle : {"", rpath, runpath}) {
            for (const std::string place : {"'${ORIGIN}/../middle'", "/absent"}) {
                library("lib/libmiddle.so", "",
                        "deps/libblas.so.1" + (middle.empty() ? "" : middle + place));
                library("app.so", "",
                        "lib/libmiddle.so" + top + "'/absent:$ORIGIN/lib:$ORIGIN/top'");
                for (const std::string &path :
                     {std::string(), "/absent;" + scratch.path("variable")}) {
                    SCOPED_TRACE(testing::Message() << top << middle << place << path);
                    variables["LD_LIBRARY_PATH"] = path;
                    expect_as_ldd("./app.so");
                }
            }
        }
    }
}

TEST_F(Follow, KnowsTheSystemsFoldersTokensAndNamesWithASlash) {
    library("app.so", "", "-lc -lm -lstdc++");
    expect_as_ldd("./app.so");
    library("app.so", "", "-lm -Wl,-z,nodefaultlib");
    expect_as_ldd("./app.so");

    shell(
        "for lib in lib lib64 lib/$(c++ -print-multiarch); do mkdir -p $lib; cp deps/libblas.so.1 "
        "$lib; done");
    library("app.so", "", std::string("deps/libblas.so.1") + runpath + "'$ORIGIN/$LIB'");
    expect_as_ldd("./app.so");

    shell(
        "c++ -shared -nostdlib -o stand-in.so -Wl,-soname,'$ORIGIN/deps/libblas.so.1' -x assembler "
        "/dev/null");
    library("app.so", "", "stand-in.so");
    EXPECT_THAT(files("app.so --follow"), ElementsAre(HasSubstr("deps/libblas.so.1")));
}

TEST_F(Follow, PassesOverALibraryForAnotherProcessorAndSurvivesACycle) {
    python(
        "os.mkdir('other'); b = bytearray(open('deps/libblas.so.1', 'rb').read()); b[18] = 243\n"
        "open('other/libblas.so.1', 'wb').write(b)");
    library("app.so", "",
            std::string("deps/libblas.so.1") + runpath + "'$ORIGIN/other:$ORIGIN/deps'");
    library("deps/libblas.so.1", for_sm_86, "app.so");
    expect_as_ldd("./app.so");
}

TEST_F(Follow, StopsAsTheLoaderDoesAtAFileThatIsNoLibrary) {
    scratch.write("app/libblas.so.1", "libblas.so.1.2.3");
    library("app/mine.so", for_sm_86,
            std::string("deps/libblas.so.1") + runpath + "'$ORIGIN:$ORIGIN/../deps'");
    EXPECT_THAT(shell("ldd app/mine.so 2>&1 || true"), HasSubstr("file too short"));
    for (const std::string path : {"app", "app/mine.so"})
        EXPECT_THAT(check(path + " --follow --on 8.6")["results"][0]["message"],
                    HasSubstr("app/libblas.so.1, which is not a library"));
}

TEST_F(Follow, AProgramThatCannotStartCostsEveryVendor) {
    library("app/libcuda-part.so", for_sm_86);
    library("libhip-part.so", for_amd);
    shell(
        "echo 'int main() {}' | c++ -o app/tool -Wl,--no-as-needed libhip-part.so "
        "deps/libblas.so.1 -Wl,-rpath,'$ORIGIN/..' -x c++ -");
    EXPECT_EQ(verdicts("app --follow --on 8.6"), "no library-missing");
}

TEST_F(Follow, JudgesWhatItFindsAndNamesWhatIsMissing) {
    library("app/libkernels.so", for_volta_on,
            std::string("deps/libblas.so.1") + runpath + "'$ORIGIN/../deps'");
    EXPECT_EQ(verdicts("app --on 7.0,8.6"), "native, jit");
    EXPECT_EQ(verdicts("app --follow --on 7.0,8.6"), "no no-kernel-image, jit");
    EXPECT_EQ(verdicts("app --follow --on 7.0 --exclude 'libblas*'"), "native");

    shell("rm -r deps");
    for (const std::string path : {"app", "app/libkernels.so"}) {
        const Json answer = check(path + " --follow --on 7.0");
        EXPECT_EQ(answer["results"][0]["code"], "library-missing");
        EXPECT_THAT(answer["results"][0]["message"],
                    HasSubstr("app/libkernels.so needs libblas.so.1"));
        EXPECT_EQ(answer["files"][0]["results"], answer["results"]);
        EXPECT_EQ(answer["missing_libraries"],
                  Json::parse(R"([{"name": "libblas.so.1", "needed_by": "app/libkernels.so"}])"));
    }
    const Json answer = check("app --follow --on 7.0 --exclude libblas.so.1");
    EXPECT_EQ(answer["passed"], true);
    EXPECT_THAT(answer["notes"], testing::IsEmpty());
}

TEST_F(Follow, SelectionRefusesALibraryWhoseDependencyIsAbsent) {
    library("libkernels.so", for_volta_on, "deps/libblas.so.1");
    const accel::System system = system_of({recorded(rtx3090)});
    accel::Requirements needs{.binary = scratch.path("libkernels.so")};
    EXPECT_EQ(system.select(needs).id(), "cuda:0");
    needs.follow = true;
    EXPECT_EQ(candidate(system.selection(needs).candidates, "cuda:0").code, "library-missing");
}

TEST_F(Follow, APickTellsEachFoldersKindAndPassesOverOneThatLacksALibrary) {
    library("cuda/libkernels.so", for_volta_on,
            std::string("deps/libblas.so.1") + runpath + "'$ORIGIN'");
    library("vulkan/libvulkan.so.1", "");
    library("vulkan/libkernels.so", "",
            std::string("vulkan/libvulkan.so.1") + runpath + "'$ORIGIN'");
    library("plain/libkernels.so", "", "-lm");
    shell("mkdir empty");
    const auto pick = [&](const std::string &machine) {
        return accel("pick --from $DATA/launch/" + machine +
                     ".json --explain --build empty=@empty --build cuda=@cuda --build vk=@vulkan "
                     "--build any=@plain");
    };
    EXPECT_THAT(pick("nvidia").err, HasSubstr("cuda/libkernels.so needs libblas.so.1"));
    shell("cp deps/* cuda");
    EXPECT_EQ(pick("nvidia").out, "cuda\n");
    EXPECT_EQ(pick("vulkan-only").out, "vk\n");
    EXPECT_EQ(pick("../snapshots/epyc-no-gpu").out, "any\n");
}

TEST_F(Follow, ACpuBuildIsHeldToTheLevelThatItsFilesState) {
    if (run({"sh", "-c", "c++ -march=x86-64-v3 -mneeded -fsyntax-only -x c++ /dev/null"}).status !=
        0)
        GTEST_SKIP() << "the compiler cannot mark a file with a level of x86-64";
    shell(
        "mkdir v3; echo 'int f() { return 1; }' | c++ -shared -march=x86-64-v3 -mneeded -o "
        "v3/lib.so -x c++ -");
    const Outcome outcome =
        accel("pick --from $DATA/launch/old-cpu.json --build v3=@v3 --build any=cpu");
    EXPECT_EQ(outcome.out, "any\n");
    EXPECT_THAT(outcome.err, HasSubstr("needs x86-64-v3"));
}

TEST_F(Follow, TheDriversLibrariesAreNeverMissingButTheToolkitsAre) {
    for (const std::string name :
         {"libcuda.so.1", "libnvidia-ml.so.1", "libnvcuvid.so.1", "libcudart.so.99"})
        library("stubs/" + name, "");
    library("libkernels.so", for_sm_86, "stubs/*");
    const Json missing = check("libkernels.so --follow --on 8.6")["missing_libraries"];
    ASSERT_EQ(missing.size(), 1U);
    EXPECT_EQ(missing[0]["name"], "libcudart.so.99");
}

TEST_F(Follow, APlugInThatCannotLoadCostsOnlyItsOwnVendor) {
    library("libgone.so", "");
    library("app/libcuda-part.so", for_sm_86);
    library("app/libhip-part.so", for_amd, "libgone.so");
    EXPECT_EQ(verdicts("app --follow --on 8.6,gfx1100"), "native, no library-missing");
    // Any of them may need a file that has no GPU code, and what is missing may hold some.
    library("app/libcore.so", "", "libgone.so");
    EXPECT_EQ(verdicts("app --follow --on 8.6"), "no library-missing");
    EXPECT_EQ(verdicts("app/libcore.so --follow --on 8.6"), "no library-missing");
}

TEST_F(Follow, ALibraryMayCountOnThePathsOfTheProgramThatLoadsIt) {
    library("app/lib/libmiddle.so", "", "deps/libblas.so.1");
    shell(std::string("cp deps/* app/lib; mkdir app/z bin; echo 'int main() {}' | c++ -o "
                      "app/z/tool -Wl,--no-as-needed app/lib/libmiddle.so") +
          rpath + "'$ORIGIN/../lib' -Wl,-rpath-link,deps -x c++ -; ln -s ../app/z/tool bin");
    EXPECT_EQ(verdicts("app --follow --on 8.6"), "native");
    EXPECT_EQ(verdicts("app/lib --follow --on 8.6"), "no library-missing");
    // A program's origin is where it really lies.
    EXPECT_EQ(verdicts("bin/tool --follow --on 8.6"), "native");
}

TEST_F(Follow, RocblasIsHeldToItsTensileFilesWhichAreNotJudgedAlone) {
    library("rocm/librocblas.so.4", for_amd);
    library("libmine.so", for_amd,
            std::string("rocm/librocblas.so.4") + runpath + "'$ORIGIN/rocm'");
    // This is Debian's layout.
    scratch.write("rocm/rocblas/2.47.0/library/TensileLibrary_gfx1100.dat", "");
    shell("cp $DATA/bundles/gfx906.hsaco rocm/rocblas/2.47.0/library");
    for (const std::string path : {"libmine.so --follow", "rocm"})
        EXPECT_EQ(verdicts(path + " --on gfx1100,gfx90a:xnack-"), "native, no kernels-elsewhere")
            << path;
    library("rocm/rocblas/library/libother.so", for_sm_86);
    EXPECT_THAT(files("rocm"), testing::Contains("rocm/rocblas/library/libother.so"));
}

}  // namespace
}  // namespace test::products_follow
