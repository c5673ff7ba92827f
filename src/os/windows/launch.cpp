#include "os/launch.hpp"

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "model/text.hpp"
#include "os/environment.hpp"
#include "os/files.hpp"
#include "os/processor_list.hpp"
#include "os/windows/process_start.hpp"
#include "os/windows/processor_groups.hpp"

// A process cannot become another here, so it starts the command, waits, and ends as that did.
namespace libaccel::os {
namespace {

// The name as it is if it has a suffix, then with each suffix of a program. Batch files count so
// that they can be refused by name.
std::optional<std::string> find_program(const std::string &name) {
    const std::string plain = with_slashes(name);
    const bool has_suffix = contains(plain.substr(plain.rfind('/') + 1), ".");
    const bool has_folder = plain.find_first_of("/:") != std::string::npos;
    const std::vector<std::string> folders =
        has_folder ? std::vector<std::string>{""} : absolute_folders(variable("PATH").value_or(""));
    for (const std::string &folder : folders) {
        for (const std::string_view suffix : {"", ".com", ".exe", ".bat", ".cmd"}) {
            std::string path = text("{}{}{}{}", folder, has_folder ? "" : "/", name, suffix);
            if ((has_suffix || !suffix.empty()) && is_executable(path)) return path;
        }
    }
    return has_folder && exists(name) ? std::optional(name) : std::nullopt;
}

// The command shares our console, and gets Ctrl+C too. A handler, unlike ignoring it, is not
// inherited.
BOOL WINAPI leave_to_the_command(DWORD /*event*/) { return TRUE; }

}  // namespace

struct Launcher::State {
    std::vector<std::wstring> entries = wide_environment();
    Handle job{CreateJobObjectW(nullptr, nullptr)};
};

Launcher::Launcher() : state_(new State, [](State *state) { delete state; }) {
    // The command will see only its innermost job, so that repeats our limits on memory.
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION ours{};
    QueryInformationJobObject(nullptr, JobObjectExtendedLimitInformation, &ours, sizeof ours,
                              nullptr);
    const DWORD memory = ours.BasicLimitInformation.LimitFlags &
                         (JOB_OBJECT_LIMIT_PROCESS_MEMORY | JOB_OBJECT_LIMIT_JOB_MEMORY);
    // Whoever ends this process means to end the command.
    set_job_flags(state_->job.get(),
                  memory | JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | JOB_OBJECT_LIMIT_BREAKAWAY_OK,
                  ours);
}

void Launcher::set_variable(const std::string &name, const std::optional<std::string> &value) {
    std::erase_if(state_->entries, [&](const std::wstring &entry) {
        return lower(narrow(entry)).starts_with(lower(name) + '=');
    });
    if (value) state_->entries.push_back(widen(name + '=' + *value));
}

bool Launcher::keep_on(std::span<const std::string> processor_lists) {
    std::vector<GROUP_AFFINITY> groups = allowed_processors();
    std::vector<KAFFINITY> wanted(GetActiveProcessorGroupCount());
    for (const std::string &list : processor_lists) {
        for (const std::uint64_t cpu : parse_processor_list(list)) {
            if (cpu / group_size < wanted.size())
                wanted[cpu / group_size] |= KAFFINITY{1} << cpu % group_size;
        }
    }
    for (GROUP_AFFINITY &group : groups) group.Mask &= wanted.at(group.Group);
    std::erase_if(groups, [](const GROUP_AFFINITY &group) { return group.Mask == 0; });
    if (groups.empty()) return false;
    // A child inherits its parent's mask, but only a job can name the groups.
    if (wanted.size() == 1)
        return SetProcessAffinityMask(GetCurrentProcess(), groups.front().Mask) != FALSE;
    return SetInformationJobObject(state_->job.get(), JobObjectGroupInformationEx, groups.data(),
                                   static_cast<DWORD>(std::span(groups).size_bytes())) != FALSE;
}

Launcher::Failure Launcher::become(const std::vector<std::string> &command) {
    const auto file = find_program(command.front());
    if (!file && find_program("./" + command.front()))
        return {false, text("it is not on PATH; for the one here, write .\\{}", command.front())};
    if (!file && command.front().find_first_of("/\\:") == std::string::npos)
        return {false, "it is not on PATH; if it is one of cmd's own, put `cmd /c` before it"};
    if (!file) return {false, "No such file or directory"};

    HANDLE job = state_->job.get();
    SetConsoleCtrlHandler(leave_to_the_command, TRUE);
    static_cast<void>(std::fflush(nullptr));
    const Started started =
        start_process({*file, command, state_->entries, GetStdHandle(STD_INPUT_HANDLE),
                       GetStdHandle(STD_OUTPUT_HANDLE), GetStdHandle(STD_ERROR_HANDLE), job});
    if (!started.process) return {true, started.failure};

    DWORD status = 0;
    WaitForSingleObject(started.process.get(), INFINITE);
    GetExitCodeProcess(started.process.get(), &status);
    // What the command has left running was meant to go on.
    set_job_flags(job, JOB_OBJECT_LIMIT_BREAKAWAY_OK);
    TerminateProcess(GetCurrentProcess(), status);
    std::_Exit(static_cast<int>(status));
}

}  // namespace libaccel::os
