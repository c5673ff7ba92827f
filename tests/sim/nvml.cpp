// libnvidia-ml.so.1. Like the real one it sees every GPU, whatever CUDA_VISIBLE_DEVICES says.
//
// [nvml]  init_result, on_init (see misbehave)
#include "sim/gpus.hpp"

namespace {

enum Result : int { ok = 0, uninitialized = 1, not_supported = 3, not_found = 6 };

std::vector<sim::Section> *gpus = nullptr;

}  // namespace

extern "C" {

int nvmlInit_v2() {
    sim::log_call("nvmlInit");
    const sim::Section nvml = sim::read_section("nvml");
    sim::misbehave(nvml.text("on_init"));
    if (nvml.has("init_result")) return static_cast<int>(nvml.number("init_result"));
    gpus = new std::vector(sim::read_gpus());
    return ok;
}

int nvmlShutdown() {
    sim::log_call("nvmlShutdown");
    delete gpus;
    gpus = nullptr;
    return ok;
}

int nvmlDeviceGetHandleByUUID(const char *uuid, sim::Section **handle) {
    if (gpus == nullptr) return uninitialized;
    for (sim::Section &gpu : *gpus) {
        if (gpu.text("uuid") != uuid) continue;
        *handle = &gpu;
        return ok;
    }
    return not_found;
}

int nvmlDeviceGetMemoryInfo(const sim::Section *gpu, long long *total_free_used) {
    if (gpus == nullptr) return uninitialized;
    if (gpu->number("integrated") != 0) return not_supported;
    total_free_used[0] = gpu->number("total_memory");
    total_free_used[1] = gpu->number("free_memory", total_free_used[0]);
    total_free_used[2] = total_free_used[0] - total_free_used[1];
    return ok;
}
}
