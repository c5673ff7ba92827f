#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>

#include "os/files.hpp"
#include "os/posix/descriptor.hpp"
#include "os/process.hpp"

// A process that has started a GPU's driver is slow to die, and only its parent can reap it. So the
// driver runs in a worker, which is the host's grandchild. The host's own child only watches.
namespace libaccel::os {
namespace {

struct Watch {
    int answers;
    pid_t parent;
    bool own_group;

    // The pipe shows the host's death through a wrapper, unless a fork of the host holds it open.
    [[nodiscard]] bool host_is_gone() const {
        pollfd pipe{answers, 0, 0};
        return getppid() != parent || poll(&pipe, 1, 0) > 0;
    }

    // The worker has asked to die with this process, so it ends in either case.
    [[noreturn]] void end_all() const {
        if (own_group) kill(0, SIGKILL);
        std::_Exit(0);
    }

    // So that the host sees how the worker ended.
    [[noreturn]] void end_likewise(int status) const {
        if (WIFEXITED(status)) std::_Exit(WEXITSTATUS(status));
        if (WTERMSIG(status) != SIGKILL) {
            prctl(PR_SET_DUMPABLE, 0);
            // A preloaded crash handler would turn it into another ending.
            static_cast<void>(signal(WTERMSIG(status), SIG_DFL));
            static_cast<void>(raise(WTERMSIG(status)));
        }
        end_all();
    }

    [[noreturn]] void over(pid_t worker) const {
        sigset_t news;
        sigemptyset(&news);
        sigaddset(&news, SIGCHLD);
        sigaddset(&news, SIGCONT);
        pthread_sigmask(SIG_BLOCK, &news, nullptr);
        // A helper that has been stopped must go on, in order to end.
        prctl(PR_SET_PDEATHSIG, SIGCONT);
        for (const timespec turn{0, 100'000'000};; sigtimedwait(&news, nullptr, &turn)) {
            if (int status = 0; waitpid(worker, &status, WNOHANG) != 0) end_likewise(status);
            if (host_is_gone()) end_all();
        }
    }
};

// The host reads both streams, and an initialiser may have sent one of them elsewhere.
int stream_to_host() {
    const auto is_pipe = [](int fd) {
        struct stat status {};
        return fstat(fd, &status) == 0 && S_ISFIFO(status.st_mode);
    };
    return !is_pipe(STDOUT_FILENO) && is_pipe(STDERR_FILENO) ? STDERR_FILENO : STDOUT_FILENO;
}

// Another thread may hold a lock, such as the loader's, that would stay held in the child.
bool is_safe_to_fork(Past past) {
    return past == Past::nothing ||
           (past == Past::initialisers && list_folder("/proc/self/task").size() == 1);
}

}  // namespace

std::optional<std::string> own_program() {
    if (getauxval(AT_SECURE) != 0) return std::nullopt;
    // The real path gives `ps` a name. The link still leads here once an update has removed that.
    const std::string link = "/proc/self/exe";
    std::string path = real_path(link).value_or(link);
    const bool is_the_loader =
        getauxval(AT_BASE) == 0 && path.substr(path.rfind('/')).starts_with("/ld-");
    return is_the_loader ? std::nullopt : std::optional(std::move(path));
}

std::function<bool(std::string_view bytes)> become_helper_of(std::uint64_t host, Past past) {
    const rlimit no_core{0, 0};
    setrlimit(RLIMIT_CORE, &no_core);
    const pid_t parent = getppid();
    if (kill(static_cast<pid_t>(host), 0) != 0 && errno == ESRCH) return {};
    const bool own_group = getpgid(static_cast<pid_t>(host)) != getpgrp();

    // A language's runtime dies without its own files. The host closed the rest at the start.
    if (past == Past::nothing) {
        for (const int fd : open_descriptors()) close(fd);
    }
    // No program that a driver starts inherits this copy.
    const int answers = fcntl(stream_to_host(), F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    const Descriptor nowhere(open("/dev/null", O_WRONLY | O_CLOEXEC));
    for (const int fd : {STDOUT_FILENO, STDERR_FILENO}) dup2(nowhere.get(), fd);

    // If there can be no worker, this process does the work, and the host waits for its end.
    const pid_t watcher = getpid();
    static_cast<void>(signal(SIGCHLD, SIG_DFL));
    const pid_t worker = is_safe_to_fork(past) ? fork() : -1;
    if (worker > 0) Watch{answers, parent, own_group}.over(worker);
    // The program's handlers would take a driver's crash for their own, and may never end.
    for (int number = 1; past != Past::nothing && number < NSIG; number++)
        static_cast<void>(signal(number, SIG_DFL));
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != (worker == 0 ? watcher : parent)) return {};
    return [answers](std::string_view bytes) { return write_all(answers, bytes); };
}

// No driver can catch this signal, and at this one the watcher ends the rest of the group.
void end_helper() {
    kill(getpid(), SIGKILL);
    std::_Exit(0);
}

}  // namespace libaccel::os
