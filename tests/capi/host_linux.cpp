// The host's needs on Linux, and the scenarios that only Linux has.
#include <fcntl.h>
#include <link.h>
#include <malloc.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <clocale>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <fstream>

#include "capi/host.hpp"

#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
#include "support/heap.hpp"
#define COUNTS_ALLOCATIONS
#endif

namespace {

std::atomic<int> signals_sent = 0;

void in_child(const std::function<void()> &work) {
    const pid_t child = fork();
    if (child == 0) {
        alarm(60);
        work();
        _exit(0);
    }
    int status = 1;
    waitpid(child, &status, 0);
    REQUIRE(status == 0);
}

void fork_during_first_use() {
    load();
    const auto default_system = ACCEL(accel_default_system);
    const std::jthread first(default_system);
    for (std::string log; log.find("cuInit") == std::string::npos; usleep(1000)) {
        std::getline(std::ifstream(std::getenv("SIM_LOG")), log, '\0');
    }
    in_child([&] { REQUIRE(gpus(default_system()) == 2); });
}

void cancelled_thread() {
    load();
    std::size_t found = 0;
    std::thread([&] {
        pthread_cancel(pthread_self());
        found = discover(ACCEL_ISOLATION_NONE).first + gpus(ACCEL(accel_default_system)());
        pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, nullptr);
    }).join();
    REQUIRE(found == 4);
}

void fork_after_init() {
    load();
    const accel_system *system = ACCEL(accel_default_system)();
    in_child([&] {
        REQUIRE(gpus(system) == 2);
        REQUIRE(discover(ACCEL_ISOLATION_NONE).second == "cuda-init-failed");
        REQUIRE(discover(ACCEL_ISOLATION_PROCESS).first == 2);
    });
}

void fork_after_isolation() {
    load();
    REQUIRE(discover(ACCEL_ISOLATION_PROCESS).first == 2);
    in_child([] { REQUIRE(discover(ACCEL_ISOLATION_NONE).first == 2); });
}

// A thread is inside the loader's walk, as any other library's may be, when the host forks.
void fork_with_the_loader_locked() {
    load();
    std::latch inside(1);
    std::latch forked(1);
    std::function<void()> hold = [&] {
        inside.count_down();
        forked.wait();
    };
    const std::jthread walker([&] {
        dl_iterate_phdr(
            [](dl_phdr_info *, std::size_t, void *work) {
                (*static_cast<std::function<void()> *>(work))();
                return 1;
            },
            &hold);
    });
    inside.wait();
    in_child([] {
        for (int i = 0; i < 2; i++) REQUIRE(discover(ACCEL_ISOLATION_PROCESS, 60, true).first == 2);
    });
    forked.count_down();
}

void fork_while_others_discover() {
    load();
    const auto discovers = [] { REQUIRE(discover(ACCEL_ISOLATION_PROCESS, 60, true).first == 2); };
    const auto keep_on = [&](const std::stop_token &stop) {
        while (!stop.stop_requested()) discovers();
    };
    const std::jthread others[] = {std::jthread(keep_on), std::jthread(keep_on)};
    for (int i = 0; i < 100; i++) in_child(discovers);
}

// The loader read the variable when this process started.
void late_library_path() {
    load();
    setenv("LD_LIBRARY_PATH", "/no/such/folder", 1);
    REQUIRE(discover(ACCEL_ISOLATION_PROCESS).first == 2);
}

void short_of(decltype(RLIMIT_AS) resource) {
    load();
    // Leaves the heap and the stack with room to spare, so that only mapping a file fails.
    mallopt(M_TRIM_THRESHOLD, 64 << 20);
    mallopt(M_MMAP_THRESHOLD, 16 << 20);
    void *volatile room = std::malloc(8U << 20U);
    std::free(room);
    rlimit usual{};
    getrlimit(resource, &usual);
    const rlimit none{0, usual.rlim_max};
    setrlimit(resource, &none);
    const std::string code = discover(ACCEL_ISOLATION_NONE, 60).second;
    setrlimit(resource, &usual);
    REQUIRE(code == "cuda-driver-unloadable");
    REQUIRE(discover(ACCEL_ISOLATION_NONE, 60).first == 2);
}

void reaps_every_child() {
    load();
    static_cast<void>(std::signal(SIGCHLD, SIG_IGN));
    REQUIRE(discover(ACCEL_ISOLATION_PROCESS).second == "probe-crashed");
    REQUIRE(signals_sent == 0);
}

