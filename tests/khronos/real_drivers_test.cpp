// PoCL and lavapipe, against what Khronos's own tools read from them.

#include <array>
#include <filesystem>
#include <sstream>

#include "loaders.hpp"

namespace test::khronos_real_drivers {
namespace {

class RealDrivers : public WithLoaders {};

// Wine's own loaders lead to Linux's, which see only the variables of a program that Linux started.
Json listed_on(Machine &machine) {
    if (!on_windows) return machine.json({"list"});
    machine.variables["LD_LIBRARY_PATH"] = built("../../wine/drive_c/loaders");
    machine.variables.erase("DISPLAY");
    return Json::parse(run({"env", machine.command, "list", "--json"}, machine.variables).out);
}

// The system's manifests whose names start so.
std::vector<std::string> manifests(const std::string &folder, const std::string &start) {
    std::vector<std::string> found;
    std::error_code absent;
    for (const auto &entry : std::filesystem::directory_iterator(folder, absent)) {
        if (entry.path().filename().string().starts_with(start))
            found.push_back(entry.path().generic_string());
    }
    return found;
}

void use_vulkan_drivers(Machine &machine, const std::vector<std::string> &files) {
    std::string list;
    for (const std::string &file : files) list += (list.empty() ? "" : ":") + file;
    machine.variables["VK_DRIVER_FILES"] = machine.variables["VK_ICD_FILENAMES"] = list;
    // With a display, vulkaninfo would connect to it.
    machine.variables["DISPLAY"] = "";
    machine.variables["XDG_RUNTIME_DIR"] = machine.scratch.path();
}

bool installed(const std::string &tool) {
    return run({"sh", "-c", "command -v " + tool}).status == 0;
}

// What a tool printed, as lines of a key and its value.
class Listing {
public:
    explicit Listing(const Outcome &outcome) : text_(outcome.out) {
        EXPECT_EQ(outcome.status, 0) << outcome.err;
    }

