#include "os/process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <thread>

#include "model/error.hpp"

namespace libaccel::os {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t longest_line = 16U << 20U;
// The pipe does not show that a child has died while a fork of ours or of its own holds it open.
constexpr auto liveness_interval = 20ms;
// A driver that is healthy can take seconds to let go of its GPUs. One that hangs may never.
constexpr auto patience_with_healthy = 5000ms;
constexpr auto patience_with_hung = 500ms;

std::vector<char *> c_strings(const std::vector<std::string> &strings) {
    std::vector<char *> pointers;
    pointers.reserve(strings.size() + 1);
    for (const std::string &string : strings)
        pointers.push_back(const_cast<char *>(string.c_str()));
    pointers.push_back(nullptr);
    return pointers;
}

// A host that closed its standard descriptors would otherwise print into our pipe.
Descriptor above_standard(Descriptor fd) {
    if (fd.get() > report_descriptor) return fd;
    return Descriptor(fcntl(fd.get(), F_DUPFD_CLOEXEC, report_descriptor + 1));
}

int spawn(pid_t &pid, char *const *arguments, char *const *environment, int report_to) {
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_init(&actions);
    posix_spawnattr_init(&attributes);

    int error = posix_spawn_file_actions_adddup2(&actions, report_to, report_descriptor);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO && error == 0; fd++) {
        error = posix_spawn_file_actions_addopen(&actions, fd, "/dev/null", O_RDWR, 0);
    }
#if __GLIBC_PREREQ(2, 34)
    if (error == 0)
        error = posix_spawn_file_actions_addclosefrom_np(&actions, report_descriptor + 1);
#endif
    sigset_t signals;
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    sigfillset(&signals);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    posix_spawnattr_setflags(
        &attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETPGROUP);
    if (error == 0)
        error = posix_spawn(&pid, arguments[0], &actions, &attributes, arguments, environment);

    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

}  // namespace

Child::Child(const std::vector<std::string> &arguments, const std::vector<std::string> &environment,
             std::size_t lines_wanted)
    : lines_wanted_(lines_wanted) {
    const std::vector<char *> argv = c_strings(arguments);
    const std::vector<char *> envp = c_strings(environment);
    std::array<int, 2> ends{-1, -1};
    Descriptor writer;
    if (pipe2(ends.data(), O_CLOEXEC) == 0) {
        pipe_ = above_standard(Descriptor(ends[0]));
        writer = above_standard(Descriptor(ends[1]));
    }
    const bool piped = pipe_ && writer && fcntl(pipe_.get(), F_SETFL, O_NONBLOCK) == 0;
    const int error = piped ? spawn(pid_, argv.data(), envp.data(), writer.get()) : errno;
    if (error != 0) {
        fail(ACCEL_ERROR_HELPER, "cannot start {}: {}", quote(arguments.front()),
             describe_errno(error));
    }
}

Child::Child(Child &&other) noexcept
    : pid_(std::exchange(other.pid_, -1)),
      pipe_(std::move(other.pipe_)),
      lines_wanted_(other.lines_wanted_) {}

void Child::receive() {
    std::array<char, 4096> chunk{};
    while (pipe_ && state_ == State::running) {
        const ssize_t got = read(pipe_.get(), chunk.data(), chunk.size());
        if (got < 0) return;
        if (got == 0) pipe_ = Descriptor();
        for (const char c : std::string_view(chunk.data(), static_cast<std::size_t>(got))) {
            if (c == '\n') {
                lines_.push_back(std::exchange(partial_, {}));
            } else {
                partial_ += c;
            }
        }
        if (partial_.size() > longest_line) state_ = State::ended;
        if (lines_.size() >= lines_wanted_) state_ = State::answered;
    }
}

void Child::look_for_end() {
    siginfo_t info{};
    // It stays a zombie for now, so that its number is not reused before we kill its group. If
    // the host ignores SIGCHLD or reaps every child, it is gone and the call fails.
    const int result = waitid(P_PID, static_cast<id_t>(pid_), &info, WEXITED | WNOHANG | WNOWAIT);
    if (result == 0 && info.si_pid == 0) return;
    if (result == 0) (info.si_code == CLD_EXITED ? exit_status_ : signal_) = info.si_status;
    receive();
    if (state_ == State::running) state_ = State::ended;
}

void Child::kill_group() {
    if (pid_ > 0 && !std::exchange(killed_, true)) kill(-pid_, SIGKILL);
}

void Child::stop() {
    kill_group();
    const auto give_up = Clock::now() + (lines_.size() >= lines_wanted_ ? patience_with_healthy
                                                                        : patience_with_hung);
    auto pause = 20us;
    while (pid_ > 0 && waitpid(pid_, nullptr, WNOHANG) == 0 && Clock::now() < give_up) {
        std::this_thread::sleep_for(pause);
        pause = std::min(pause * 3 / 2, 2000us);
    }
    pid_ = -1;
}

void Child::collect(std::span<Child> children, Clock::time_point deadline) {
    std::vector<pollfd> pipes;
    for (;;) {
        pipes.clear();
        auto interval = liveness_interval;
        for (Child &child : children) {
            child.receive();
            if (child.state_ == State::running) child.look_for_end();
            if (child.state_ != State::running) {
                child.kill_group();
                continue;
            }
            pipes.push_back({child.pipe_.get(), POLLIN, 0});
            if (!child.pipe_) interval = 1ms;
        }
        const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now());
        if (pipes.empty() || left <= 0ms) break;
        poll(pipes.data(), pipes.size(), static_cast<int>(std::min(left, interval).count()));
    }
    for (Child &child : children) child.kill_group();
    for (Child &child : children) child.stop();
}

std::string Child::describe_end() const {
    if (signal_) return text("killed by signal {}", *signal_);
    if (exit_status_) return text("exit status {}", *exit_status_);
    return "it ended without an answer";
}

bool become_helper_of(pid_t parent) {
    const rlimit no_core{0, 0};
    setrlimit(RLIMIT_CORE, &no_core);
    fcntl(report_descriptor, F_SETFD, FD_CLOEXEC);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    return kill(parent, 0) == 0 || errno != ESRCH;
}

}  // namespace libaccel::os