void awkward_host(const char *expected_code) {
    load();
    static_cast<void>(std::signal(SIGCHLD, SIG_IGN));
    for (int fd = 0; fd <= 2; fd++) close(fd);
    isolate_from_many_threads(expected_code);
    REQUIRE(has_no_child() && fcntl(0, F_GETFD) == -1 && fcntl(2, F_GETFD) == -1);
}

#ifdef COUNTS_ALLOCATIONS
// Fails each allocation of the call in turn: that one alone, and then all from it on.
void starve(const std::function<accel_status(accel_error **)> &call,
            accel_status usual = ACCEL_OK) {
    for (const bool keep_failing : {false, true}) {
        for (long first = 0;; first++) {
            accel_error *error = nullptr;
            const long held = test::heap.bytes;
            test::heap = {.bytes = held, .failing_from = first, .keep_failing = keep_failing};
            const accel_status status = call(&error);
            test::heap.failing_from = -1;
            const bool starved = test::heap.allocations > first;
            REQUIRE(status == (starved ? ACCEL_ERROR_OUT_OF_MEMORY : usual));
            REQUIRE(status == ACCEL_OK || *ACCEL(accel_error_message)(error) != '\0');
            ACCEL(accel_error_free)(error);
            REQUIRE(test::heap.bytes == held);
            if (!starved) break;
        }
    }
}

// The status of a call that makes an object, which is then freed.
template <class T, class Make, class... Args>
auto making(void (*destroy)(T *), Make make, Args... arguments) {
    return [=](accel_error **error) {
        T *made = nullptr;
        const accel_status status = make(arguments..., &made, error);
        destroy(made);
        return status;
    };
}

void out_of_memory() {
    load();
    const accel_system *system = ACCEL(accel_default_system)();
    auto options = sized<accel_options>();
    options.diagnose = options.query_free_memory = 1;
    auto needs = sized<accel_requirements>();
    needs.architectures = "7.5;9.0+PTX";
    needs.among = "cuda:1,cuda:0,cuda:5";
    accel_build builds[] = {sized<accel_build>(), sized<accel_build>()};
    builds[0].name = "file";
    builds[0].binary = std::getenv("BINARY");
    builds[1].name = "cpu";
    const accel_device *device = nullptr;
    auto runtime = sized<accel_cuda_runtime>();
    auto triton = sized<accel_triton>();

    starve(making(ACCEL(accel_system_free), ACCEL(accel_discover), &options));
    starve(making(ACCEL(accel_selection_free), ACCEL(accel_selection_create), system, &needs));
    starve(making(ACCEL(accel_check_free), ACCEL(accel_check_system), system, builds, 0U));
    starve(making(ACCEL(accel_pick_free), ACCEL(accel_pick_create), system, builds, 2U, nullptr));
    accel_build kinds[] = {sized<accel_build>(), sized<accel_build>()};
    kinds[0].name = kinds[0].kind = "vulkan:1.2";
    kinds[1].name = kinds[1].kind = "cpu:x86-64-v2";
    // The default system would discover another, and that keeps its failure as a finding.
    accel_system *own = nullptr;
    REQUIRE(ACCEL(accel_discover)(nullptr, &own, nullptr) == ACCEL_OK);
    starve(making(ACCEL(accel_pick_free), ACCEL(accel_pick_create), own, kinds, 2U, nullptr));
    ACCEL(accel_system_free)(own);
    starve([&](auto error) { return ACCEL(accel_select)(system, &needs, &device, error); });
    starve([&](auto error) { return ACCEL(accel_current_cuda_device)(system, &device, error); });
    starve([&](auto error) { return ACCEL(accel_find_device)(system, "vulkna:0", &device, error); },
           ACCEL_ERROR_INVALID_ARGUMENT);
    starve([&](auto error) { return ACCEL(accel_query_cuda_runtime)(&runtime, error); });
    starve([&](auto error) {
        return ACCEL(accel_query_triton)(system, "/no/such/python", 0, &triton, error);
    });
}

void out_of_memory_in_products() {
    load();
    const char *const exclude[] = {"absent", nullptr};
    auto build = sized<accel_build>();
    build.binary = std::getenv("PRODUCT");
    build.exclude = exclude;
    build.follow = 1;
    starve(
        making(ACCEL(accel_check_free), ACCEL(accel_check_architectures), "8.6", 0U, &build, 0U));
}