    // The rest of the line after the key's first use, or the `below`th line after that one.
    [[nodiscard]] std::string text(const std::string &key, int below = 0) const {
        std::size_t at = 0;
        do {
            at = text_.find(key, at + 1);
            if (at == std::string::npos) throw std::runtime_error("the tool printed no " + key);
        } while (std::isspace(text_[at - 1]) == 0 || std::isalnum(text_[at + key.size()]) != 0 ||
                 text_[at + key.size()] == '_');
        at += key.size();
        for (int i = 0; i < below; i++) at = text_.find('\n', at) + 1;
        at = text_.find_first_not_of(" \t=", at);
        return text_.substr(at, text_.find('\n', at) - at);
    }
    [[nodiscard]] std::uint64_t number(const std::string &key, int below = 0) const {
        return std::stoull(text(key, below), nullptr, 0);
    }

private:
    std::string text_;
};

const char *native_if(bool has) { return has ? "native" : "none"; }

TEST_F(RealDrivers, PoclMatchesClinfo) {
    const auto pocl = manifests("/etc/OpenCL/vendors", "pocl");
    if (pocl.empty()) GTEST_SKIP() << "pocl-opencl-icd is not installed";
    if (!installed("clinfo")) GTEST_SKIP() << "clinfo is not installed";
    Machine machine("");
    machine.scratch.write("pocl/pocl.icd", read_file(pocl[0]));
    machine.variables["OCL_ICD_VENDORS"] = machine.scratch.path("pocl");
    machine.variables["POCL_CACHE_DIR"] = machine.scratch.path("kernels");
    // Otherwise PoCL's figure follows the machine's memory, which a balloon can change.
    machine.variables["POCL_MEMORY_LIMIT"] = "1";

    const Listing tool(run({"clinfo", "--raw"}, machine.variables));
    const std::string extensions = tool.text("CL_DEVICE_EXTENSIONS");
    std::array<std::uint64_t, 3> items{};
    std::istringstream(tool.text("CL_DEVICE_MAX_WORK_ITEM_SIZES")) >> items[0] >> items[1] >>
        items[2];
    const Json found = device(listed_on(machine), "opencl:0");
    expect_keys(found,
                {{"type", "cpu"},
                 {"name", tool.text("CL_DEVICE_NAME")},
                 {"driver", tool.text("CL_PLATFORM_NAME") + ' ' + tool.text("CL_DRIVER_VERSION")},
                 {"api_version", tool.text("CL_DEVICE_VERSION").substr(7, 3)},
                 {"compute_units", tool.number("CL_DEVICE_MAX_COMPUTE_UNITS")},
                 {"total_memory", tool.number("CL_DEVICE_GLOBAL_MEM_SIZE")},
                 {"unified_memory", tool.text("CL_DEVICE_HOST_UNIFIED_MEMORY") == "CL_TRUE"},
                 {"dtypes",
                  {{"fp64", native_if(extensions.find("cl_khr_fp64") != std::string::npos)},
                   {"fp16", native_if(extensions.find("cl_khr_fp16") != std::string::npos)}}},
                 {"limits",
                  {{"local_memory", tool.number("CL_DEVICE_LOCAL_MEM_SIZE")},
                   {"constant_memory", tool.number("CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE")},
                   {"max_allocation", tool.number("CL_DEVICE_MAX_MEM_ALLOC_SIZE")},
                   {"base_address_alignment", tool.number("CL_DEVICE_MEM_BASE_ADDR_ALIGN") / 8},
                   {"cache_line_size", tool.number("CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE")},
                   {"cache_size", tool.number("CL_DEVICE_GLOBAL_MEM_CACHE_SIZE")},
                   {"max_work_group_size", tool.number("CL_DEVICE_MAX_WORK_GROUP_SIZE")},
                   {"max_work_group_size_x", items[0]},
                   {"max_work_group_size_y", items[1]},
                   {"max_work_group_size_z", items[2]}}}});
}

TEST_F(RealDrivers, LavapipeMatchesVulkaninfoAndIsNoGpu) {
    const auto lavapipe = manifests("/usr/share/vulkan/icd.d", "lvp_icd");
    if (lavapipe.empty()) GTEST_SKIP() << "mesa-vulkan-drivers is not installed";
    if (!installed("vulkaninfo")) GTEST_SKIP() << "vulkan-tools is not installed";
    Machine machine("");
    use_vulkan_drivers(machine, lavapipe);

    const Listing tool(run({"vulkaninfo"}, machine.variables));
    const std::string api = tool.text("apiVersion");
    expect_keys(device(listed_on(machine), "vulkan:0"),
                {{"type", "cpu"},
                 {"vendor", "mesa"},
                 {"name", tool.text("deviceName")},
                 {"driver", tool.text("driverName") + ' ' + tool.text("driverInfo")},
                 {"api_version", api.substr(0, api.find(' '))},
                 {"uuid", tool.text("deviceUUID")},
                 {"total_memory", tool.number("size")},
                 {"sub_group_sizes", Json::array({tool.number("subgroupSize")})},
                 {"dtypes",
                  {{"fp64", native_if(tool.text("shaderFloat64") == "true")},
                   {"fp16", native_if(tool.text("shaderFloat16") == "true")},
                   {"int8", tool.text("shaderInt8") == "true" ? "slow" : "none"}}},
                 {"limits",
                  {{"local_memory", tool.number("maxComputeSharedMemorySize")},
                   {"constant_memory", tool.number("maxUniformBufferRange")},
                   {"max_allocation", tool.number("maxMemoryAllocationSize")},
                   {"base_address_alignment", tool.number("minStorageBufferOffsetAlignment")},
                   {"max_sub_groups", tool.number("maxComputeWorkgroupSubgroups")},
                   {"max_work_group_size", tool.number("maxComputeWorkGroupInvocations")},
                   {"max_work_group_size_x", tool.number("maxComputeWorkGroupSize", 1)},
                   {"max_work_group_size_z", tool.number("maxComputeWorkGroupSize", 3)},
                   {"max_grid_size_x", tool.number("maxComputeWorkGroupCount", 1)},
                   {"max_grid_size_z", tool.number("maxComputeWorkGroupCount", 3)}}}});
    EXPECT_EQ(machine.accel({"select", "--backends", "all", "--type", "cpu"}).out, "cpu:0\n");
}

TEST_F(RealDrivers, MesasHardwareDriversHaveNotFailedForFindingNoGpu) {
    const auto radeon = manifests("/usr/share/vulkan/icd.d", "radeon_icd");
    if (radeon.empty()) GTEST_SKIP() << "mesa-vulkan-drivers is not installed";
    Machine machine("");
    use_vulkan_drivers(machine, radeon);
    const Json snapshot = listed_on(machine);
    EXPECT_EQ(backend(snapshot, "vulkan").at("status"), "ok");
    EXPECT_EQ(finding(snapshot, "backend-failed"), nullptr);
}

}  // namespace
}  // namespace test::khronos_real_drivers
