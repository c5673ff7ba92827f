// A second opinion, from NVIDIA's runtime and driver.
//
//     witness                  prints "ORDINAL KEY VALUE" for each fact, under libaccel's keys
//     witness ORDINAL FILE...  prints the driver's result of loading and running each file
#include <accel/accel.h>
#include <cuda.h>
#include <cuda_runtime.h>

#include <cstdio>
#include <cstdlib>

namespace {

void print_facts(int device) {
    cudaDeviceProp p{};
    cudaGetDeviceProperties(&p, device);
    const auto number = [&](const char *key, long long value) {
        std::printf("%d %s %lld\n", device, key, value);
    };
    const auto attribute = [&](cudaDeviceAttr which) {
        int value = 0;
        cudaDeviceGetAttribute(&value, which, device);
        return value;
    };
    std::printf("%d name %s\n", device, p.name);
    std::printf("%d compute_capability %d.%d\n", device, p.major, p.minor);
    std::printf("%d integrated %s\n", device, p.integrated != 0 ? "True" : "False");
    std::printf("%d sub_group_sizes [%d]\n", device, p.warpSize);
    number("total_memory", p.totalGlobalMem);
    number("compute_units", p.multiProcessorCount);
    number("clock_mhz", (attribute(cudaDevAttrClockRate) + 500) / 1000);
    number("memory_clock_mhz", (attribute(cudaDevAttrMemoryClockRate) + 500) / 1000);
    number("fp64_ratio", attribute(cudaDevAttrSingleToDoublePrecisionPerfRatio));
    number("bus_bits", p.memoryBusWidth);
    number("l2_cache_size", p.l2CacheSize);
    number("local_memory", p.sharedMemPerBlock);
    number("constant_memory", p.totalConstMem);
    number("base_address_alignment", p.textureAlignment);
    number("max_work_group_size", p.maxThreadsPerBlock);
    number("max_work_group_size_x", p.maxThreadsDim[0]);
    number("max_work_group_size_y", p.maxThreadsDim[1]);
    number("max_work_group_size_z", p.maxThreadsDim[2]);
    number("max_grid_size_x", p.maxGridSize[0]);
    number("max_grid_size_y", p.maxGridSize[1]);
    number("max_grid_size_z", p.maxGridSize[2]);
    number("max_threads_per_sm", p.maxThreadsPerMultiProcessor);
    number("max_blocks_per_sm", p.maxBlocksPerMultiProcessor);
    number("max_registers_per_block", p.regsPerBlock);
    number("max_registers_per_sm", p.regsPerMultiprocessor);
    number("max_shared_memory_per_sm", p.sharedMemPerMultiprocessor);
    number("max_shared_memory_opt_in", p.sharedMemPerBlockOptin);
}

// Discovers in this process, then asks the driver whether that left a context.
void print_conduct(int device) {
    accel_options options{};
    options.struct_size = sizeof options;
    options.query_free_memory = 1;
    accel_system *system = nullptr;
    accel_discover(&options, &system, nullptr);
    CUdevice handle = 0;
    unsigned flags = 0;
    int active = 1;
    CUcontext context = nullptr;
    cuDeviceGet(&handle, device);
    cuDevicePrimaryCtxGetState(handle, &flags, &active);
    cuCtxGetCurrent(&context);
    std::printf("%d made_context %s\n", device,
                active != 0 || context != nullptr ? "True" : "False");

    cuDevicePrimaryCtxRetain(&context, handle);
    cuCtxSetCurrent(context);
    const accel_device *current = nullptr;
    accel_device_properties p{};
    p.struct_size = sizeof p;
    accel_current_cuda_device(system, &current, nullptr);
    accel_device_get_properties(current, &p);
    std::printf("%d id %s\n", device, p.id);
    cuCtxSetCurrent(nullptr);
    accel_system_free(system);
}

CUresult load_and_run(const char *file, int *values) {
    CUmodule module = nullptr;
    CUfunction fill = nullptr;
    void *arguments[] = {&values};
    CUresult result = cuModuleLoad(&module, file);
    if (result == CUDA_SUCCESS) result = cuModuleGetFunction(&fill, module, "fill");
    if (result == CUDA_SUCCESS)
        result = cuLaunchKernel(fill, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr);
    return result == CUDA_SUCCESS ? cuCtxSynchronize() : result;
}

}  // namespace

int main(int argc, char **argv) {
    if (argc == 1) {
        int count = 0;
        cudaGetDeviceCount(&count);
        for (int device = 0; device < count; device++) print_conduct(device);
        for (int device = 0; device < count; device++) print_facts(device);
        return 0;
    }
    int *values = nullptr;
    if (cudaSetDevice(std::atoi(argv[1])) != cudaSuccess ||
        cudaMalloc(&values, sizeof *values) != cudaSuccess)
        return 1;
    for (int i = 2; i < argc; i++) std::printf("%d\n", load_and_run(argv[i], values));
}
