#pragma once

#include "model/names.hpp"

namespace libaccel {

// In the order of discovery.
enum class Backend { cuda = 1, cpu, opencl, vulkan };
inline constexpr auto backend_names = name_table("", "cuda", "cpu", "opencl", "vulkan");
constexpr Names names_of(Backend /*tag*/) { return {"backend", backend_names}; }

using Backends = EnumSet<Backend>;

// What to install to use an API, by Debian's and Ubuntu's names. A row with no vendor is the
// API's loader.
struct DriverPackage {
    Backend backend;
    std::string_view vendor;
    std::string_view package;
};

inline constexpr DriverPackage driver_packages[] = {
    {Backend::cuda, "nvidia", "nvidia-driver"},
    {Backend::opencl, "", "ocl-icd-libopencl1"},
    {Backend::opencl, "nvidia", "nvidia-opencl-icd"},
    {Backend::opencl, "amd", "mesa-opencl-icd or rocm-opencl-icd"},
    {Backend::opencl, "intel", "intel-opencl-icd"},
    {Backend::vulkan, "", "libvulkan1"},
    {Backend::vulkan, "nvidia", "nvidia-vulkan-icd"},
    {Backend::vulkan, "amd", "mesa-vulkan-drivers"},
    {Backend::vulkan, "intel", "mesa-vulkan-drivers"},
};

}  // namespace libaccel
