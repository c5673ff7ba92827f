// A program that is its own helper, and prints the snapshot of an isolated discovery. Its
// initialiser first does what INITIALISER names, in the helper too.
#include <accel/accel.hpp>
#include <array>
#include <csignal>
#include <thread>

#include "sim/machine.hpp"

#ifndef _WIN32
#include <dlfcn.h>
#include <link.h>
#endif

namespace {

bool in_helper() { return sim::setting("ACCEL_IS_HELPER").has_value(); }

// Buffered and not, with no last newline, more than a pipe holds, and on for ever from a thread.
void print_everything() {
    const auto print = [](std::FILE *stream, const std::string &text) {
        static_cast<void>(std::fputs(text.c_str(), stream));
    };
    print(stdout, "{\"format\": 1}\n" + std::string(1U << 20U, 'x'));
    print(stderr, "starting");
    std::thread([=] {
        for (;; sim::take_time(1)) print(stderr, "tick");
    }).detach();
}

#ifndef _WIN32
// As a language's runtime does, which dies if its own descriptor goes.
void poll_a_pipe() {
    std::array<int, 2> ends{};
    if (pipe(ends.data()) != 0) std::abort();
    std::thread([ends] {
        for (char byte = 0; write(ends[1], &byte, 1) == 1 && read(ends[0], &byte, 1) == 1;)
            sim::take_time(1);
        std::_Exit(9);
    }).detach();
}

// As a profiler does. A fork in that time would leave the lock held for ever.
void hold_the_loaders_lock() {
    std::thread([] {
        dl_iterate_phdr([](dl_phdr_info *, std::size_t, void *) { return sim::take_time(300), 1; },
                        nullptr);
    }).detach();
    sim::take_time(50);
}

void take_over_signals() {
    static_cast<void>(std::signal(SIGCHLD, SIG_IGN));
    static_cast<void>(std::signal(SIGABRT, [](int) { std::_Exit(0); }));
}

void start_cuda() {
    void *init = dlsym(dlopen("libcuda.so.1", RTLD_LAZY), "cuInit");
    if (init == nullptr || reinterpret_cast<int (*)(unsigned)>(init)(0) != 0) std::abort();
}
#endif

__attribute__((constructor)) void initialise() {
    sim::log_call("initialiser");
    const std::string what = in_helper() ? sim::variable("INITIALISER") : "";
    if (what == "print") print_everything();
    if (what == "redirect" &&
        std::freopen(sim::variable("SIM_LOG").c_str(), "a", stdout) == nullptr)
        std::abort();
    if (what == "refuse") {
        sim::print("", "unknown option\n");
        std::_Exit(64);
    }
#ifndef _WIN32
    if (what == "poll") poll_a_pipe();
    if (what == "lock") hold_the_loaders_lock();
    if (what == "signals") take_over_signals();
    if (what == "cuda") start_cuda();
#endif
}

}  // namespace

int main(int argc, char **argv) try {
    accel::helper_main(argc, argv);
    sim::log_call("main");
    if (sim::setting("REMOVE_ITSELF") && std::remove(argv[0]) != 0) return 3;
    accel::Options options;
    options.isolation = accel::Isolation::process;
    options.helper_path = sim::setting("HELPER_PATH");
    std::puts(accel::System::discover(options).json().c_str());
} catch (const std::exception &error) {
    static_cast<void>(std::fputs(error.what(), stderr));
    return 1;
}
