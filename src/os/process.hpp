#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

// All that a system must offer for running other programs. No call but wait_for_any blocks.
namespace libaccel::os {

std::uint64_t process_id();

// A program whose standard output and error we read as one stream. It has no input.
class Process {
public:
    // Throws ACCEL_ERROR_HELPER if it cannot be started. PATH is never searched.
    Process(const std::vector<std::string> &arguments, const std::vector<std::string> &environment);

    // Some of what it has written since the last call; empty if there is nothing now.
    std::string read();
    // "killed by signal 11", "exception 0xC0000005", "exit status 1", or nothing while it runs.
    [[nodiscard]] std::optional<std::string> ending() const;
    // Ends it and all that it started, unless the system has forgotten it already.
    void kill();
    // After `kill`: lets the system forget it, and whatever it started that the system has handed
    // to us. False if they have not all gone yet.
    bool release();

    // Returns when one of them may have written or ended, or after that long.
    static void wait_for_any(std::span<const Process *const> processes,
                             std::chrono::milliseconds longest);

private:
    struct State;
    std::unique_ptr<State, void (*)(State *)> state_;
};

// A path by which this very program can be started again, with no privilege that it has given up.
std::optional<std::string> own_program();

// What ran in a helper before it became one.
enum class Past {
    nothing,
    initialisers,  // of a program that is its own helper: it may have threads, files and handlers
    driver,        // those have loaded the driver too, which a fork may therefore spoil
};

// Makes this process a helper: it leaves no crash dump, keeps none of the host's files open, and
// discards what drivers print. When the host dies, so does the helper and all that it started. The
// result writes to the original standard output, and is empty if the host has died already. The
// call may return in a new process, so that the host need not wait while a driver is torn down.
std::function<bool(std::string_view bytes)> become_helper_of(std::uint64_t host, Past past);

// Ends a helper and all that it started. Drivers' exit handlers, which can hang, are not run.
[[noreturn]] void end_helper();

}  // namespace libaccel::os
