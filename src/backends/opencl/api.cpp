#include "backends/opencl/api.hpp"

#include <cstring>

#include "model/text.hpp"

namespace libaccel::opencl {
namespace {

// Far above the longest real answer, a list of extensions.
constexpr std::size_t longest_answer = std::size_t{1} << 20;

// Empty if the driver refuses.
template <class Query, class Handle>
std::string read_bytes(Query *query, Handle handle, cl_uint what) {
    std::size_t size = 0;
    if (query(handle, what, 0, nullptr, &size) != CL_SUCCESS || size > longest_answer) return {};
    std::string bytes(size, '\0');
    if (query(handle, what, size, bytes.data(), nullptr) != CL_SUCCESS) return {};
    return bytes;
}

// Drivers pad their strings with spaces and NULs.
std::optional<std::string> as_text(std::string_view bytes) {
    const std::string_view words = trim(bytes.substr(0, bytes.find('\0')));
    if (words.empty()) return std::nullopt;
    return std::string(words);
}

}  // namespace

std::string describe_error(cl_int error) {
    switch (error) {
        case CL_DEVICE_NOT_AVAILABLE:
            return "CL_DEVICE_NOT_AVAILABLE";
        case CL_OUT_OF_RESOURCES:
            return "CL_OUT_OF_RESOURCES";
        case CL_OUT_OF_HOST_MEMORY:
            return "CL_OUT_OF_HOST_MEMORY";
        case CL_INVALID_VALUE:
            return "CL_INVALID_VALUE";
        case CL_INVALID_PLATFORM:
            return "CL_INVALID_PLATFORM";
        case CL_INVALID_DEVICE:
            return "CL_INVALID_DEVICE";
        case CL_PLATFORM_NOT_FOUND_KHR:
            return "CL_PLATFORM_NOT_FOUND_KHR";
        default:
            return text("OpenCL error {}", error);
    }
}

std::optional<std::string> platform_name(const Api &api, cl_platform_id platform) {
    return as_text(read_bytes(api.get_platform_info, platform, CL_PLATFORM_NAME));
}

DeviceInfo::DeviceInfo(const Api &api, cl_device_id device)
    : api_(api),
      device_(device),
      extensions_(text(" {} ", string(CL_DEVICE_EXTENSIONS).value_or(""))) {}

std::optional<std::string> DeviceInfo::string(cl_device_info what) const {
    return as_text(read_bytes(api_.get_device_info, device_, what));
}

std::vector<std::size_t> DeviceInfo::sizes(cl_device_info what) const {
    const std::string bytes = read_bytes(api_.get_device_info, device_, what);
    std::vector<std::size_t> list(bytes.size() / sizeof(std::size_t));
    if (!list.empty()) std::memcpy(list.data(), bytes.data(), list.size() * sizeof(std::size_t));
    return list;
}

bool DeviceInfo::has(std::string_view extension) const {
    return contains(extensions_, text(" {} ", extension));
}

cl_int DeviceInfo::read(cl_device_info what, std::size_t size, void *answer) const {
    return api_.get_device_info(device_, what, size, answer, nullptr);
}

}  // namespace libaccel::opencl
