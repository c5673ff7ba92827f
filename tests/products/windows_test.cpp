#include "products/builds.hpp"
#include "support/release.hpp"

// The fixtures' make.sh says what the linker put in each.
namespace test::products_windows {
namespace {

std::string fixture(const std::string &name) {
    return read_file(source("tests/data/windows/" + name));
}

std::string replaced(std::string bytes, const std::string &old_text, std::string new_text) {
    new_text.resize(old_text.size());
    return bytes.replace(bytes.find(old_text), old_text.size(), new_text);
}

accel::Check check_bytes(const std::string &bytes, const char *gpus = "7.0",
                         const char *name = "a.dll") {
    Scratch scratch;
    return accel::check_architectures({.binary = scratch.write(name, bytes)}, gpus);
}

TEST(WindowsBinary, HoldsCudaOrHipCodeAsAnElfFileDoes) {
    const accel::Check cuda = check_bytes(fixture("cuda.dll"), "7.0,6.1");
    EXPECT_EQ(cuda.module_count, 2U);
    EXPECT_EQ(cuda.results[0].via, "sm_70");
    EXPECT_EQ(cuda.results[1].code, "no-kernel-image");

    const accel::Check hip = check_bytes(fixture("hip.dll"), "gfx1030,gfx1100,gfx90a");
    EXPECT_EQ(hip.results[0].via + ' ' + hip.results[1].via + ' ' + hip.results[2].code,
              "gfx1030 gfx1100 no-kernel-image");
    for (const char *name : {"app.exe", "setup-32.exe", "static.lib"})
        EXPECT_EQ(check_bytes(fixture(name)).results[0].code, "no-cuda-code") << name;
}

TEST(WindowsBinary, AnObjectsCodeIsNeverPassedOverInSilence) {
    EXPECT_THAT(error_of([] { return check_bytes(fixture("../bundles/windows.lib")); }),
                HasSubstr("check the DLL or program"));
}

TEST(WindowsBinary, KernelsThatLieElsewhereAreNotVouchedFor) {
    const std::string hip = fixture("hip.dll");
    EXPECT_EQ(check_bytes(replaced(hip, std::string(".reloc\0\0", 8), ".kpackrf"), "gfx1100")
                  .results[0]
                  .code,
              "kernels-elsewhere");
    EXPECT_EQ(check_bytes(hip, "gfx1100", "RocBLAS.dll").results[0].code, "kernels-elsewhere");
}

TEST(WindowsBinary, ItsImportsShowTheToolkit) {
    const std::string dll = fixture("cuda.dll");
    EXPECT_EQ(check_bytes(dll).toolkit->number, 13000U);
    const std::string delayed_only = replaced(dll, "cublas64_13.dll", "other.dll");
    EXPECT_EQ(check_bytes(delayed_only).toolkit->number, 13000U);

    const std::string no_code = replaced(delayed_only, ".nv_fatb", ".other");
    const std::map<std::string, unsigned> toolkits{
        {"cudart64_12.dll", 12000},  {"CUDART64_110.DLL", 11000},  {"cudart64_102.dll", 10020},
        {"cudart64_92.dll", 9020},   {"cublasLt64_11.dll", 11000}, {"nvrtc64_120_0.dll", 12000},
        {"nppc64_12-a1.dll", 12000}, {"cufft64_11.dll", 0},        {"cudart64.dll", 0}};
    for (const auto &[name, toolkit] : toolkits) {
        EXPECT_EQ(check_bytes(replaced(no_code, "nvrtc64_130_0.dll", name))
                      .toolkit.value_or(accel::CudaVersion{})
                      .number,
                  toolkit)
            << name;
    }
}

TEST(WindowsBinary, EveryTruncationIsAnError) {
    const std::string whole = fixture("cuda.dll");
    for (std::size_t size = 4; size < whole.size(); size++) {
        const std::string_view cut = std::string_view(whole).substr(0, size);
        ASSERT_THROW(libaccel::read_if_binary({libaccel::read_from_memory(cut), size},
                                              libaccel::system_unpackers()),
                     libaccel::Error)
            << size;
    }
    EXPECT_THAT(
        error_of([&] { return check_bytes(replaced(whole, std::string("PE\0\0", 4), "XX")); }),
        HasSubstr("expected a PE header"));
}

TEST(WindowsBinary, ItsDllsAreFollowedInAnyLetterCase) {
    SKIP_IF_EMULATED();
    const Release release;
    release.shell(
        "mkdir -p app/libs; cd $DATA/windows; cp app.exe cuda.dll setup-32.exe $OLDPWD/app");
    // Neither Windows' DLLs, nor the driver's, nor a delayed one counts as missing.
    const Json answer = release.check("app/app.exe --follow --on 7.0");
    ASSERT_EQ(answer["missing_libraries"].size(), 1U);
    EXPECT_EQ(answer["missing_libraries"][0]["name"], "cublas64_13.dll");
    EXPECT_THAT(answer["missing_libraries"][0]["needed_by"], testing::EndsWith("app/cuda.dll"));

    release.shell("cp app/setup-32.exe app/libs/cublas64_13.dll");
    EXPECT_EQ(release.verdicts("app --follow --on 7.0"), "no library-missing");
    release.shell("cp $DATA/windows/hip.dll app/libs/cublas64_13.dll");
    EXPECT_EQ(release.verdicts("app --follow --on 7.0"), "native");
}

}  // namespace
}  // namespace test::products_windows