void out_of_memory_in_json() {
    load();
    const accel_system *system = ACCEL(accel_default_system)();
    auto build = sized<accel_build>();
    build.name = "list";
    build.architectures = "7.5;9.0+PTX";
    accel_selection *selection = nullptr;
    accel_check *check = nullptr;
    accel_pick *pick = nullptr;
    char *saved = nullptr;
    REQUIRE(ACCEL(accel_selection_create)(system, nullptr, &selection, nullptr) == ACCEL_OK);
    REQUIRE(ACCEL(accel_check_system)(system, &build, 0, &check, nullptr) == ACCEL_OK);
    REQUIRE(ACCEL(accel_pick_create)(system, &build, 1, nullptr, &pick, nullptr) == ACCEL_OK);
    REQUIRE(ACCEL(accel_system_to_json)(system, &saved, nullptr) == ACCEL_OK);

    const auto free_string = ACCEL(accel_string_free);
    starve(making(free_string, ACCEL(accel_system_to_json), system));
    starve(making(free_string, ACCEL(accel_device_to_json), ACCEL(accel_device_at)(system, 0)));
    starve(making(free_string, ACCEL(accel_selection_to_json), selection));
    starve(making(free_string, ACCEL(accel_check_to_json), check));
    starve(making(free_string, ACCEL(accel_pick_to_json), pick));

    const auto free_system = ACCEL(accel_system_free);
    const auto parsing = [&](const char *json) {
        return making(free_system, ACCEL(accel_parse_snapshot), json, std::strlen(json), nullptr);
    };
    starve(parsing(saved));
    starve(parsing(R"({"format": 1, "devices": [{"id": "metal:0"}, {"id": "cuda:0",
                      "features": ["tensor-cors"], "compute_mode": "rationed"}]})"));
    for (const char *malformed :
         {"", "```json\n{}\n```", R"({"format": 1, "x": [{"a": [1, 2)", R"({"format": 1e999})",
          R"({"format": 1, "devices": [{"id": "cuda:0", "compute_capability": "new"}]})"}) {
        starve(parsing(malformed), ACCEL_ERROR_MALFORMED);
    }
    const auto loading = [&](const char *path) {
        return making(free_system, ACCEL(accel_load_snapshot), path, nullptr);
    };
    starve(loading(std::getenv("SNAPSHOT")));
    starve(loading(std::getenv("SIM_MACHINE")), ACCEL_ERROR_MALFORMED);
    starve(loading("/no/such.json"), ACCEL_ERROR_IO);
}

void out_of_memory_in_helpers_and_cache() {
    load();
    auto options = sized<accel_options>();
    const auto discovery = making(ACCEL(accel_system_free), ACCEL(accel_discover), &options);
    const std::string before = process_state();
    options.isolation = ACCEL_ISOLATION_PROCESS;
    // Asking for free memory makes it write the entry every time, and never read it.
    options.max_age_seconds = 3600;
    options.query_free_memory = 1;
    starve(discovery);
    options.query_free_memory = 0;
    options.helper_path = "/bin/false";
    starve(discovery);
    options.max_age_seconds = 0;
    starve(discovery, ACCEL_ERROR_HELPER);
    REQUIRE(has_no_child() && process_state() == before);
}

void out_of_memory_in_every_backend() {
    load();
    auto options = sized<accel_options>();
    options.backends = ACCEL_ALL_BACKENDS;
    accel_system *system = nullptr;
    REQUIRE(ACCEL(accel_discover)(&options, &system, nullptr) == ACCEL_OK && gpus(system) == 4);
    starve(making(ACCEL(accel_system_free), ACCEL(accel_discover), &options));
}

// A snapshot of nearly 16 MiB, or with `most` items, in which # stands for the item's number.
std::string filled(const std::string &start, const std::string &item, const std::string &end,
                   std::size_t most = SIZE_MAX) {
    std::string json = R"({"format":1,)" + start;
    const std::size_t mark = item.find('#');
    for (std::size_t i = 0; i < most && json.size() + item.size() < (16U << 20U) - 99; i++) {
        json += mark == std::string::npos ? item
                                          : std::string(item).replace(mark, 1, std::to_string(i));
    }
    return json + end;
}

