// SPDX-License-Identifier: Apache-2.0
//
// libaccel for C++17 and later: a header-only layer over accel.h, which documents each call.
// Failures throw accel::Error. A Device borrows from its System; all other results are values.
#ifndef ACCEL_ACCEL_HPP
#define ACCEL_ACCEL_HPP

#include <accel/accel.h>

#include <algorithm>
#include <chrono>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace accel {

enum class Status : accel_status {
    ok = ACCEL_OK,
    invalid_argument = ACCEL_ERROR_INVALID_ARGUMENT,
    not_found = ACCEL_ERROR_NOT_FOUND,
    unsupported = ACCEL_ERROR_UNSUPPORTED,
    malformed = ACCEL_ERROR_MALFORMED,
    io = ACCEL_ERROR_IO,
    helper = ACCEL_ERROR_HELPER,
    out_of_memory = ACCEL_ERROR_OUT_OF_MEMORY,
    internal = ACCEL_ERROR_INTERNAL,
};
constexpr accel_enum enumeration_of(Status /*tag*/) { return ACCEL_ENUM_STATUS; }

enum class Backend : accel_backend {
    cuda = ACCEL_BACKEND_CUDA,
    cpu = ACCEL_BACKEND_CPU,
    opencl = ACCEL_BACKEND_OPENCL,
    vulkan = ACCEL_BACKEND_VULKAN,
};
constexpr accel_enum enumeration_of(Backend /*tag*/) { return ACCEL_ENUM_BACKEND; }

enum class DeviceType : accel_device_type {
    gpu = ACCEL_DEVICE_TYPE_GPU,
    cpu = ACCEL_DEVICE_TYPE_CPU,
    accelerator = ACCEL_DEVICE_TYPE_ACCELERATOR,
};
constexpr accel_enum enumeration_of(DeviceType /*tag*/) { return ACCEL_ENUM_DEVICE_TYPE; }

enum class Dtype : accel_dtype {
    fp64 = ACCEL_DTYPE_FP64,
    fp32 = ACCEL_DTYPE_FP32,
    tf32 = ACCEL_DTYPE_TF32,
    fp16 = ACCEL_DTYPE_FP16,
    bf16 = ACCEL_DTYPE_BF16,
    fp8 = ACCEL_DTYPE_FP8,
    fp6 = ACCEL_DTYPE_FP6,
    fp4 = ACCEL_DTYPE_FP4,
    int8 = ACCEL_DTYPE_INT8,
    int4 = ACCEL_DTYPE_INT4,
};
constexpr accel_enum enumeration_of(Dtype /*tag*/) { return ACCEL_ENUM_DTYPE; }

enum class Level : accel_level {
    unknown = ACCEL_LEVEL_UNKNOWN,
    none = ACCEL_LEVEL_NONE,
    slow = ACCEL_LEVEL_SLOW,
    native = ACCEL_LEVEL_NATIVE,
    matrix = ACCEL_LEVEL_MATRIX,
};
constexpr accel_enum enumeration_of(Level /*tag*/) { return ACCEL_ENUM_LEVEL; }

