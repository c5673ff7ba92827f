#include "backends/cuda/free_memory.hpp"

#include <algorithm>

#include "backends/cuda/driver.hpp"
#include "os/resources.hpp"

namespace libaccel::cuda {
namespace {

void ask_nvml(const os::Library &nvml, std::vector<DeviceReport> &devices) {
    auto *init = nvml.find<NvmlInit>("nvmlInit_v2");
    auto *shut_down = nvml.find<NvmlShutdown>("nvmlShutdown");
    auto *get_handle = nvml.find<NvmlDeviceGetHandleByUuid>("nvmlDeviceGetHandleByUUID");
    auto *get_memory = nvml.find<NvmlDeviceGetMemoryInfo>("nvmlDeviceGetMemoryInfo");
    if (init == nullptr || shut_down == nullptr || get_handle == nullptr || get_memory == nullptr ||
        init() != success) {
        return;
    }
    // NVML numbers GPUs its own way and ignores CUDA_VISIBLE_DEVICES, so only the UUID joins them.
    for (DeviceReport &device : devices) {
        void *handle = nullptr;
        NvmlMemory memory{};
        if (device.uuid && get_handle(device.uuid->c_str(), &handle) == success &&
            get_memory(handle, &memory) == success && memory.total > 0) {
            device.free_memory = memory.free;
        }
    }
    shut_down();
}

}  // namespace

void add_free_memory(const std::string &root, BackendReport &report) {
    std::vector<std::string> folders = driver_folders(root);
    folders.insert(folders.begin(), report.library->substr(0, report.library->rfind('/')));
    if (const auto nvml = os::load_library("libnvidia-ml.so.1", folders).library)
        ask_nvml(*nvml, report.devices);

    for (DeviceReport &device : report.devices) {
        if (!device.free_memory && device.integrated == true)
            device.free_memory = os::machine_memory(root).available;
        if (device.free_memory && device.total_memory)
            device.free_memory = std::min(device.free_memory, device.total_memory);
    }
}

}  // namespace libaccel::cuda
