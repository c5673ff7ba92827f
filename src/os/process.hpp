#pragma once

#include <sys/types.h>

#include <chrono>

#include "os/files.hpp"

namespace libaccel::os {

using Clock = std::chrono::steady_clock;

// A child reports here, since drivers and Python packages print to stdout.
inline constexpr int report_descriptor = 3;

// A program that answers in lines. It runs in a process group of its own, with /dev/null for its
// standard streams, and the whole group is killed with this object.
class Child {
public:
    // Throws ACCEL_ERROR_HELPER if it cannot be started. PATH is never searched.
    Child(const std::vector<std::string> &arguments, const std::vector<std::string> &environment,
          std::size_t lines_wanted);
    Child(Child &&other) noexcept;
    Child &operator=(Child &&) = delete;
    Child(const Child &) = delete;
    Child &operator=(const Child &) = delete;
    ~Child() { stop(); }

    // Reads from all of them until each has answered or ended, or the deadline passes. Then
    // none is left running.
    static void collect(std::span<Child> children, Clock::time_point deadline);

    // The whole lines that it sent.
    [[nodiscard]] const std::vector<std::string> &lines() const { return lines_; }
    [[nodiscard]] bool timed_out() const { return state_ == State::running; }
    // "killed by signal 11", "exit status 1": how it ended before it had answered.
    [[nodiscard]] std::string describe_end() const;

private:
    enum class State { running, answered, ended };

    void receive();
    void look_for_end();
    void kill_group();
    void stop();

    pid_t pid_ = -1;
    Descriptor pipe_;
    std::size_t lines_wanted_;
    std::vector<std::string> lines_;
    std::string partial_;
    State state_ = State::running;
    bool killed_ = false;
    std::optional<int> signal_, exit_status_;
};

// For a helper: leave no core file, share the report with no program that a driver starts, and die
// with the parent. False if that has died already.
bool become_helper_of(pid_t parent);

}  // namespace libaccel::os