enum class Property : accel_property {
    compute_units = ACCEL_PROPERTY_COMPUTE_UNITS,
    clock_mhz = ACCEL_PROPERTY_CLOCK_MHZ,
    memory_clock_mhz = ACCEL_PROPERTY_MEMORY_CLOCK_MHZ,
    bus_bits = ACCEL_PROPERTY_BUS_BITS,
    fp64_ratio = ACCEL_PROPERTY_FP64_RATIO,
    machine_compute_units = ACCEL_PROPERTY_MACHINE_COMPUTE_UNITS,
    machine_memory = ACCEL_PROPERTY_MACHINE_MEMORY,
    platform_index = ACCEL_PROPERTY_PLATFORM_INDEX,
    index_in_platform = ACCEL_PROPERTY_INDEX_IN_PLATFORM,
    global_memory = ACCEL_PROPERTY_GLOBAL_MEMORY,
    local_memory = ACCEL_PROPERTY_LOCAL_MEMORY,
    constant_memory = ACCEL_PROPERTY_CONSTANT_MEMORY,
    max_allocation = ACCEL_PROPERTY_MAX_ALLOCATION,
    base_address_alignment = ACCEL_PROPERTY_BASE_ADDRESS_ALIGNMENT,
    cache_line_size = ACCEL_PROPERTY_CACHE_LINE_SIZE,
    cache_size = ACCEL_PROPERTY_CACHE_SIZE,
    l1_cache_size = ACCEL_PROPERTY_L1_CACHE_SIZE,
    l2_cache_size = ACCEL_PROPERTY_L2_CACHE_SIZE,
    l3_cache_size = ACCEL_PROPERTY_L3_CACHE_SIZE,
    max_work_group_size = ACCEL_PROPERTY_MAX_WORK_GROUP_SIZE,
    max_work_group_size_x = ACCEL_PROPERTY_MAX_WORK_GROUP_SIZE_X,
    max_work_group_size_y = ACCEL_PROPERTY_MAX_WORK_GROUP_SIZE_Y,
    max_work_group_size_z = ACCEL_PROPERTY_MAX_WORK_GROUP_SIZE_Z,
    max_grid_size_x = ACCEL_PROPERTY_MAX_GRID_SIZE_X,
    max_grid_size_y = ACCEL_PROPERTY_MAX_GRID_SIZE_Y,
    max_grid_size_z = ACCEL_PROPERTY_MAX_GRID_SIZE_Z,
    max_sub_groups = ACCEL_PROPERTY_MAX_SUB_GROUPS,
    max_sub_group_size = ACCEL_PROPERTY_MAX_SUB_GROUP_SIZE,
    max_threads_per_sm = ACCEL_PROPERTY_MAX_THREADS_PER_SM,
    max_blocks_per_sm = ACCEL_PROPERTY_MAX_BLOCKS_PER_SM,
    max_registers_per_block = ACCEL_PROPERTY_MAX_REGISTERS_PER_BLOCK,
    max_registers_per_sm = ACCEL_PROPERTY_MAX_REGISTERS_PER_SM,
    max_shared_memory_per_sm = ACCEL_PROPERTY_MAX_SHARED_MEMORY_PER_SM,
    max_shared_memory_opt_in = ACCEL_PROPERTY_MAX_SHARED_MEMORY_OPT_IN,
};
constexpr accel_enum enumeration_of(Property /*tag*/) { return ACCEL_ENUM_PROPERTY; }

enum class Isolation : accel_isolation {
    none = ACCEL_ISOLATION_NONE,
    process = ACCEL_ISOLATION_PROCESS,
};
constexpr accel_enum enumeration_of(Isolation /*tag*/) { return ACCEL_ENUM_ISOLATION; }

enum class Origin : accel_origin {
    live = ACCEL_ORIGIN_LIVE,
    snapshot = ACCEL_ORIGIN_SNAPSHOT,
    cache = ACCEL_ORIGIN_CACHE,
};
constexpr accel_enum enumeration_of(Origin /*tag*/) { return ACCEL_ENUM_ORIGIN; }

enum class Severity : accel_severity {
    info = ACCEL_SEVERITY_INFO,
    warning = ACCEL_SEVERITY_WARNING,
    error = ACCEL_SEVERITY_ERROR,
};
constexpr accel_enum enumeration_of(Severity /*tag*/) { return ACCEL_ENUM_SEVERITY; }

enum class Preference : accel_preference {
    speed = ACCEL_PREFERENCE_SPEED,
    compute = ACCEL_PREFERENCE_COMPUTE,
    bandwidth = ACCEL_PREFERENCE_BANDWIDTH,
    capacity = ACCEL_PREFERENCE_CAPACITY,
    order = ACCEL_PREFERENCE_ORDER,
};
constexpr accel_enum enumeration_of(Preference /*tag*/) { return ACCEL_ENUM_PREFERENCE; }

enum class Verdict : accel_verdict {
    no = ACCEL_VERDICT_NO,
    partial = ACCEL_VERDICT_PARTIAL,
    jit = ACCEL_VERDICT_JIT,
    native = ACCEL_VERDICT_NATIVE,
};
constexpr accel_enum enumeration_of(Verdict /*tag*/) { return ACCEL_ENUM_VERDICT; }

