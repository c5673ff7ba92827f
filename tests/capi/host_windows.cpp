// The host's needs on Windows, and the scenarios that only Windows has.
#include "capi/host.hpp"
// These need windows.h first.
#include <malloc.h>
#include <tlhelp32.h>
#include <winternl.h>

#include <clocale>
#include <cstring>
#include <filesystem>

namespace {

template <class Entry>
int count_entries(DWORD kind, BOOL (*first)(HANDLE, Entry *), BOOL (*next)(HANDLE, Entry *),
                  DWORD Entry::*owner) {
    HANDLE list = CreateToolhelp32Snapshot(kind, 0);
    Entry entry{};
    entry.dwSize = sizeof entry;
    int count = 0;
    for (BOOL more = first(list, &entry); more != FALSE; more = next(list, &entry))
        count += entry.*owner == GetCurrentProcessId() ? 1 : 0;
    CloseHandle(list);
    return count;
}

// Wine does not count them, but a handle is a small multiple of four. In each DLL, MinGW's runtime
// keeps a few for its locks and threads, so those kinds are counted only past that.
int open_handles() {
    constexpr int kept_by_the_runtime = 16;
    int of_threads = 0;
    int others = 0;
    for (std::uintptr_t number = 4; number < 4096; number += 4) {
        // NOLINTNEXTLINE(performance-no-int-to-ptr)
        auto *const handle = reinterpret_cast<HANDLE>(number);
        UNICODE_STRING type[32];
        if (NtQueryObject(handle, ObjectTypeInformation, type, sizeof type, nullptr) != 0) continue;
        const std::wstring_view kind = type->Buffer;
        (kind == L"Event" || kind == L"Semaphore" || kind == L"Thread" ? of_threads : others)++;
    }
    return others + std::max(of_threads, kept_by_the_runtime);
}

// As a program with windows has, or a service.
void without_streams(const char *expected_code) {
    load();
    FreeConsole();
    for (const DWORD stream : {STD_INPUT_HANDLE, STD_OUTPUT_HANDLE, STD_ERROR_HANDLE})
        SetStdHandle(stream, nullptr);
    isolate_from_many_threads(expected_code);
    REQUIRE(has_no_child());
}

// The host has told the loader to look in PLANTED, as Python does with its own folders.
void wide_search() {
    const std::filesystem::path planted = std::filesystem::absolute(std::getenv("PLANTED"));
    load();
    SetDllDirectoryW(planted.c_str());
    AddDllDirectory(planted.c_str());
    for (const accel_isolation isolation : {ACCEL_ISOLATION_PROCESS, ACCEL_ISOLATION_NONE})
        REQUIRE(discover(isolation).second == "cuda-driver-missing");
    REQUIRE(!driver_is_loaded() && open_library(driver_file) != nullptr);
}

void stays_loaded() {
    load();
    const char *version = ACCEL(accel_version)();
    unload();
    REQUIRE(GetModuleHandleW(L"" ACCEL_SONAME) == library && version[0] == '1');
}

// The guest's own setting is put back, and is not this one.
void own_error_mode() {
    load();
    SetThreadErrorMode(SEM_NOGPFAULTERRORBOX, nullptr);
    discover(ACCEL_ISOLATION_NONE);
    REQUIRE(GetThreadErrorMode() == SEM_NOGPFAULTERRORBOX);
}

void ansi_path() {
    load();
    accel_system *system = nullptr;
    accel_error *error = nullptr;
    REQUIRE(ACCEL(accel_load_snapshot)("caf\xe9.json", nullptr, &system, &error) == ACCEL_ERROR_IO);
    REQUIRE(std::string(ACCEL(accel_error_message)(error)).ends_with("the path is not UTF-8"));
}

}  // namespace

Library open_library(const std::string &name) {
    return LoadLibraryW(std::filesystem::path(name).make_preferred().c_str());
}

void *find_symbol(Library from, const char *name) {
    return reinterpret_cast<void *>(GetProcAddress(from, name));
}

void unload() { REQUIRE(FreeLibrary(library) != FALSE); }

// Nobody waits for a helper here, so it may take a moment to go.
bool has_no_child() {
    for (int tries = 0; tries < 500; tries++, Sleep(10)) {
        if (count_entries(TH32CS_SNAPPROCESS, Process32FirstW, Process32NextW,
                          &PROCESSENTRY32W::th32ParentProcessID) == 0)
            return true;
    }
    return false;
}

bool driver_is_loaded() { return GetModuleHandleA(driver_file) != nullptr; }

void set_variable(const char *name, const char *value) { SetEnvironmentVariableA(name, value); }

std::size_t heap_in_use() {
    std::size_t bytes = 0;
    for (_HEAPINFO block{}; _heapwalk(&block) == _HEAPOK;)
        bytes += block._useflag == _USEDENTRY ? block._size : 0;
    REQUIRE(bytes > 0);
    return bytes;
}

std::string process_state() {
    const auto filter = SetUnhandledExceptionFilter(nullptr);
    SetUnhandledExceptionFilter(filter);
    std::string state = std::setlocale(LC_ALL, nullptr);
    for (const std::uintptr_t number : std::initializer_list<std::uintptr_t>{
             reinterpret_cast<std::uintptr_t>(filter), GetErrorMode(), GetThreadErrorMode(),
             GetDllDirectoryW(0, nullptr), static_cast<unsigned>(open_handles()),
             static_cast<unsigned>(count_entries(TH32CS_SNAPTHREAD, Thread32First, Thread32Next,
                                                 &THREADENTRY32::th32OwnerProcessID))})
        state += ' ' + std::to_string(number);
    char *block = GetEnvironmentStrings();
    for (const char *entry = block; *entry != '\0'; entry += std::strlen(entry) + 1) state += entry;
    FreeEnvironmentStringsA(block);
    return state + std::filesystem::current_path().string();
}

Scenarios system_scenarios() {
    return {
        {"awkward", [] { without_streams(""); }},
        {"awkward-crash", [] { without_streams("probe-crashed"); }},
        {"wide-search", wide_search},
        {"stays-loaded", stays_loaded},
        {"own-error-mode", own_error_mode},
        {"ansi-path", ansi_path},
    };
}
