// libcuda.so.1 or nvcuda.dll, playing a machine. It has its own copy of cuda.h's numbers, and
// follows what driver 580 did on an H100: what fails before cuInit, and how CUDA_VISIBLE_DEVICES is
// read.
//
// [cuda]         loads (a library that it asks the loader for), driver_version, init_result,
//                init_ms, on_load and on_init (see misbehave), stub, last_attribute, teardown_ms
//                (see slow_down_exit), sorts (fastest first, as the real one does; otherwise the
//                file has the driver's order)
// [cuda.device]  the columns of gpus.csv, uuid, card_uuid, pci, compute_mode, fp64_ratio,
//                query_error, free_memory, luid, tcc, and attribute_N to answer attribute N
//                otherwise
#include <algorithm>
#include <cstring>
#include <mutex>
#include <optional>
#include <sstream>

#include "sim/gpus.hpp"
#include "sim/teardown.hpp"

namespace {

enum Result : int {
    ok = 0,
    invalid_value = 1,
    not_initialized = 3,
    stub = 34,
    no_device = 100,
    invalid_device = 101,
    invalid_context = 201,
    not_supported = 801
};

// Handles differ from ordinals, as cuda.h allows.
constexpr int first_handle = 1000;

struct State {
    std::recursive_mutex lock;
    sim::Section driver;
    std::vector<sim::Section> visible;
    std::string played;
    long started_in = 0;
    int init_result = not_initialized;
};

State &state() {
    static auto *only = new State;
    return *only;
}

thread_local int current_handle = 0;

__attribute__((constructor)) void on_load() {
    sim::log_call("load libcuda");
#ifdef _WIN32
    sim::log_call((GetThreadErrorMode() & SEM_FAILCRITICALERRORS) != 0 ? "loaded with dialogs off"
                                                                       : "loaded with dialogs on");
#endif
    sim::misbehave(sim::read_section("cuda").text("on_load"));
}

// A GPU that NVML is denied is one that CUDA does not list.
int put_in_order(const sim::Section &driver, std::vector<sim::Section> &gpus) {
    std::erase_if(gpus, [](const sim::Section &gpu) { return gpu.number("handle_result") == 4; });
    const std::string order = sim::setting("CUDA_DEVICE_ORDER").value_or("FASTEST_FIRST");
    if (order != "PCI_BUS_ID" && order != "FASTEST_FIRST") return invalid_device;
    const auto place = [&](const sim::Section &gpu) {
        const std::int64_t speed = gpu.number("sms") * gpu.number("clock_mhz");
        return std::pair(order == "PCI_BUS_ID" ? 0 : -speed, gpu.text("pci"));
    };
    if (order == "PCI_BUS_ID" || driver.has("sorts")) {
        std::stable_sort(gpus.begin(), gpus.end(),
                         [&](const auto &a, const auto &b) { return place(a) < place(b); });
    }
    return ok;
}

// The list ends at the first entry that names no device.
int choose_visible(const std::vector<sim::Section> &all, std::vector<sim::Section> &visible) {
    const auto variable = sim::setting("CUDA_VISIBLE_DEVICES");
    if (!variable) visible = all;
    std::istringstream list(variable.value_or(""));
    std::vector<std::size_t> taken;
    for (std::string entry; std::getline(list, entry, ',');) {
        char *end = nullptr;
        auto index = static_cast<std::size_t>(std::strtol(entry.c_str(), &end, 10));
        if (end == entry.c_str()) {
            const auto named = [&](const sim::Section &gpu) {
                return entry.size() > 4 && gpu.text("uuid").starts_with(entry);
            };
            index =
                static_cast<std::size_t>(std::find_if(all.begin(), all.end(), named) - all.begin());
        }
        if (index >= all.size()) break;
        if (std::find(taken.begin(), taken.end(), index) != taken.end()) return invalid_device;
        taken.push_back(index);
        visible.push_back(all[index]);
    }
    return visible.empty() ? no_device : ok;
}

int readiness() {
    if (state().driver.has("stub")) return stub;
    return state().init_result == ok && state().started_in == sim::process_id() ? ok
                                                                                : not_initialized;
}

template <class Answer>
int ask(const std::string &call, int handle, const void *output, Answer answer) {
    const std::scoped_lock guard(state().lock);
    sim::log_call(call);
    if (const int result = readiness(); result != ok) return result;
    const auto ordinal = static_cast<std::size_t>(handle - first_handle);
    if (ordinal >= state().visible.size()) return invalid_device;
    if (output == nullptr) return invalid_value;
    const sim::Section &gpu = state().visible[ordinal];
    return gpu.has("query_error") ? static_cast<int>(gpu.number("query_error")) : answer(gpu);
}

std::optional<std::int64_t> attribute_of(const sim::Section &gpu, int attribute) {
    // What an H100 reports, for all that the records do not hold.
    static const std::map<int, std::int64_t> limits{
        {1, 1024},      {2, 1024},  {3, 1024},    {4, 64},     {5, 2147483647}, {6, 65535},
        {7, 65535},     {8, 49152}, {9, 65536},   {10, 32},    {12, 65536},     {14, 512},
        {38, 52428800}, {39, 2048}, {81, 233472}, {82, 65536}, {97, 232448},    {106, 32},
        {83, 1},        {95, 1},    {102, 1},     {115, 1}};
    const auto part = [&](const char *key, std::size_t at, int base) {
        return std::strtol(&gpu.values.at(key)[at], nullptr, base);
    };
    const auto recorded = [&](const char *key, int unit = 1) {
        return gpu.has(key) ? std::optional(gpu.number(key) * unit) : std::nullopt;
    };
    if (const std::string key = "attribute_" + std::to_string(attribute); gpu.has(key))
        return gpu.number(key);
    switch (attribute) {
        case 13:
            return recorded("clock_mhz", 1000);
        case 16:
            return recorded("sms");
        case 18:
            return gpu.number("integrated");
        case 20:
            return gpu.number("compute_mode");
        case 33:
            return part("pci", 5, 16);
        case 34:
            return part("pci", 8, 16);
        case 35:
            return gpu.number("tcc");
        case 36:
            return recorded("memory_clock_mhz", 1000);
        case 37:
            return recorded("bus_bits");
        case 50:
            return part("pci", 0, 16);
        case 75:
            return part("compute_capability", 0, 10);
        case 76:
            return gpu.text("compute_capability").back() - '0';
        case 87:
            return recorded("fp64_ratio");
        default:
            return limits.contains(attribute) ? std::optional(limits.at(attribute)) : std::nullopt;
    }
}

}  // namespace