class Error : public std::runtime_error {
public:
    Error(Status status, const char *message) : std::runtime_error(message), status_(status) {}
    [[nodiscard]] Status status() const noexcept { return status_; }

private:
    Status status_;
};

namespace detail {

template <class T>
using Owned = std::unique_ptr<T, void (*)(T *)>;

template <class Function, class... Args>
void call(Function function, Args... arguments) {
    accel_error *raw = nullptr;
    const accel_status status = function(arguments..., &raw);
    const Owned<accel_error> error(raw, accel_error_free);
    if (status != ACCEL_OK) throw Error(static_cast<Status>(status), accel_error_message(raw));
}

// For a function whose last two parameters are its result and its error.
template <class T, class Function, class... Args>
T result_of(Function function, Args... arguments) {
    T result{};
    call(function, arguments..., &result);
    return result;
}

template <class T>
T sized() {
    T value{};
    value.struct_size = sizeof value;
    return value;
}

template <class Function, class Object>
std::string json_of(Function function, const Object *object) {
    return Owned<char>(result_of<char *>(function, object), accel_string_free).get();
}

// Converts what a _get_ function gives for each index.
template <class C, class Get, class Object, class Convert>
auto collect(Get get, const Object *object, Convert convert) {
    std::vector<decltype(convert(C{}))> items;
    for (auto item = sized<C>(); get(object, items.size(), &item) == ACCEL_OK;)
        items.push_back(convert(item));
    return items;
}

inline const char *or_null(const std::optional<std::string> &text) {
    return text ? text->c_str() : nullptr;
}
inline std::string or_empty(const char *text) { return text != nullptr ? text : ""; }

template <class E>
constexpr int32_t raw(E value) {
    return static_cast<int32_t>(value);
}
template <class E>
constexpr int32_t raw(std::optional<E> value) {
    return value ? raw(*value) : 0;
}

// The C structs count time in 32 bits, with 0 for the default.
template <class Duration>
uint32_t ticks(Duration duration) {
    if (duration.count() < 0) throw Error(Status::invalid_argument, "a time cannot be negative");
    return static_cast<uint32_t>(std::min<long long>(duration.count(), UINT32_MAX));
}

}  // namespace detail

// Empty for a value that the loaded library does not know.
template <class E>
std::string_view name(E value) {
    const char *text = accel_enum_name(enumeration_of(value), detail::raw(value));
    return text != nullptr ? text : "";
}

template <class E>
E parse(const std::string &text) {
    return static_cast<E>(
        detail::result_of<int32_t>(accel_enum_parse, enumeration_of(E{}), text.c_str()));
}

// Every value that the loaded library knows.
template <class E>
std::vector<E> values() {
    std::vector<E> all;
    for (int32_t i = 0; i == 0 || !name(static_cast<E>(i)).empty(); i++) {
        if (!name(static_cast<E>(i)).empty()) all.push_back(static_cast<E>(i));
    }
    return all;
}

inline std::string_view version() { return accel_version(); }

inline std::vector<std::string> feature_names() {
    std::vector<std::string> names;
    while (const char *feature = accel_feature_name(names.size())) names.emplace_back(feature);
    return names;
}

// 12.8 is CudaVersion{12080}.
struct CudaVersion {
    uint32_t number = 0;

    static CudaVersion parse(const std::string &text) {
        return {detail::result_of<uint32_t>(accel_parse_cuda_version, text.c_str())};
    }
    static std::optional<CudaVersion> if_known(uint32_t value) {
        return value != 0 ? std::optional(CudaVersion{value}) : std::nullopt;
    }
    [[nodiscard]] std::string to_string() const {
        return std::to_string(number / 1000) + '.' + std::to_string(number % 1000 / 10);
    }
};

// A compute capability: 8.9 is Arch{89}. Its questions need no GPU.
struct Arch {
    uint32_t number = 0;

