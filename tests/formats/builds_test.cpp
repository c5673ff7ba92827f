#include <iterator>
#include <set>
#include <sstream>

#include "os/library.hpp"
#include "policy/check.hpp"
#include "products/builds.hpp"
#include "support/mock.hpp"
#include "vendors/nvidia/code.hpp"
#include "vendors/nvidia/device.hpp"

namespace test::formats_builds {
namespace {

std::string names_of(const accel::Check &check) {
    std::string names;
    for (const accel::Target &target : check.targets)
        names += (names.empty() ? "" : " ") + target.name;
    return names;
}

std::string listed(const std::string &list) {
    return names_of(accel::check({"", std::nullopt, list}, {}));
}

TEST(ArchList, EachSpellingMeansWhatItsToolMeans) {
    const Variables lists{
        {"7.5;8.0 9.0+PTX", "sm_75 sm_80 sm_90 compute_90"},
        {"9.0a", "sm_90a"},
        {"8.6 + ptx\r\n", "sm_86 compute_86"},
        {"Ampere", "sm_80 sm_86 compute_86"},
        {"KEPLER+TESLA,ampere+tegra", "sm_37 sm_87"},
        {"Blackwell", "sm_100 sm_103 sm_120 sm_121 compute_121"},
        {"75-real;90-virtual", "sm_75 compute_90"},
        {"86", "sm_86 compute_86"},
        {"100f-real;120a", "sm_100f sm_120a compute_120a"},
        {"sm_89, compute_90", "sm_89 compute_90"},
        {"['sm_75', \"SM_80\", 'compute_120']", "sm_75 sm_80 compute_120"},
        {"-gencode arch=compute_80,code=[sm_80,compute_80]", "sm_80 compute_80"},
        {"-gencode=arch=compute_80,code=sm_86 --generate-code "
         "arch=compute_90,code=\\\"compute_90\\\"",
         "sm_86 compute_90"},
        {"-arch=sm_86", "sm_86 compute_86"},
        {"-arch sm_90a", "sm_90a compute_90 compute_90a"},
        {"-arch=compute_80", "compute_80"},
        {"-arch=sm_75 -arch=sm_80", "sm_80 compute_80"},
        {"--gpu-architecture=compute_80 --gpu-code=sm_80,sm_86", "sm_80 sm_86"},
    };
    for (const auto &[list, targets] : lists) EXPECT_EQ(listed(list), targets) << list;
}

std::set<std::string> words_of(const std::string &text) {
    std::istringstream words(text);
    return {std::istream_iterator<std::string>(words), {}};
}

TEST(ArchList, NvccsFlagsMeanWhatNvccBuildsFromThem) {
    std::istringstream record(read_file(source("tests/data/nvcc-flags.tsv")));
    int rows = 0;
    for (std::string release, flags, built;
         std::getline(record, release, '\t') && std::getline(record, flags, '\t') &&
         std::getline(record, built);
         rows++) {
        const auto read = [&] {
            return names_of(accel::check({"", accel::CudaVersion::parse(release), flags}, {}));
        };
        if (built == "depends on the machine") {
            EXPECT_THAT(error_of(read), HasSubstr(built)) << flags;
        } else {
            EXPECT_EQ(words_of(read()), words_of(built)) << release << ' ' << flags;
        }
    }
    EXPECT_GT(rows, 100);
}

// The wording is each tool's own.
TEST(ArchList, IsFoundInWhatAToolPrinted) {
    const Variables logs{
        {"600,610,750,860", "sm_60 sm_61 sm_75 sm_86"},
        {"system_info: n_threads = 6 / 6 | CUDA : ARCHS = 750,1200 | USE_GRAPHS = 1 | CPU : SSE3 = "
         "1",
         "sm_75 sm_120"},
        {"has no device code compatible with CUDA arch 700. ggml-cuda.cu was compiled for: "
         "520\nCUDA error",
         "sm_52"},
        {"sm_37 sm_50 compute_37.", "sm_37 sm_50 compute_37"},
        {"NVIDIA B200 with CUDA capability sm_100 is not compatible with the current PyTorch "
         "installation.\n"
         "The current PyTorch install supports CUDA capabilities sm_80 sm_90.\nIf you want to use",
         "sm_80 sm_90"},
        {"  - CUDA Runtime 12.1\n  - NVCC architecture flags: -gencode;arch=compute_61,code=sm_61;"
         "-gencode;arch=compute_75,code=sm_75\n  - CuDNN 8.9",
         "sm_61 sm_75"},
        {"--     NVIDIA GPU arch:             75 86\n--     NVIDIA PTX archs:\n--\n",
         "sm_75 sm_86"},
        {"    NVIDIA GPU arch:             75 86\n    NVIDIA PTX archs:   90",
         "sm_75 sm_86 compute_90"},
        {"export TORCH_CUDA_ARCH_LIST=\"8.0 9.0+PTX\"", "sm_80 sm_90 compute_90"},
        {"cmake -DCMAKE_CUDA_ARCHITECTURES='75-real;86' -B build", "sm_75 sm_86 compute_86"},
    };
    for (const auto &[log, targets] : logs) EXPECT_EQ(listed(log), targets) << log;
}

TEST(ArchList, NamesTheWordThatItDoesNotUnderstand) {
    const Variables errors{{"8.0;Banana;9.0", "'Banana'"},
                           {"Ampre", "did you mean 'ampere'"},
                           {"8,6", "'8'"},
                           {"12", "'12'"},
                           {"865", "'865'"},
                           {"8.6a", "'8.6a'"},
                           {"8.60", "'8.60'"},
                           {"8.6-real", "'8.6-real'"},
                           {"-O3 -arch=sm_80", "'-O3'"},
                           {"native", "depends on the machine"},
                           {"-arch=all-major", "depends on the machine"},
                           {"All", "depends on the machine"},
                           {"-gencode arch=compute_80", "needs code"},
                           {"ARCHS = 600 | ARCHS = 750", "two lists"},
                           {"-arch", "needs a target"},
                           {" ;[]", "is empty"},
                           {std::string(70'000, '8'), "64 KiB"}};
    for (const auto &error : errors)
        EXPECT_THAT(error_of([&] { return listed(error.first); }), HasSubstr(error.second));
}

std::string fixture(const std::string &name) { return source("tests/data/binaries/" + name); }

accel::Check check_file(const std::string &path, uint32_t gpu = 90, uint32_t driver = 0,
                        bool strict = false) {
    return accel::check({"", std::nullopt, std::nullopt, path}, {{gpu}},
                        accel::CudaVersion::if_known(driver), strict);
}

struct Expected {
    const char *file;
    const char *targets;
    uint32_t toolkit;
};

// What make.sh asks nvcc for.
constexpr Expected fixtures[] = {
    {"mixed.fatbin", "sm_80 sm_90a sm_100f compute_90 compute_100f", 13000},
    {"compressed.fatbin", "sm_86", 13000},
    {"compressed.so", "sm_86", 13000},
    {"sm_90a.cubin", "sm_90a", 13000},
    {"sm_100.cubin", "sm_100", 13000},
    {"compute_90a.ptx", "compute_90a", 13000},
    {"relocatable.o", "sm_80", 13000},
    {"lto.o", "lto_80", 13000},
    {"two-modules.a", "sm_80 sm_90", 13000},
    {"link-stub.so", "sm_80", 13000},
    {"separate.so", "sm_80", 13000},
    {"cuda12-sm_90a.cubin", "sm_90a", 12090},
    {"cuda12-sm_100a.cubin", "sm_100a", 12090},
    {"cuda12.fatbin", "sm_70 sm_101 compute_70", 12090},
    {"packed-sm_100.o", "sm_100", 13000},
    {"relocatable-ptx.so", "sm_80", 13000},
};

TEST(Binary, ListsWhatNvccWasAskedFor) {
    for (const Expected &expected : fixtures) {
        const accel::Check check = check_file(fixture(expected.file));
        EXPECT_EQ(names_of(check), expected.targets) << expected.file;
        EXPECT_EQ(check.toolkit.value_or(accel::CudaVersion{}).number, expected.toolkit)
            << expected.file;
    }
}

TEST(Binary, ItsPtxVersionIsHeldAgainstTheDriver) {
    const accel::Check check = check_file(fixture("cuda12.fatbin"), 90, 12080);
    EXPECT_EQ(check.targets.back().ptx_version_major * 10 + check.targets.back().ptx_version_minor,
              88U);
    EXPECT_EQ(check.results[0].code, "ptx-too-new");
    EXPECT_EQ(check_file(fixture("cuda12.fatbin"), 90, 12090).results[0].verdict,
              accel::Verdict::jit);
    EXPECT_EQ(check_file(fixture("mixed.fatbin"), 90, 12090).results[0].code, "driver-too-old");
}

TEST(Binary, APartialFitPassesUnlessStrict) {
    const accel::Check check = check_file(fixture("two-modules.a"));
    EXPECT_TRUE(check.passed);
    EXPECT_EQ(check.results[0].verdict, accel::Verdict::partial);
    EXPECT_THAT(check.results[0].message,
                AllOf(HasSubstr("1 of 2 modules"), HasSubstr("built for sm_80")));
    EXPECT_FALSE(check_file(fixture("two-modules.a"), 90, 0, true).passed);
}

TEST(Binary, TheLinkersEmptyModuleNeitherPassesNorFailsABuild) {
    EXPECT_EQ(check_file(fixture("link-stub.so"), 75).results[0].verdict, accel::Verdict::no);
    EXPECT_EQ(check_file(fixture("link-stub.so"), 80).results[0].verdict, accel::Verdict::native);
}

bool has_unpackers() {
    return libaccel::os::load_library(file_here("libzstd.so.1")).library &&
           libaccel::os::load_library(file_here("liblz4.so.1")).library;
}

#define SKIP_WITHOUT_UNPACKERS() \
    if (!has_unpackers()) GTEST_SKIP() << "libzstd or liblz4 is not installed"

std::string outcome(const accel::Check &check) {
    return std::string(accel::name(check.results.at(0).verdict)) + ' ' + check.results[0].code;
}

// As on a machine that has neither libzstd nor liblz4.
libaccel::Build read_without_unpacking(const std::string &name) {
    const std::string bytes = read_file(fixture(name));
    return libaccel::read_binary({libaccel::read_from_memory(bytes), bytes.size()},
                                 [](auto &&...) { return libaccel::Unpacked{}; });
}

TEST(Binary, TheHeadersAloneShowTheToolkitsMajorVersion) {
    for (const char *name : {"compressed.fatbin", "relocatable.o", "packed-sm_100.o", "lto.o"})
        EXPECT_EQ(read_without_unpacking(name).toolkit.value().major, 13U) << name;
    for (const char *name : {"cuda12-size.fatbin", "cuda12-packed-sm_100.fatbin"})
        EXPECT_EQ(read_without_unpacking(name).toolkit.value().major, 12U) << name;
    EXPECT_EQ(outcome(check_file(fixture("compressed.fatbin"), 86, 12040, true)),
              "no driver-too-old");
}

TEST(Binary, ACompressedCubinNamesItsToolkit) {
    SKIP_WITHOUT_UNPACKERS();
    for (const char *name :
         {"cuda12-speed.fatbin", "cuda12-size.fatbin", "cuda12-packed-sm_100.fatbin"})
        EXPECT_EQ(check_file(fixture(name)).toolkit.value().number, 12090U) << name;
}

TEST(Binary, AGivenToolkitDoesNotMakeTheCodeOlder) {
    const accel::Build build{"", accel::CudaVersion{12040}, std::nullopt,
                             fixture("compressed.fatbin")};
    EXPECT_EQ(outcome(accel::check(build, {{86}}, accel::CudaVersion{12040})), "no driver-too-old");
}

// A fat binary whose one image is damaged beyond unpacking, so that nothing shows its toolkit.
std::string without_a_toolkit() {
    return read_file(fixture("cuda12-speed.fatbin")).replace(80, 64, 64, '\xff');
}

TEST(Binary, AStrictCheckOfTheDriverFailsIfTheToolkitIsUnknown) {
    Scratch scratch;
    const std::string file = scratch.write("k.fatbin", without_a_toolkit());
    const accel::Check strict = check_file(file, 80, 12040, true);
    EXPECT_FALSE(strict.passed);
    EXPECT_EQ(strict.results[0].code, "toolkit-unknown");
    EXPECT_THAT(strict.results[0].message, HasSubstr("--toolkit"));
    const Outcome command =
        Machine("").accel({"check", file, "--on", "8.0", "--driver", "12.4", "--strict"});
    EXPECT_EQ(command.status, 1);
    EXPECT_THAT(command.out, HasSubstr("toolkit-unknown"));

    const accel::CudaVersion driver{12040};
    EXPECT_TRUE(check_file(file, 80, 12040).passed);
    EXPECT_TRUE(check_file(file, 80, 0, true).passed);
    EXPECT_TRUE(accel::check({"", driver, std::nullopt, file}, {{80}}, driver, true).passed);
    EXPECT_TRUE(accel::check({"", std::nullopt, "8.0"}, {{80}}, driver, true).passed);
}

TEST(Binary, TheLibraryThatWouldShowTheToolkitIsNamed) {
    const libaccel::Device gpus[] = {
        libaccel::nvidia::imagine_gpu("8.0", libaccel::CudaVersion{12, 4})};
    const auto check = libaccel::check_imagined(
        libaccel::product_of(read_without_unpacking("cuda12-speed.fatbin")), gpus, true);
    EXPECT_THAT(check.results[0].message, HasSubstr("install liblz4"));
}

TEST(Binary, TheLibrariesThatItNeedsShowTheToolkit) {
    SKIP_IF_EMULATED();
    const std::map<std::string, uint32_t> toolkits{
        {"libcudart-45da57e3.so.13", 13000},
        {"libcudart-45da57e3a1b2c3d4e5f6.so.12.8.90", 12080},
        {"/opt/a/folder/with/a/long/name/libcudart.so.10.2", 10020},
        {"libcublas.so.12", 12000},
        {"libcublasLt-0a1b2c3d.so.13.1.0.3", 13000},
        {"libcurand.so.10", 0},  // in CUDA 10 to 13
        {"libcudart_mine.so.13", 0},
    };
    Scratch scratch;
    const std::string empty = scratch.write("empty.c", "");
    for (const auto &[name, toolkit] : toolkits) {
        run({"cc", "-shared", "-nostdlib", empty, "-Wl,-soname," + name, "-o",
             scratch.path("needed.so")});
        ASSERT_EQ(run({"cc", "-shared", "-nostdlib", "-Wl,--no-as-needed",
                       scratch.path("needed.so"), "-o", scratch.path("user.so")})
                      .status,
                  0);
        EXPECT_EQ(check_file(scratch.path("user.so")).toolkit.value_or(accel::CudaVersion{}).number,
                  toolkit)
            << name;
    }
}

TEST(Binary, LibaccelIsNotTakenForTheStaticRuntime) {
    EXPECT_FALSE(check_file(built(on_windows ? "../accel-probe.exe" : "../accel-probe")).toolkit);
    EXPECT_FALSE(check_file(built("../libaccel.so.1")).toolkit);
}

// ollama/ollama#12258, and nvcc's manual on --compress-mode.
TEST(Binary, ZstdNeedsADriverOfCuda12Point4) {
    const accel::Check old = check_file(fixture("cuda12-size.fatbin"), 80, 12020);
    EXPECT_EQ(outcome(old), "no driver-too-old");
    EXPECT_THAT(old.results[0].message, AllOf(HasSubstr("12.4"), HasSubstr("--compress-mode")));
    EXPECT_EQ(outcome(check_file(fixture("cuda12-size.fatbin"), 80, 12040)), "native ");
    EXPECT_EQ(outcome(check_file(fixture("cuda12-speed.fatbin"), 80, 12020)), "native ");
    // cuBLAS 12.9 serves older drivers in this way: only its Blackwell images use zstd.
    const std::string both = read_file(fixture("cuda12-speed.fatbin")) +
                             read_file(fixture("cuda12-packed-sm_100.fatbin"));
    EXPECT_TRUE(check_file(Scratch().write("both.fatbin", both), 80, 12020).passed);
}

TEST(Binary, ACompressedLinkStubCountsForNothing) {
    SKIP_WITHOUT_UNPACKERS();
    EXPECT_EQ(outcome(check_file(fixture("packed-stub.so"), 75)), "no no-kernel-image");
    EXPECT_EQ(outcome(check_file(fixture("packed-stub.so"), 80)), "native ");
}

TEST(Binary, LinkStubsThatAreAlikeAreUnpackedOnce) {
    SKIP_WITHOUT_UNPACKERS();
    const std::string library = read_file(fixture("packed-stub.so"));
    const auto unpackings = [&](int copies) {
        std::string archive = "!<arch>\n";
        for (int i = 0; i < copies; i++) {
            archive += libaccel::text("{:<48}{:<10}`\n", "copy/", library.size()) + library;
            archive.resize(archive.size() + archive.size() % 2);
        }
        int count = 0;
        const libaccel::Unpack real = libaccel::system_unpackers();
        libaccel::read_binary({libaccel::read_from_memory(archive), archive.size()},
                              [&](auto packing, const auto &packed, std::size_t size) {
                                  count += size < 2048 ? 1 : 0;  // the kernel's cubin is larger
                                  return real(packing, packed, size);
                              });
        return count;
    };
    EXPECT_GT(unpackings(5), 0);
    EXPECT_EQ(unpackings(50), unpackings(5));
}

TEST(Binary, EntriesThatCannotBeJudgedAreNamedAndNeverCount) {
    const accel::Check check = check_file(fixture("relocatable-ptx.so"), 80);
    EXPECT_EQ(outcome(check), "native ");
    EXPECT_THAT(check.results[0].message, HasSubstr("not judged: relocatable PTX"));

    Scratch scratch;
    const std::string cubin = read_file(fixture("compressed.fatbin"));
    const std::string tile = std::string(cubin).replace(16, 1, 1, '\x80');
    const accel::Check mixed = check_file(scratch.write("mixed.fatbin", cubin + tile), 86);
    EXPECT_EQ(mixed.results[0].verdict, accel::Verdict::partial);
    EXPECT_THAT(mixed.results[0].message, HasSubstr("not judged: Tile IR"));
    EXPECT_FALSE(check_file(scratch.write("tile.fatbin", tile), 86).passed);
}

// "JIT Linking Support" in nvcc's manual.
TEST(Binary, TheDriverLinksAgainOnlyIfEveryObjectFits) {
    const accel::Check check = check_file(fixture("separate.so"), 90, 13000, true);
    EXPECT_EQ(outcome(check), "jit ");
    EXPECT_EQ(check.results[0].via, "compute_80");
    EXPECT_EQ(outcome(check_file(fixture("separate.so"), 86)), "native ");
    EXPECT_EQ(outcome(check_file(fixture("separate.so"), 75)), "no no-kernel-image");
    EXPECT_EQ(outcome(check_file(fixture("separate.so"), 90, 12090)), "no driver-too-old");
    EXPECT_EQ(outcome(check_file(fixture("separate-one-without-ptx.so"))), "no no-kernel-image");
    EXPECT_EQ(outcome(check_file(fixture("separate-beside-whole.so"))), "partial no-kernel-image");
}

TEST(Binary, ALinkIsFoundWhereOnlyARelocationPointsToIt) {
    // lld leaves the pointer's place zero.
    std::string bytes = read_file(fixture("separate.so"));
    const std::size_t record = bytes.find(std::string("\xb1\x43\x62\x46\x02\0\0\0", 8));
    EXPECT_EQ(outcome(check_file(Scratch().write("lld.so", bytes.replace(record + 8, 8, 8, '\0')))),
              "jit ");
}

TEST(Binary, CodeThatTheHostsLtoHidesIsAnError) {
    EXPECT_THAT(error_of([] { return check_file(fixture("host-lto.o")); }),
                AllOf(HasSubstr("cannot be read"), HasSubstr("-flto")));
    EXPECT_EQ(names_of(check_file(fixture("host-fat-lto.o"))), "sm_80");
    EXPECT_EQ(names_of(check_file(fixture("beside-host-lto.a"))), "sm_80");
}

TEST(Binary, ZerosAfterTheCodeAreNotReadToTheirEnd) {
    const auto bytes_read = [](const std::string &name) {
        const std::string start = read_file(fixture(name));
        std::uint64_t total = 0;
        const libaccel::ReadAt read = [&](std::uint64_t offset, std::span<char> into) {
            if ((total += into.size()) > 64U << 20U) throw std::length_error(name);
            std::fill(into.begin(), into.end(), '\0');
            if (offset < start.size()) start.copy(into.data(), into.size(), offset);
        };
        try {
            libaccel::read_binary({read, 200'000'000'000});
        } catch (const libaccel::Error &error) {
            EXPECT_THAT(error.what(), HasSubstr("corrupt")) << name;
        }
        return total;
    };
    for (const char *name :
         {"mixed.fatbin", "compute_90a.ptx", "sm_100.cubin", "two-modules.a", "separate.so"})
        EXPECT_LT(bytes_read(name), 4U << 20U) << name;
}

TEST(Binary, NoCudaCodeAndLtoAloneAreClearAnswers) {
    EXPECT_EQ(check_file(built(on_windows ? "../accel.exe" : "../accel")).results[0].code,
              "no-cuda-code");
    EXPECT_THAT(check_file(fixture("lto.o"), 80).results[0].message, HasSubstr("LTO"));
}

TEST(Binary, WhatIsNotABinaryIsAnError) {
    Scratch scratch;
    EXPECT_THAT(error_of([] { return check_file(fixture("kernel.cu")); }),
                HasSubstr("not an ELF file"));
    EXPECT_THAT(error_of([&] { return check_file(scratch.write("empty", "")); }),
                HasSubstr("not an ELF file"));
    EXPECT_THAT(error_of([&] { return check_file("/dev/null"); }), HasSubstr("not a regular file"));
    EXPECT_THAT(error_of([&] { return check_file(scratch.write("thin.a", "!<thin>\n")); }),
                HasSubstr("thin archive"));
}

TEST(Binary, PtxSavedOnWindowsIsTheSame) {
    Scratch scratch;
    std::string text = "\xef\xbb\xbf/* { */";
    for (const char c : read_file(fixture("compute_90a.ptx")))
        text += c == '\n' ? "\r\n" : std::string(1, c);
    EXPECT_EQ(names_of(check_file(scratch.write("k.ptx", text))), "compute_90a");
}

// The number of modules, or the error.
std::string read_bytes(std::string_view bytes) {
    const libaccel::ReadAt read = [&](std::uint64_t offset, std::span<char> into) {
        ASSERT_EQ(bytes.copy(into.data(), into.size(), offset), into.size());
    };
    try {
        return std::to_string(
            libaccel::nvidia::modules_of(libaccel::read_binary({read, bytes.size()})).size());
    } catch (const libaccel::Error &error) {
        return error.what();
    }
}

TEST(Binary, EveryTruncationIsAnErrorWithItsOffset) {
    for (const Expected &expected : fixtures) {
        const std::string whole = read_file(fixture(expected.file));
        // PTX that stops between two declarations is still PTX.
        const bool ptx = std::string_view(expected.file).ends_with(".ptx");
        const std::size_t last = ptx ? whole.rfind('}') : whole.size() - 1;
        for (std::size_t size = ptx ? whole.find('(') + 1 : 9; size < last; size += 7) {
            ASSERT_THAT(read_bytes(std::string_view(whole).substr(0, size)),
                        testing::StartsWith("at offset "))
                << expected.file << ' ' << size;
        }
    }
}

TEST(Binary, CorruptionIsAnErrorAtItsOffset) {
    const std::string good = read_file(fixture("compressed.fatbin"));
    const auto with = [&](std::size_t at, char byte) {
        return good + std::string(good).replace(at, 1, 1, byte);
    };
    const std::string second = std::to_string(good.size());
    const std::string entry = std::to_string(good.size() + 16);
    EXPECT_THAT(read_bytes(with(1, 'x')),
                HasSubstr("at offset " + second + ": expected a fat binary header"));
    EXPECT_THAT(read_bytes(with(16, 77)),
                HasSubstr("at offset " + entry + ": the fat binary has an entry of unknown kind"));
    EXPECT_THAT(read_bytes(with(20, 0)), HasSubstr("at offset " + entry));
    EXPECT_THAT(read_bytes(with(31, 0x7f)), HasSubstr("cut short"));
    // EI_CLASS is ELFCLASS32.
    EXPECT_THAT(read_bytes(read_file(fixture("separate.so")).replace(4, 1, 1, 1)),
                HasSubstr("64-bit"));
}

TEST(Binary, ModulesThatAreAlikeAreKeptOnce) {
    std::string many;
    const std::string one = read_file(fixture("compressed.fatbin"));
    for (int i = 0; i < 5000; i++) many += one + std::string(8, '\0');
    EXPECT_EQ(read_bytes(many), "1");
    EXPECT_EQ(check_file(Scratch().write("many.fatbin", many)).module_count, 5000U);
}

}  // namespace
}  // namespace test::formats_builds
