#include "backends/registry.hpp"

#include "backends/cuda/backend.hpp"
#include "backends/opencl/backend.hpp"
#include "backends/vulkan/backend.hpp"
#include "config.hpp"

namespace libaccel {
namespace {

constexpr DriverBackend driver_backends[] = {
    {Backend::cuda, cuda::probe, cuda::add_extras, cuda::footprint},
#if ACCEL_WITH_OPENCL
    {Backend::opencl, opencl::probe, nullptr, opencl::footprint},
#endif
#if ACCEL_WITH_VULKAN
    {Backend::vulkan, vulkan::probe, nullptr, vulkan::footprint},
#endif
};

}  // namespace

const DriverBackend *find_driver_backend(Backend backend) {
    for (const DriverBackend &entry : driver_backends) {
        if (entry.backend == backend) return &entry;
    }
    return nullptr;
}

}  // namespace libaccel