    static Arch parse(const std::string &text) {
        return {detail::result_of<uint32_t>(accel_parse_compute_capability, text.c_str())};
    }
    [[nodiscard]] std::string to_string() const {
        return std::to_string(number / 10) + '.' + std::to_string(number % 10);
    }
    [[nodiscard]] accel_arch_properties properties() const {
        auto result = detail::sized<accel_arch_properties>();
        if (accel_arch_get_properties(number, &result) != ACCEL_OK) {
            throw Error(Status::invalid_argument, "that is not a compute capability; 8.9 is 89");
        }
        return result;
    }
    [[nodiscard]] Level level(Dtype dtype) const {
        return static_cast<Level>(accel_arch_dtype_level(number, detail::raw(dtype)));
    }
    [[nodiscard]] bool has_feature(const std::string &feature) const {
        return accel_arch_has_feature(number, feature.c_str());
    }
    [[nodiscard]] bool at_least(uint32_t major, uint32_t minor) const {
        return accel_arch_at_least(number, major, minor);
    }
    [[nodiscard]] bool supports_toolkit(CudaVersion toolkit) const {
        return accel_arch_supports_toolkit(number, toolkit.number);
    }
    [[nodiscard]] bool is_model(const std::string &device_name, const std::string &model) const {
        return accel_arch_is_model(number, device_name.c_str(), model.c_str());
    }
};

class Device {
public:
    explicit Device(const accel_device *handle) : handle_(handle) {}
    static std::optional<Device> if_any(const accel_device *handle) {
        return handle != nullptr ? std::optional(Device(handle)) : std::nullopt;
    }
    [[nodiscard]] const accel_device *handle() const { return handle_; }
    friend bool operator==(Device a, Device b) { return a.handle_ == b.handle_; }
    friend bool operator!=(Device a, Device b) { return a.handle_ != b.handle_; }

    [[nodiscard]] accel_device_properties properties() const {
        auto result = detail::sized<accel_device_properties>();
        accel_device_get_properties(handle_, &result);
        return result;
    }
    [[nodiscard]] std::string id() const { return detail::or_empty(properties().id); }
    [[nodiscard]] std::string name() const { return detail::or_empty(properties().name); }
    [[nodiscard]] Backend backend() const { return static_cast<Backend>(properties().backend); }
    [[nodiscard]] DeviceType type() const { return static_cast<DeviceType>(properties().type); }
    [[nodiscard]] std::optional<Device> same_as() const { return if_any(properties().same_as); }
    [[nodiscard]] std::optional<Arch> arch() const {
        const uint32_t number = properties().compute_capability;
        return number != 0 ? std::optional(Arch{number}) : std::nullopt;
    }
    [[nodiscard]] std::optional<uint64_t> property(Property key) const {
        uint64_t value = 0;
        return accel_device_get_property(handle_, detail::raw(key), &value) ? std::optional(value)
                                                                            : std::nullopt;
    }
    [[nodiscard]] bool supports_sub_group_size(uint32_t size) const {
        return accel_device_supports_sub_group_size(handle_, size);
    }
    [[nodiscard]] bool has_feature(const std::string &feature) const {
        return accel_device_has_feature(handle_, feature.c_str());
    }

    [[nodiscard]] Level level(Dtype dtype) const {
        return static_cast<Level>(accel_device_dtype_level(handle_, detail::raw(dtype)));
    }
    // Empty if there is none.
    [[nodiscard]] std::string caveat(Dtype dtype) const {
        return detail::or_empty(accel_device_dtype_caveat(handle_, detail::raw(dtype)));
    }
    [[nodiscard]] bool supports_fp64() const { return accel_device_supports_fp64(handle_); }
    [[nodiscard]] bool supports_fp16() const { return accel_device_supports_fp16(handle_); }
    [[nodiscard]] bool supports_bf16() const { return accel_device_supports_bf16(handle_); }
    [[nodiscard]] bool supports_fp8() const { return accel_device_supports_fp8(handle_); }
    [[nodiscard]] bool supports_int8_tensor_cores() const {
        return accel_device_supports_int8_tensor_cores(handle_);
    }
    [[nodiscard]] Dtype choose_dtype(Dtype preferred, bool keep_range = false) const {
        return static_cast<Dtype>(detail::result_of<accel_dtype>(
            accel_device_choose_dtype, handle_, detail::raw(preferred),
            keep_range ? ACCEL_CHOOSE_KEEP_RANGE : 0));
    }
    [[nodiscard]] std::string json() const {
        return detail::json_of(accel_device_to_json, handle_);
    }

private:
    const accel_device *handle_;
};

