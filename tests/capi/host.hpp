#pragma once

#include <accel/accel.h>

#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <functional>
#include <latch>
#include <map>
#include <string>
#include <thread>
#include <vector>

#ifdef _WIN32
#include <windows.h>
using Library = HMODULE;
inline constexpr const char *driver_file = "nvcuda.dll";
#else
#include <dlfcn.h>
using Library = void *;
inline constexpr const char *driver_file = "libcuda.so.1";
#endif

// What the host's scenarios share.

#define ACCEL(function) ACCEL_DLSYM(library, function)
#define REQUIRE(condition) require(condition, #condition)

using Scenarios = std::map<std::string, void (*)()>;

// These are in host_linux.cpp and host_windows.cpp.
Scenarios system_scenarios();
Library open_library(const std::string &name);
void *find_symbol(Library from, const char *name);
void unload();
bool has_no_child();
bool driver_is_loaded();
void set_variable(const char *name, const char *value);
std::size_t heap_in_use();
// Text that changes if a guest leaves a trace.
std::string process_state();

inline const char *library_path = nullptr;
inline Library library = nullptr;

inline void require(bool holds, const char *what) {
    if (holds) return;
    static_cast<void>(std::fprintf(stderr, "not so: %s\n", what));
    static_cast<void>(std::fflush(stderr));
    std::_Exit(1);
}

inline void load() {
    library = open_library(library_path);
    REQUIRE(library != nullptr);
}

template <class T>
T sized() {
    T value{};
    value.struct_size = sizeof value;
    return value;
}

inline std::size_t gpus(const accel_system *system) {
    return ACCEL(accel_device_count_by_type)(system, ACCEL_DEVICE_TYPE_GPU);
}

inline std::string first_code(const accel_system *system) {
    auto finding = sized<accel_finding>();
    return ACCEL(accel_system_get_finding)(system, 0, &finding) == ACCEL_OK ? finding.code : "";
}

// The number of GPUs, and the first finding's code.
inline std::pair<std::size_t, std::string> discover(accel_isolation isolation,
                                                    std::uint32_t max_age = 0,
                                                    bool diagnose = false) {
    auto options = sized<accel_options>();
    options.max_age_seconds = max_age;
    options.diagnose = diagnose ? 1 : 0;
    options.isolation = isolation;
    accel_system *system = nullptr;
    REQUIRE(ACCEL(accel_discover)(&options, &system, nullptr) == ACCEL_OK);
    std::pair result(gpus(system), first_code(system));
    ACCEL(accel_system_free)(system);
    return result;
}

inline void race(const std::function<void()> &work, int count) {
    std::latch start(count);
    std::vector<std::jthread> threads(static_cast<std::size_t>(count));
    for (std::jthread &thread : threads) {
        thread = std::jthread([&] {
            start.arrive_and_wait();
            work();
        });
    }
}

// With no code, each must find two GPUs.
inline void isolate_from_many_threads(const char *expected_code) {
    std::filesystem::current_path("/");
    race(
        [&] {
            const auto [count, code] = discover(ACCEL_ISOLATION_PROCESS);
            REQUIRE(*expected_code != '\0' ? code == expected_code : count == 2);
        },
        8);
}