extern "C" {

int cuInit(unsigned flags) {
    State &s = state();
    const std::scoped_lock guard(s.lock);
    sim::log_call("cuInit");
    if (flags != 0) return invalid_value;
    // One test process plays many machines, so another file starts it afresh.
    if (const std::string machine = sim::variable("SIM_MACHINE"); machine != s.played) {
        s.played = machine;
        s.started_in = sim::process_id();
        s.driver = sim::read_section("cuda");
        s.visible.clear();
#ifdef _WIN32
        sim::look_around(s.driver.text("loads"), sim::log_call);
#endif
        sim::misbehave(s.driver.text("on_init"));
        if (s.driver.has("teardown_ms")) sim::slow_down_exit(s.driver.number("teardown_ms"));
        sim::take_time(s.driver.number("init_ms"));
        std::vector<sim::Section> gpus = sim::read_gpus();
        s.init_result = put_in_order(s.driver, gpus);
        if (s.init_result == ok) s.init_result = choose_visible(gpus, s.visible);
        s.init_result = static_cast<int>(s.driver.number("init_result", s.init_result));
    }
    if (s.driver.has("stub")) return stub;
    return s.started_in == sim::process_id() ? s.init_result : not_initialized;
}

int cuDriverGetVersion(int *version) {
    const sim::Section driver = sim::read_section("cuda");
    if (driver.has("stub")) return stub;
    *version = static_cast<int>(driver.number("driver_version", 13000));
    return ok;
}

int cuGetErrorName(int error, const char **name) {
    if (state().driver.has("stub")) return stub;
    *name = error == no_device ? "CUDA_ERROR_NO_DEVICE"
            : error == 999     ? "CUDA_ERROR_UNKNOWN"
                               : nullptr;
    return *name != nullptr ? ok : invalid_value;
}

int cuDeviceGetCount(int *count) {
    const std::scoped_lock guard(state().lock);
    if (readiness() == ok) *count = static_cast<int>(state().visible.size());
    return readiness();
}

int cuDeviceGet(int *handle, int ordinal) {
    const std::scoped_lock guard(state().lock);
    if (readiness() != ok) return readiness();
    if (static_cast<std::size_t>(ordinal) >= state().visible.size()) return invalid_device;
    *handle = first_handle + ordinal;
    return ok;
}

int cuDeviceGetName(char *name, int size, int handle) {
    return ask("cuDeviceGetName", handle, name, [&](const sim::Section &gpu) {
        static_cast<void>(
            std::snprintf(name, static_cast<std::size_t>(size), "%s", gpu.text("name").c_str()));
        return ok;
    });
}

int cuDeviceGetAttribute(int *value, int attribute, int handle) {
    return ask("cuDeviceGetAttribute " + std::to_string(attribute), handle, value,
               [&](const sim::Section &gpu) {
                   const auto known = attribute_of(gpu, attribute);
                   if (!known || attribute > state().driver.number("last_attribute", 147))
                       return invalid_value;
                   *value = static_cast<int>(*known);
                   return ok;
               });
}

int cuDeviceTotalMem(unsigned *bytes, int handle) {
    return ask("cuDeviceTotalMem", handle, bytes, [&](const sim::Section &gpu) {
        *bytes = static_cast<unsigned>(gpu.number("total_memory"));
        return ok;
    });
}

int cuDeviceTotalMem_v2(std::size_t *bytes, int handle) {
    return ask("cuDeviceTotalMem_v2", handle, bytes, [&](const sim::Section &gpu) {
        *bytes = static_cast<std::size_t>(gpu.number("total_memory"));
        return ok;
    });
}

int cuDeviceGetUuid(void *uuid, int handle) {
    // It came with CUDA 9.2.
    if (state().driver.number("driver_version", 13000) < 9020) return invalid_value;
    return ask("cuDeviceGetUuid", handle, uuid, [&](const sim::Section &gpu) {
        sim::parse_uuid(gpu.text("card_uuid", gpu.text("uuid")), uuid);
        return ok;
    });
}

#ifndef SIM_OLD_DRIVER
int cuDeviceGetLuid(char *luid, unsigned *node_mask, int handle) {
    return ask("cuDeviceGetLuid", handle, luid, [&](const sim::Section &gpu) {
        const std::int64_t value = gpu.number("luid");
        std::memcpy(luid, &value, sizeof value);
        *node_mask = 1;
        return gpu.has("luid") ? ok : not_supported;
    });
}

int cuDeviceGetUuid_v2(void *uuid, int handle) {
    return ask("cuDeviceGetUuid_v2", handle, uuid, [&](const sim::Section &gpu) {
        sim::parse_uuid(gpu.text("uuid"), uuid);
        return ok;
    });
}
#endif

int cuCtxCreate_v2(void **context, unsigned /*flags*/, int handle) {
    return ask("create context", handle, context, [&](const sim::Section &) {
        current_handle = handle;
        return ok;
    });
}

int cuDevicePrimaryCtxRetain(void **context, int handle) {
    return ask("create context", handle, context, [](const sim::Section &) { return ok; });
}

int cuCtxGetDevice(int *handle) {
    const std::scoped_lock guard(state().lock);
    if (readiness() != ok) return readiness();
    if (current_handle == 0) return invalid_context;
    *handle = current_handle;
    return ok;
}
}