struct Options {
    std::vector<Backend> backends{};  // empty for the default; values<Backend>() for all
    Isolation isolation = Isolation::none;
    std::chrono::milliseconds timeout{0};
    std::chrono::seconds max_age{0};
    bool query_free_memory = false;
    bool diagnose = false;
    bool ignore_environment = false;
    std::optional<std::string> helper_path{};
};

struct Requirements {
    std::optional<DeviceType> type{};
    std::optional<Backend> backend{};
    std::optional<std::string> among{};
    std::optional<Arch> min_compute_capability{};
    std::optional<Dtype> dtype{};
    std::optional<std::string> features{};
    uint64_t min_memory = 0;
    uint64_t min_free_memory = 0;
    std::optional<std::string> architectures{};
    std::optional<std::string> binary{};
    std::optional<CudaVersion> toolkit{};
    std::optional<Preference> prefer{};
    bool no_fallback = false;
    uint32_t count = 0;
};

struct Build {
    std::string name{};
    std::optional<CudaVersion> toolkit{};
    std::optional<std::string> architectures{};
    std::optional<std::string> binary{};
};

struct Finding {
    Severity severity;
    std::string code, message, remedy;
    std::optional<Device> device;
};

struct Candidate {
    std::string name, code, message;
    bool chosen;
};

struct Selection {
    std::vector<Device> devices;
    std::vector<Candidate> candidates;
    std::string json;
};

struct Pick {
    std::optional<std::string> build;
    std::vector<Device> devices;
    std::vector<Candidate> candidates;
    std::string json;
};

struct Target {
    std::string name;
    Arch arch;
    uint32_t ptx_version_major, ptx_version_minor;
    uint64_t module_count;
};

struct CheckResult {
    std::optional<Device> device;
    Arch arch;
    Verdict verdict;
    bool passed;
    uint64_t loadable_modules;
    std::string via, code, message;  // the first two may be empty
};

struct Check {
    bool passed;
    std::optional<CudaVersion> toolkit;
    uint64_t module_count;
    std::vector<Target> targets;
    std::vector<CheckResult> results;
    std::string json;
};

struct CudaRuntime {
    std::string path;
    std::optional<CudaVersion> version;
};

struct Triton {
    bool available;
    std::string code, version, message;
};

namespace detail {

// These three borrow the strings of their argument.
inline accel_options to_c(const Options &options) {
    auto c = sized<accel_options>();
    for (const Backend backend : options.backends) {
        // Bit 0 is no backend's, so the library refuses a value that is out of range.
        c.backends |= ACCEL_BACKEND_BIT(name(backend).empty() ? 0 : raw(backend));
    }
    c.isolation = raw(options.isolation);
    c.timeout_ms = ticks(options.timeout);
    c.max_age_seconds = ticks(options.max_age);
    c.query_free_memory = options.query_free_memory ? 1 : 0;
    c.diagnose = options.diagnose ? 1 : 0;
    c.ignore_environment = options.ignore_environment ? 1 : 0;
    c.helper_path = or_null(options.helper_path);
    return c;
}

inline accel_requirements to_c(const Requirements &needs) {
    auto c = sized<accel_requirements>();
    c.type = raw(needs.type);
    c.backend = raw(needs.backend);
    c.min_compute_capability = needs.min_compute_capability.value_or(Arch{}).number;
    c.dtype = raw(needs.dtype);
    c.toolkit = needs.toolkit.value_or(CudaVersion{}).number;
    c.prefer = raw(needs.prefer);
    c.no_fallback = needs.no_fallback ? 1 : 0;
    c.count = needs.count;
    c.min_memory = needs.min_memory;
    c.min_free_memory = needs.min_free_memory;
    c.among = or_null(needs.among);
    c.features = or_null(needs.features);
    c.architectures = or_null(needs.architectures);
    c.binary = or_null(needs.binary);
    return c;
}

inline accel_build to_c(const Build &build) {
    auto c = sized<accel_build>();
    c.toolkit = build.toolkit.value_or(CudaVersion{}).number;
    c.name = build.name.c_str();
    c.architectures = or_null(build.architectures);
    c.binary = or_null(build.binary);
    return c;
}

// What an _at function gives for each index.
template <class At, class... Args>
std::vector<Device> devices_of(At at, Args... arguments) {
    std::vector<Device> devices;
    while (const accel_device *device = at(arguments..., devices.size()))
        devices.emplace_back(device);
    return devices;
}

inline Candidate to_candidate(const accel_candidate &c) {
    return {c.name, c.code, c.message, c.chosen != 0};
}

inline Check take_check(accel_check *check) {
    const Owned<accel_check> owner(check, accel_check_free);
    auto summary = sized<accel_check_summary>();
    accel_check_get_summary(check, &summary);
    const auto to_target = [](const accel_target &t) {
        return Target{t.name,
                      {t.compute_capability},
                      t.ptx_version_major,
                      t.ptx_version_minor,
                      t.module_count};
    };
    const auto to_result = [](const accel_check_result &r) {
        return CheckResult{Device::if_any(r.device),
                           {r.compute_capability},
                           static_cast<Verdict>(r.verdict),
                           r.passed != 0,
                           r.loadable_modules,
                           or_empty(r.via),
                           or_empty(r.code),
                           r.message};
    };
    return {summary.passed != 0,
            CudaVersion::if_known(summary.toolkit),
            summary.module_count,
            collect<accel_target>(accel_check_get_target, check, to_target),
            collect<accel_check_result>(accel_check_get_result, check, to_result),
            json_of(accel_check_to_json, check)};
}

}  // namespace detail