void large_snapshots() {
    load();
    const auto opens = [](const std::string &json) {
        test::heap = {};
        accel_system *system = nullptr;
        const accel_status status =
            ACCEL(accel_parse_snapshot)(json.data(), json.size(), nullptr, &system, nullptr);
        ACCEL(accel_system_free)(system);
        // The bound that docs/snapshots.md gives.
        require(test::heap.peak_bytes < 300'000'000, json.substr(0, 60).c_str());
        require(status == ACCEL_OK || status == ACCEL_ERROR_MALFORMED, json.substr(0, 60).c_str());
        return status == ACCEL_OK;
    };
    REQUIRE(opens(filled(R"("x":[)", "0,", "0]}")));
    REQUIRE(!opens(filled(R"("x":[)", "{},", "?")));
    REQUIRE(!opens(filled(R"("x":)", "\n", "?")));
    const std::string problems = R"("backends":[{"name":"cuda","problems":[)";
    REQUIRE(opens(filled(problems, R"("",)", R"(""]}]})", 16'383)));
    REQUIRE(!opens(filled(problems, R"("",)", R"(""]}]})", 16'384)));
    REQUIRE(!opens(filled(problems, R"("",)", R"(""]}]})")));
    REQUIRE(!opens(filled(R"("diagnosis":{"pci_gpus":[)", "{},", "{}]}}")));
    REQUIRE(!opens(filled(R"("environment":{)", R"("#":"",)", R"("":""}})")));
    REQUIRE(!opens(filled(R"("environment":{"ACCEL_DEVICE":")", "0:", R"("}})")));
    REQUIRE(!opens(filled(R"("d\u0065vices":[)", R"({"backend":"cuda"},)", "{}]}")));
}
#endif

}  // namespace

Library open_library(const std::string &name) { return dlopen(name.c_str(), RTLD_NOW); }
void *find_symbol(Library from, const char *name) { return dlsym(from, name); }

void unload() {
    dlclose(library);
    REQUIRE(dlerror() == nullptr);
}

bool has_no_child() { return waitpid(-1, nullptr, WNOHANG) == -1; }
bool driver_is_loaded() { return dlopen(driver_file, RTLD_LAZY | RTLD_NOLOAD) != nullptr; }
void set_variable(const char *name, const char *value) { setenv(name, value, 1); }

std::size_t heap_in_use() {
    const struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
}

std::string process_state() {
    std::string state = std::setlocale(LC_ALL, nullptr);
    for (const char *folder : {"/proc/self/fd", "/proc/self/task"}) {
        for (const auto &entry : std::filesystem::directory_iterator(folder)) state += entry.path();
    }
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, nullptr, &blocked);
    for (int signal = 1; signal < SIGRTMIN; signal++) {
        struct sigaction action {};
        sigaction(signal, nullptr, &action);
        state += std::to_string(reinterpret_cast<std::uintptr_t>(action.sa_handler)) +
                 std::to_string(sigismember(&blocked, signal));
    }
    for (char **entry = environ; *entry != nullptr; entry++) state += *entry;
    return state + std::filesystem::current_path().string();
}

// Counts the signals that the library sends.
extern "C" int kill(pid_t pid, int sig) noexcept {
    signals_sent++;
    return static_cast<int>(syscall(SYS_kill, pid, sig));
}

Scenarios system_scenarios() {
    return {
        {"cancelled", cancelled_thread},
        {"fork-during-first-use", fork_during_first_use},
        {"fork-after-init", fork_after_init},
        {"fork-after-isolation", fork_after_isolation},
        {"fork-with-loader-locked", fork_with_the_loader_locked},
        {"fork-while-others-discover", fork_while_others_discover},
        {"late-library-path", late_library_path},
        {"no-address-space", [] { short_of(RLIMIT_AS); }},
        {"no-descriptors", [] { short_of(RLIMIT_NOFILE); }},
        {"reaper", reaps_every_child},
        {"awkward", [] { awkward_host(""); }},
        {"awkward-crash", [] { awkward_host("probe-crashed"); }},
#ifdef COUNTS_ALLOCATIONS
        {"out-of-memory", out_of_memory},
        {"out-of-memory-products", out_of_memory_in_products},
        {"out-of-memory-json", out_of_memory_in_json},
        {"out-of-memory-helpers", out_of_memory_in_helpers_and_cache},
        {"out-of-memory-backends", out_of_memory_in_every_backend},
        {"large-snapshots", large_snapshots},
#endif
    };
}
