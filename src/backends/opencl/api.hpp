#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <CL/cl_ext.h>

#include <optional>
#include <string>
#include <vector>

// The loader's functions, and their answers as values.
namespace libaccel::opencl {

struct Api {
    decltype(clGetPlatformIDs) *get_platforms;
    decltype(clGetPlatformInfo) *get_platform_info;
    decltype(clGetDeviceIDs) *get_devices;
    decltype(clGetDeviceInfo) *get_device_info;
};

std::string describe_error(cl_int error);

std::optional<std::string> platform_name(const Api &api, cl_platform_id platform);

// Each query gives nothing if the driver refuses it.
class DeviceInfo {
public:
    DeviceInfo(const Api &api, cl_device_id device);

    template <class T>
    [[nodiscard]] std::optional<T> value(cl_device_info what) const {
        T answer{};
        if (read(what, sizeof answer, &answer) != CL_SUCCESS) return std::nullopt;
        return answer;
    }
    [[nodiscard]] std::optional<std::string> string(cl_device_info what) const;
    [[nodiscard]] std::vector<std::size_t> sizes(cl_device_info what) const;
    [[nodiscard]] bool has(std::string_view extension) const;

    cl_int read(cl_device_info what, std::size_t size, void *answer) const;

private:
    const Api &api_;
    cl_device_id device_;
    std::string extensions_;  // each has a space on both sides
};

}  // namespace libaccel::opencl
