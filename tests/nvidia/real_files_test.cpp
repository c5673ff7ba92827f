#include <filesystem>
#include <regex>
#include <set>

#include "support/mock.hpp"

// NVIDIA's own headers and libraries, none of which needs a GPU.
namespace test::nvidia_real_files {
namespace {

namespace fs = std::filesystem;

std::string toolkit(const std::string &file) {
    const char *home = std::getenv("CUDA_HOME");
    return std::string(home != nullptr ? home : "/usr/local/cuda") + '/' + file;
}

std::string fetched(const std::string &file) {
    const char *prefix = std::getenv("NVIDIA_PREFIX");
    return std::string(prefix != nullptr ? prefix : "/nonexistent") + '/' + file;
}

#define SKIP_WITHOUT_FILE(path, advice)                            \
    if (emulated()) GTEST_SKIP() << "NVIDIA's files are x86-64's"; \
    if (!fs::exists(path)) GTEST_SKIP() << (advice)

Outcome compile_declarations(const std::string &macro, const fs::path &header) {
    return run({"c++", "-std=c++20", "-fsyntax-only", "-D" + macro, "-I" + source("src"),
                "-I" + header.parent_path().string(), source("tests/nvidia/declarations.cpp")});
}

TEST(Nvidia, OurDeclarationsAgreeWithCudaH) {
    SKIP_WITHOUT_FILE(toolkit("include/cuda.h"), "no CUDA toolkit is installed");
    const Outcome compiler = compile_declarations("WITH_CUDA_H", toolkit("include/cuda.h"));
    EXPECT_EQ(compiler.status, 0) << compiler.err;
}

TEST(Nvidia, EveryErrorThatCudaHListsForCuInitHasItsOwnAdvice) {
    SKIP_WITHOUT_FILE(toolkit("include/cuda.h"), "no CUDA toolkit is installed");
    const std::string header = read_file(toolkit("include/cuda.h"));
    const std::size_t end = header.find("CUresult CUDAAPI cuInit(");
    const std::size_t start = header.rfind("/**", end);
    const std::string comment = header.substr(start, end - start);
    const auto advice = [](int error) {
        const Json snapshot{{"format", 1},
                            {"backends", {{{"name", "cuda"}, {"init_result", error}}}}};
        return accel::System::parse_snapshot(snapshot.dump()).findings().at(0).remedy;
    };
    std::set<std::string> remedies{advice(12345)};
    const std::regex name("::(CUDA_ERROR_\\w+)");
    for (std::sregex_iterator it(comment.begin(), comment.end(), name), last; it != last; ++it) {
        const int error = std::stoi(
            header.substr(header.find('=', header.find("    " + it->str(1) + ' ')) + 1, 8));
        EXPECT_TRUE(remedies.insert(advice(error)).second) << it->str(1);
    }
    EXPECT_GE(remedies.size(), 5U);
}

TEST(Nvidia, OurDeclarationsAgreeWithNvmlH) {
    const std::string header = fetched("targets/x86_64-linux/include/nvml.h");
    SKIP_WITHOUT_FILE(header, "`./dev drivers` fetches nvml.h");
    const Outcome compiler = compile_declarations("WITH_NVML_H", header);
    EXPECT_EQ(compiler.status, 0) << compiler.err;
}

TEST(Nvidia, TheRealLibrariesHaveEverySymbolThatWeUse) {
    SKIP_WITHOUT_FILE(fetched("cuda-compat/libcuda.so.1"),
                      "`./dev drivers` fetches the driver library");
    const std::string exported =
        run({"nm", "-D", "--defined-only", "--without-symbol-versions",
             fetched("cuda-compat/libcuda.so.1"), fetched("lib/stubs/libnvidia-ml.so")})
            .out;
    const std::string code = read_file(source("src/backends/cuda/driver.hpp")) +
                             read_file(source("src/backends/cuda/links.cpp")) +
                             read_file(source("src/backends/cuda/nvml.cpp")) +
                             read_file(source("src/backends/cuda/quick.cpp"));
    const std::regex lookup(R"re(\b(?:find|call)<\w+>\(\s*"(\w+)")re");
    int symbols = 0;
    for (std::sregex_iterator it(code.begin(), code.end(), lookup), end; it != end;
         ++it, symbols++) {
        EXPECT_NE(exported.find(" T " + it->str(1) + '\n'), std::string::npos) << it->str(1);
    }
    EXPECT_GE(symbols, 45);
}

TEST(Nvidia, TheRealDriverWithoutAGpuGivesItsVersionAndTheCpu) {
    SKIP_WITHOUT_FILE(fetched("cuda-compat/libcuda.so.1"),
                      "`./dev drivers` fetches the driver library");
    if (has_real_driver()) GTEST_SKIP() << "this machine has a driver of its own";
    Machine machine("");
    machine.variables["LD_LIBRARY_PATH"] = fetched("cuda-compat");
    const Json snapshot = machine.json({"list"});
    const Json &cuda = snapshot["backends"][0];
    // The branches of NVIDIA's release notes.
    const std::map<std::string, std::string> cuda_of{
        {"575", "12.9"}, {"580", "13.0"}, {"590", "13.1"}, {"595", "13.2"}};
    const std::string file = fs::canonical(fetched("cuda-compat/libcuda.so.1")).filename().string();
    EXPECT_EQ(cuda["driver_version"], cuda_of.at(file.substr(std::strlen("libcuda.so."), 3)));
    EXPECT_EQ(cuda["init_result"], 100);
    EXPECT_THAT(finding(snapshot, "cuda-no-device")["message"], HasSubstr("CUDA_ERROR_NO_DEVICE"));
    EXPECT_EQ(machine.accel({"select"}).out, "cpu:0\n");
}

TEST(Nvidia, DoctorNamesTheToolkitsStub) {
    const std::string stub = toolkit("lib64/stubs/libcuda.so");
    SKIP_WITHOUT_FILE(stub, "no CUDA toolkit is installed");
    Machine machine("");
    const std::string link = machine.scratch.link("lib/libcuda.so.1", stub);
    machine.variables["LD_LIBRARY_PATH"] = machine.scratch.path("lib");
    const Outcome doctor = machine.accel({"doctor"});
    EXPECT_EQ(doctor.status, 1);
    EXPECT_THAT(doctor.out, AllOf(HasSubstr("cuda-driver-stub"), HasSubstr(link),
                                  HasSubstr(fs::canonical(stub).string())));
}

TEST(Nvidia, TheRealRuntimeGivesTheVersionInItsHeader) {
    SKIP_WITHOUT_FILE(toolkit("lib64/libcudart.so"), "no CUDA toolkit is installed");
    Machine machine("");
    machine.variables["LD_LIBRARY_PATH"] = toolkit("lib64");
    const std::string header = read_file(toolkit("include/cuda_runtime_api.h"));
    const auto number = std::stoul(header.substr(header.find("#define CUDART_VERSION") + 22, 12));
    EXPECT_EQ(machine.json({"doctor"})["runtime_version"],
              accel::CudaVersion{static_cast<uint32_t>(number)}.to_string());
}

}  // namespace
}  // namespace test::nvidia_real_files
