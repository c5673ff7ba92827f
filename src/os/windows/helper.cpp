#include <fcntl.h>
#include <io.h>

#include <array>
#include <cstdlib>

#include "os/child.hpp"
#include "os/windows/win32.hpp"

// The host's job ends the helper with the host, and Windows makes nobody wait for a process that is
// slow to die. So the helper is one process, and watches nothing.
namespace libaccel::os {
namespace {

constinit HANDLE answers = nullptr;

// Names the file whose code crashed, which may be an overlay's and not the driver's. The heap may
// be broken, so this allocates nothing.
LONG WINAPI report_crash(EXCEPTION_POINTERS *crash) {
    if (HMODULE module = module_at(crash->ExceptionRecord->ExceptionAddress)) {
        std::array<wchar_t, MAX_PATH> wide{};
        std::array<char, 3 * MAX_PATH + 1> path{};
        GetModuleFileNameW(module, wide.data(), wide.size());
        WideCharToMultiByte(CP_UTF8, 0, wide.data(), -1, path.data(), path.size(), nullptr,
                            nullptr);
        for (const std::string_view part : {{"\n"}, crash_mark, {path.data()}, {"\n"}})
            write_all(answers, part);
    }
    TerminateProcess(GetCurrentProcess(), crash->ExceptionRecord->ExceptionCode);
    return EXCEPTION_EXECUTE_HANDLER;
}

}  // namespace

std::optional<std::string> own_program() { return path_of_module(nullptr); }

std::function<bool(std::string_view bytes)> become_helper_of(std::uint64_t /*host*/,
                                                             Past /*past*/) {
    SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX | SEM_NOOPENFILEERRORBOX);
    // What a driver loads by a bare name then comes from neither the working directory nor PATH.
    SetDefaultDllDirectories(LOAD_LIBRARY_SEARCH_SYSTEM32 | LOAD_LIBRARY_SEARCH_USER_DIRS);
    // The host reads both streams, and an initialiser may have sent one of them elsewhere.
    const auto is_pipe = [](DWORD stream) {
        return GetFileType(GetStdHandle(stream)) == FILE_TYPE_PIPE;
    };
    const DWORD to_host = !is_pipe(STD_OUTPUT_HANDLE) && is_pipe(STD_ERROR_HANDLE)
                              ? STD_ERROR_HANDLE
                              : STD_OUTPUT_HANDLE;
    // No program that a driver starts inherits this copy.
    if (DuplicateHandle(GetCurrentProcess(), GetStdHandle(to_host), GetCurrentProcess(), &answers,
                        0, FALSE, DUPLICATE_SAME_ACCESS) == FALSE)
        return {};
    SetUnhandledExceptionFilter(report_crash);

    const int nowhere = _open("NUL", _O_WRONLY);
    for (const auto &[fd, stream] : {std::pair(1, STD_OUTPUT_HANDLE), {2, STD_ERROR_HANDLE}}) {
        _dup2(nowhere, fd);
        // NOLINTNEXTLINE(performance-no-int-to-ptr): the C runtime gives the handle as a number
        SetStdHandle(stream, reinterpret_cast<HANDLE>(_get_osfhandle(fd)));
    }
    return [](std::string_view bytes) { return write_all(answers, bytes); };
}

// Unlike ExitProcess, this tells no DLL. The host ends the rest of the job.
void end_helper() {
    TerminateProcess(GetCurrentProcess(), 0);
    std::_Exit(0);
}

}  // namespace libaccel::os
