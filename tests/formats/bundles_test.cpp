#include "os/library.hpp"
#include "products/builds.hpp"
#include "support/mock.hpp"

// HIP builds: their lists, their binaries, and where they run.
namespace test::formats_bundles {
namespace {

accel::Build list(const std::string &targets) { return {"", std::nullopt, targets}; }
accel::Build binary(const std::string &path) { return {"", std::nullopt, std::nullopt, path}; }
std::string fixture(const std::string &name) { return source("tests/data/bundles/" + name); }

std::string targets_of(const accel::Build &build) {
    std::string names;
    for (const accel::Target &target : accel::check(build, {}).targets)
        names += (names.empty() ? "" : " ") + target.name;
    return names;
}

accel::CheckResult on(const std::string &gpu, const accel::Build &build, bool strict = false) {
    return accel::check_architectures(build, gpu, std::nullopt, strict).results.at(0);
}

std::string outcome(const accel::CheckResult &result) {
    return std::string(accel::name(result.verdict)) + ' ' + result.code + result.via;
}

TEST(HipList, IsReadAsPeopleWriteIt) {
    const Variables lists{
        {"gfx1100;GFX90A, gfx906\r\n", "gfx906 gfx90a gfx1100"},
        {"gfx90a:xnack-:sramecc+ gfx908: xnack+ gfx906 :xnack-",
         "gfx906:xnack- gfx908:xnack+ gfx90a:sramecc+:xnack-"},
        {"['amdgcnspirv', 'gfx11-generic', 'gfx1400']", "gfx1400 gfx11-generic amdgcnspirv"},
        {"--offload-arch=gfx90a,gfx942 --amdgpu-target gfx803", "gfx803 gfx90a gfx942"},
        {"cmake -DAMDGPU_TARGETS=\"gfx90a gfx942\" -B build", "gfx90a gfx942"},
        {"PYTORCH_ROCM_ARCH=gfx90a; gfx942 python setup.py", "gfx90a gfx942"},
        {"ENV PYTORCH_ROCM_ARCH gfx90a", "gfx90a"},
        {"set(GPU_TARGETS gfx90a gfx942 CACHE STRING \"\")", "gfx90a gfx942"},
        {"GPU_TARGETS:STRING=gfx90a\r\nAMDGPU_TARGETS:STRING=gfx90a\r\n", "gfx90a"},
        {"gfx1100;8.6+PTX", "sm_86 compute_86 gfx1100"},
        {"--offload-arch=sm_80 --offload-arch=gfx90a", "sm_80 gfx90a"},
        {"-gencode arch=compute_80,code=sm_80 gfx90a", "sm_80 gfx90a"},
        {"TORCH_CUDA_ARCH_LIST=\"8.0 9.0\" PYTORCH_ROCM_ARCH='gfx90a'", "sm_80 sm_90 gfx90a"},
        {"GPU_TARGETS:STRING=\nCMAKE_CUDA_ARCHITECTURES:STRING=86-real", "sm_86"},
        {"Device 0: gfx1100\nCUDA : ARCHS = 750 | USE_GRAPHS = 1", "sm_75"},
    };
    for (const auto &[typed, targets] : lists) EXPECT_EQ(targets_of(list(typed)), targets) << typed;
}

TEST(HipList, NamesTheWordThatItDoesNotUnderstand) {
    const Variables errors{{"gfx90a;Gfx9", "'Gfx9'"},
                           {"gfx90a;banana", "'banana'"},
                           {"--offload-arch=90a", "'90a' is not an AMD target"},
                           {"--offload-arch=native", "depends on the machine"},
                           {"GPU_TARGETS=all", "depends on the machine"},
                           {"gfx110X-all", "is a family"},
                           {"gfx950-dcgpu", "is a family"},
                           {"gfx90a:xnack", "bad setting"},
                           {"gfx90a xnack-", "'xnack-'"},
                           {"gfx1100:xnack+", "no xnack setting"},
                           {"gfx9-generic:sramecc+", "no sramecc setting"},
                           {"gfx90a --offload-arch", "needs a target"},
                           {"GPU_TARGETS=gfx90a PYTORCH_ROCM_ARCH=gfx942", "two lists"}};
    for (const auto &error : errors)
        EXPECT_THAT(error_of([&] { return targets_of(list(error.first)); }),
                    HasSubstr(error.second));
}

// By "Target ID" and the table of generic processors in LLVM's guide to the AMDGPU backend.
TEST(HipFit, FollowsTheRuntimesRules) {
    const std::array<const char *, 3> cases[] = {
        {"gfx1030", "gfx1030;gfx10-3-generic;amdgcnspirv", "native gfx1030"},
        {"gfx1032", "gfx1030;gfx10-3-generic;amdgcnspirv", "native gfx10-3-generic"},
        {"gfx1100", "gfx1030;gfx10-3-generic;amdgcnspirv", "jit amdgcnspirv"},
        {"gfx1032", "gfx1030", "no no-kernel-image"},
        {"gfx942", "gfx940", "no no-kernel-image"},
        {"gfx90a", "gfx9-generic;gfx9-4-generic", "no no-kernel-image"},
        {"gfx1170", "gfx11-generic", "no no-kernel-image"},
        {"gfx1400", "gfx1400", "native gfx1400"},
        {"gfx90a:sramecc+:xnack-", "gfx90a", "native gfx90a"},
        {"gfx90a:sramecc+:xnack-", "gfx90a:xnack+;gfx90a:xnack-", "native gfx90a:xnack-"},
        {"gfx90a:sramecc+:xnack-", "gfx90a:sramecc-", "no no-kernel-image"},
        {"gfx90a", "8.6", "no no-hip-code"},
        {"8.6", "gfx90a", "no no-cuda-code"},
    };
    for (const auto &[gpu, targets, expected] : cases)
        EXPECT_EQ(outcome(on(gpu, list(targets), true)), expected) << gpu << ' ' << targets;
}

TEST(HipFit, AnUnknownSettingIsNamedAndFailsAStrictCheck) {
    const accel::CheckResult lenient = on("gfx90a", list("gfx90a:xnack-"));
    EXPECT_TRUE(lenient.passed);
    EXPECT_THAT(lenient.message, AllOf(HasSubstr("only if xnack is off"),
                                       HasSubstr("--offload-arch=gfx90a:xnack+")));
    EXPECT_FALSE(on("gfx90a", list("gfx90a:xnack-"), true).passed);
    EXPECT_FALSE(on("gfx90a:xnack-", list("gfx90a:sramecc+:xnack-"), true).passed);
    EXPECT_TRUE(on("gfx90a", list("gfx90a:xnack-;gfx90a:xnack+"), true).passed);
    EXPECT_TRUE(on("gfx90a", list("gfx90a:xnack-;amdgcnspirv"), true).passed);
}

// ROCm/ROCm#2061.
TEST(HipFit, TheOverrideIsOfferedOnlyIfTheBuildHasItsTarget) {
    EXPECT_THAT(on("gfx1032", list("gfx1030")).message,
                AllOf(HasSubstr("--offload-arch=gfx1032"),
                      HasSubstr("HSA_OVERRIDE_GFX_VERSION=10.3.0"), HasSubstr("unofficial")));
    EXPECT_THAT(on("gfx1032", list("gfx1031;gfx1100")).message, Not(HasSubstr("HSA_OVERRIDE")));
    EXPECT_THAT(on("gfx90a:xnack-", list("gfx90a:xnack+")).message,
                HasSubstr("add --offload-arch=gfx90a:xnack-"));
}

TEST(HipFit, CodeIsMatchedAgainstTheOverride) {
    const auto system = accel::System::parse_snapshot(
        R"({"format": 1, "devices": [{"id": "hip:0", "gfx_target": "gfx1032", "effective_arch": "gfx1030"}]})");
    EXPECT_EQ(outcome(system.check(list("gfx1030")).results.at(0)), "native gfx1030");
    const accel::CheckResult own = system.check(list("gfx1032")).results.at(0);
    EXPECT_FALSE(own.passed);
    EXPECT_THAT(own.message, testing::EndsWith("so unset it"));
}

#define SKIP_WITHOUT(name)                                    \
    if (!libaccel::os::load_library(file_here(name)).library) \
    GTEST_SKIP() << (name) << " is not installed"

// What make.sh asks clang for.
const char *const two = "gfx90a:xnack- gfx1100";
Variables fixtures() {
    return {{"plain.co", two},
            {"compressed-2.co", two},
            {"compressed-3.co", two},
            {"relocatable.o", two},
            {"new-driver.o", two},
            {"gfx906.hsaco", "gfx906:sramecc+:xnack-"},
            {"generic.hsaco", "gfx11-generic"},
            {"spirv.o", "amdgcnspirv"},
            {"two-modules.so", "gfx1030 gfx1100"}};
}

TEST(HipBinary, ListsWhatClangWasAskedFor) {
    SKIP_WITHOUT("libzstd.so.1");
    for (const auto &[file, targets] : fixtures()) {
        EXPECT_EQ(targets_of(binary(fixture(file))), targets) << file;
        EXPECT_EQ(accel::check(binary(fixture(file)), {}).module_count,
                  file == "two-modules.so" ? 2U : 1U)
            << file;
    }
}

TEST(HipBinary, APartialFitPassesUnlessStrict) {
    SKIP_WITHOUT("libzstd.so.1");
    const accel::Build build = binary(fixture("two-modules.so"));
    EXPECT_EQ(outcome(on("gfx1030", build, true)), "native gfx1030");
    EXPECT_TRUE(on("gfx1100", build).passed);
    EXPECT_THAT(on("gfx1100", build).message, HasSubstr("1 of 2 modules"));
    EXPECT_FALSE(on("gfx1100", build, true).passed);
}

TEST(HipBinary, WhatItNeedsOfTheRuntimeIsSaid) {
    SKIP_WITHOUT("libzstd.so.1");
    EXPECT_THAT(on("gfx1100", binary(fixture("plain.co"))).message,
                HasSubstr("code object version 6"));
    EXPECT_THAT(on("gfx1100", binary(fixture("compressed-3.co"))).message,
                HasSubstr("bundle of version 3"));
    EXPECT_THAT(on("gfx1100", binary(fixture("generic.hsaco"))).message,
                HasSubstr("a generic target needs"));
    EXPECT_EQ(on("gfx906:sramecc+:xnack-", binary(fixture("gfx906.hsaco"))).message,
              "runs gfx906:sramecc+:xnack-");
}

TEST(HipBinary, AFileMayHoldBothVendorsCode) {
    std::string archive = read_file(source("tests/data/binaries/two-modules.a"));
    const std::string member = read_file(fixture("relocatable.o"));
    archive += libaccel::text("{:<48}{:<10}`\n", "hip.o/", member.size()) + member;
    Scratch scratch;
    const accel::Build build = binary(scratch.write("both.a", archive));
    EXPECT_EQ(targets_of(build), "sm_80 sm_90 gfx90a:xnack- gfx1100");
    EXPECT_EQ(outcome(on("gfx1100", build, true)), "native gfx1100");
    EXPECT_EQ(on("8.0", binary(fixture("plain.co"))).code, "no-cuda-code");
    EXPECT_EQ(on("gfx1100", binary(source("tests/data/binaries/separate.so"))).code, "no-hip-code");
}

TEST(HipBinary, CodeThatTheHostsLtoHidesIsAnError) {
    EXPECT_THAT(error_of([] { return targets_of(binary(fixture("host-lto.o"))); }),
                HasSubstr("-flto"));
}

// A library with these sections, each given as a name and an assembler's directive.
std::string library_with(Scratch &scratch, const std::string &name, const Variables &sections) {
    std::string assembly;
    for (const auto &[section, contents] : sections)
        assembly += libaccel::text(".section {},\"a\"\n{}\n", section, contents);
    EXPECT_EQ(run({"cc", "-shared", "-nostdlib", scratch.write("code.s", assembly),
                   "-Wl,-soname," + name, "-o", scratch.path(name)})
                  .status,
              0);
    return scratch.path(name);
}

TEST(HipBinary, KernelsInKpackArchivesAreNeitherAbsentNorVouchedFor) {
    Scratch scratch;
    const accel::Build build = binary(
        library_with(scratch, "libsplit.so",
                     {{".hip_fatbin", ".ascii \"left over\""}, {".rocm_kpack_ref", ".byte 0x80"}}));
    EXPECT_EQ(outcome(on("gfx1100", build)), "no kernels-elsewhere");
    EXPECT_THAT(on("gfx1100", build).message, HasSubstr("kpack"));
}

// ROCm/rocBLAS#1331 and ROCm/ROCm#2719.
TEST(HipBinary, RocblasNeedsItsTensileFilesToo) {
    Scratch scratch;
    const accel::Build build = binary(library_with(
        scratch, "librocblas.so.4", {{".hip_fatbin", ".incbin \"" + fixture("plain.co") + '"'}}));
    EXPECT_EQ(outcome(on("gfx1100", build)), "no kernels-elsewhere");
    scratch.write("rocblas/library/TensileLibrary_lazy_gfx90a.dat", "");
    scratch.write("rocblas/library/Kernels.so-000-gfx1100.hsaco", "");
    EXPECT_EQ(outcome(on("gfx90a:xnack-", build)), "native gfx90a:xnack-");
    EXPECT_THAT(on("gfx1100", build).message, HasSubstr("none for gfx1100, only gfx90a"));
    scratch.write("rocblas/library/gfx1100/TensileLibrary_lazy_gfx1100.dat.zlib", "");
    EXPECT_EQ(outcome(on("gfx1100", build)), "native gfx1100");
}

template <class Number>
std::string bytes_of(Number number) {
    return {reinterpret_cast<const char *>(&number), sizeof number};
}

std::string compressed_bundle(char method, const std::string &packed, std::uint64_t plain_size) {
    return std::string("CCOB\3\0", 6) + method + '\0' +
           bytes_of<std::uint64_t>(32 + packed.size()) + bytes_of(plain_size) +
           std::string(8, '\0') + packed;
}

// A frame of raw blocks (RFC 8878) that is one segment of the claimed size.
std::string zstd_frame(const std::string &plain, std::uint64_t claimed_size) {
    constexpr std::size_t block_size = 128U << 10U;
    std::string frame = "\x28\xb5\x2f\xfd\xe0" + bytes_of(claimed_size);
    for (std::size_t at = 0; at < plain.size(); at += block_size) {
        const std::string block = plain.substr(at, block_size);
        frame += bytes_of(block.size() << 3U | (at + block_size >= plain.size() ? 1U : 0U))
                     .substr(0, 3) +
                 block;
    }
    return frame;
}

// The error, or "read".
std::string read_bytes(std::string_view bytes,
                       const libaccel::Unpack &unpack = libaccel::system_unpackers()) {
    try {
        libaccel::read_binary({libaccel::read_from_memory(bytes), bytes.size()}, unpack);
        return "read";
    } catch (const libaccel::Error &error) {
        return error.what();
    }
}

TEST(HipBinary, ACompressedBundleIsReadOnlyAsFarAsItsTargets) {
    SKIP_WITHOUT("libzstd.so.1");
    constexpr std::uint64_t terabyte = std::uint64_t{1} << 40U;
    const std::string plain = read_file(fixture("plain.co")) + std::string(8U << 20U, 'x');
    const std::string bundle = compressed_bundle(1, zstd_frame(plain, terabyte), terabyte);
    std::uint64_t read_in_all = 0;
    std::uint64_t unpacked = 0;
    const libaccel::ReadAt read = [&](std::uint64_t offset, std::span<char> into) {
        read_in_all += bundle.copy(into.data(), into.size(), offset);
    };
    const libaccel::Unpack real = libaccel::system_unpackers();
    const libaccel::Build build = libaccel::read_binary(
        {read, bundle.size()}, [&](auto packing, const auto &packed, std::size_t size) {
            unpacked += size;
            return real(packing, packed, size);
        });
    EXPECT_TRUE(build.apis().has(libaccel::Backend::hip));
    EXPECT_LE(unpacked, 4096U);
    EXPECT_LT(read_in_all, 160U << 10U);  // one block
}

TEST(HipBinary, ALongListOfTargetsIsUnpackedWhole) {
    SKIP_WITHOUT("libzstd.so.1");
    std::string plain = "__CLANG_OFFLOAD_BUNDLE__" + bytes_of<std::uint64_t>(200);
    for (int i = 0; i < 200; i++) {
        const std::string id = libaccel::text("hipv4-amdgcn-amd-amdhsa--gfx{}", 2000 + i);
        plain += bytes_of<std::uint64_t>(0) + bytes_of<std::uint64_t>(1) +
                 bytes_of<std::uint64_t>(id.size()) + id;
    }
    const std::string bundle = compressed_bundle(1, zstd_frame(plain, plain.size()), plain.size());
    EXPECT_EQ(accel::check(binary(Scratch().write("long.co", bundle)), {}).targets.size(), 200U);
}

TEST(HipBinary, TheFirstVersionAndZlibAreRead) {
    SKIP_WITHOUT("libzstd.so.1");
    SKIP_WITHOUT("libz.so.1");
    std::string first = read_file(fixture("compressed-2.co")).erase(8, 4).replace(4, 1, 1, '\1');
    first.resize(4096);
    // One stored block (RFC 1951). The checksum lies beyond what is read.
    const std::string plain = read_file(fixture("plain.co"));
    const auto size = static_cast<std::uint16_t>(plain.size());
    const std::string zlib =
        "\x78\x01\x01" + bytes_of(size) + bytes_of(static_cast<std::uint16_t>(~size)) + plain;
    Scratch scratch;
    const accel::Build build =
        binary(scratch.write("old.co", first + compressed_bundle(0, zlib, size)));
    EXPECT_EQ(targets_of(build), two);
    EXPECT_EQ(accel::check(build, {}).module_count, 2U);
}

TEST(HipBinary, AMissingLibraryIsNamed) {
    const auto missing = [](auto &&...) {
        return libaccel::Unpacked{.missing_library = "libzstd.so.1"};
    };
    EXPECT_THAT(read_bytes(read_file(fixture("compressed-3.co")), missing),
                HasSubstr("libzstd.so.1 cannot be loaded"));
    EXPECT_EQ(read_bytes(read_file(fixture("plain.co")), missing), "read");
}

TEST(HipBinary, EveryTruncationIsAnErrorWithItsOffset) {
    for (const auto &[file, targets] : fixtures()) {
        const std::string whole = read_file(fixture(file));
        for (std::size_t size = 9; size < whole.size() - 1; size += 13)
            ASSERT_THAT(read_bytes(whole.substr(0, size)), testing::StartsWith("at offset "))
                << file << ' ' << size;
    }
}

TEST(HipBinary, CorruptionIsAnErrorAtItsOffset) {
    SKIP_WITHOUT("libzstd.so.1");
    const auto second_with = [](const char *file, std::size_t at, char byte) {
        std::string first = read_file(fixture("compressed-3.co"));
        first.resize(4096);
        return read_bytes(first + read_file(fixture(file)).replace(at, 1, 1, byte));
    };
    EXPECT_THAT(second_with("plain.co", 2, 'x'),
                HasSubstr("at offset 4096: expected an offload bundle"));
    EXPECT_THAT(second_with("plain.co", 31, 1), HasSubstr("at offset 4096: the bundle claims"));
    EXPECT_THAT(second_with("plain.co", 47, 1),
                HasSubstr("at offset 4128: this entry's code is cut short"));
    EXPECT_THAT(second_with("compressed-3.co", 4, 9),
                HasSubstr("at offset 4096: a compressed bundle of version 9"));
    EXPECT_THAT(second_with("compressed-3.co", 6, 9), HasSubstr("unknown method 9"));
    EXPECT_THAT(second_with("compressed-3.co", 32, 0),
                HasSubstr("at offset 4096: this compressed bundle is corrupt"));
}

}  // namespace
}  // namespace test::formats_bundles