// Copies share one immutable system, which lives until the last is gone.
class System {
public:
    static System discover(const Options &options = {}) {
        const accel_options c = detail::to_c(options);
        return System(detail::result_of<accel_system *>(accel_discover, &c));
    }
    static System load_snapshot(const std::string &path, const Options &options = {}) {
        const accel_options c = detail::to_c(options);
        return System(detail::result_of<accel_system *>(accel_load_snapshot, path.c_str(), &c));
    }
    static System parse_snapshot(std::string_view json, const Options &options = {}) {
        const accel_options c = detail::to_c(options);
        return System(
            detail::result_of<accel_system *>(accel_parse_snapshot, json.data(), json.size(), &c));
    }
    // The one that accel_default_system gives.
    static System process_wide() {
        System system;
        system.handle_ = {std::shared_ptr<void>(), accel_default_system()};
        if (system.handle() == nullptr) throw Error(Status::out_of_memory, "out of memory");
        return system;
    }

    [[nodiscard]] const accel_system *handle() const { return handle_.get(); }
    [[nodiscard]] std::string json() const {
        return detail::json_of(accel_system_to_json, handle());
    }
    [[nodiscard]] Origin origin() const {
        return static_cast<Origin>(accel_system_origin(handle()));
    }
    [[nodiscard]] bool cuda_available() const { return accel_cuda_available(handle()); }
    [[nodiscard]] std::optional<CudaVersion> cuda_driver_version() const {
        return CudaVersion::if_known(accel_cuda_driver_version(handle()));
    }
    [[nodiscard]] std::vector<Finding> findings() const {
        return detail::collect<accel_finding>(
            accel_system_get_finding, handle(), [](const accel_finding &f) {
                return Finding{static_cast<Severity>(f.severity), f.code, f.message, f.remedy,
                               Device::if_any(f.device)};
            });
    }

    [[nodiscard]] size_t count() const { return accel_device_count(handle()); }
    [[nodiscard]] size_t count(DeviceType type) const {
        return accel_device_count_by_type(handle(), detail::raw(type));
    }
    [[nodiscard]] size_t count(Backend backend) const {
        return accel_device_count_by_backend(handle(), detail::raw(backend));
    }
    [[nodiscard]] std::vector<Device> devices() const {
        return detail::devices_of(accel_device_at, handle());
    }
    [[nodiscard]] std::vector<Device> devices(DeviceType type) const {
        return detail::devices_of(accel_device_at_by_type, handle(), detail::raw(type));
    }
    [[nodiscard]] std::vector<Device> devices(Backend backend) const {
        return detail::devices_of(accel_device_at_by_backend, handle(), detail::raw(backend));
    }

    [[nodiscard]] Device find(const std::string &device_name) const {
        return Device(detail::result_of<const accel_device *>(accel_find_device, handle(),
                                                              device_name.c_str()));
    }
    [[nodiscard]] Device host() const { return Device(accel_host_device(handle())); }
    [[nodiscard]] Device default_device(std::optional<Dtype> dtype = std::nullopt) const {
        return Device(accel_default_device(handle(), detail::raw(dtype)));
    }
    [[nodiscard]] Device current_cuda_device() const {
        return Device(detail::result_of<const accel_device *>(accel_current_cuda_device, handle()));
    }

    [[nodiscard]] Device select(const Requirements &needs = {}) const {
        const accel_requirements c = detail::to_c(needs);
        return Device(detail::result_of<const accel_device *>(accel_select, handle(), &c));
    }
    [[nodiscard]] Selection selection(const Requirements &needs = {}) const {
        const accel_requirements c = detail::to_c(needs);
        const detail::Owned<accel_selection> result(
            detail::result_of<accel_selection *>(accel_selection_create, handle(), &c),
            accel_selection_free);
        return {detail::devices_of(accel_selection_device_at, result.get()),
                detail::collect<accel_candidate>(accel_selection_get_candidate, result.get(),
                                                 detail::to_candidate),
                detail::json_of(accel_selection_to_json, result.get())};
    }
    [[nodiscard]] Check check(const Build &build, bool strict = false) const {
        const accel_build c = detail::to_c(build);
        return detail::take_check(detail::result_of<accel_check *>(
            accel_check_system, handle(), &c, strict ? ACCEL_CHECK_STRICT : 0));
    }
    [[nodiscard]] Pick pick(const std::vector<Build> &builds,
                            const Requirements &needs = {}) const {
        std::vector<accel_build> array;
        array.reserve(builds.size());
        for (const Build &build : builds) array.push_back(detail::to_c(build));
        const accel_requirements c = detail::to_c(needs);
        const detail::Owned<accel_pick> result(
            detail::result_of<accel_pick *>(accel_pick_create, handle(), array.data(), array.size(),
                                            &c),
            accel_pick_free);
        const char *build = accel_pick_build(result.get());
        return {build != nullptr ? std::optional<std::string>(build) : std::nullopt,
                detail::devices_of(accel_pick_device_at, result.get()),
                detail::collect<accel_candidate>(accel_pick_get_candidate, result.get(),
                                                 detail::to_candidate),
                detail::json_of(accel_pick_to_json, result.get())};
    }
    [[nodiscard]] Triton query_triton(const std::optional<std::string> &python = std::nullopt,
                                      std::chrono::milliseconds timeout = {}) const {
        auto c = detail::sized<accel_triton>();
        detail::call(accel_query_triton, handle(), detail::or_null(python), detail::ticks(timeout),
                     &c);
        return {c.available != 0, c.code, c.version, c.message};
    }

private:
    System() = default;
    explicit System(accel_system *owned) : handle_(owned, accel_system_free) {}

    std::shared_ptr<const accel_system> handle_;
};

// Judges a build on GPUs that need not be here.
inline Check check(const Build &build, const std::vector<Arch> &gpus,
                   std::optional<CudaVersion> driver = std::nullopt, bool strict = false) {
    std::vector<uint32_t> numbers;
    numbers.reserve(gpus.size());
    for (const Arch gpu : gpus) numbers.push_back(gpu.number);
    const accel_build c = detail::to_c(build);
    return detail::take_check(detail::result_of<accel_check *>(
        accel_check_capabilities, numbers.data(), numbers.size(),
        driver.value_or(CudaVersion{}).number, &c, strict ? ACCEL_CHECK_STRICT : 0));
}

inline std::optional<CudaRuntime> query_cuda_runtime() {
    auto c = detail::sized<accel_cuda_runtime>();
    detail::call(accel_query_cuda_runtime, &c);
    if (c.path[0] == '\0') return std::nullopt;
    return CudaRuntime{c.path, CudaVersion::if_known(c.version)};
}

}  // namespace accel

#endif
