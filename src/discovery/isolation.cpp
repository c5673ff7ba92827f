#include "discovery/isolation.hpp"

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <cstdlib>

#include "config.hpp"
#include "formats/json_writer.hpp"
#include "formats/snapshot_reader.hpp"
#include "model/error.hpp"
#include "os/environment.hpp"
#include "os/files.hpp"

namespace libaccel {
namespace {

// Raise it when the request or the answers change their meaning.
constexpr std::string_view protocol = "--accel-protocol=2";
constexpr std::string_view any_protocol = protocol.substr(0, protocol.find('=') + 1);
constexpr std::size_t answer_count = 3;

// A program is a helper only with this in its environment too. Its arguments may come from anyone,
// and a helper loads the libraries that its caller names. A setuid program sees no variable, and so
// is never one.
constexpr const char *helper_variable = "ACCEL_IS_HELPER";

constinit std::atomic<bool> program_is_helper{false};

std::string find_helper(const Options &options) {
    if (options.helper_path) return *options.helper_path;
    if (auto self = program_is_helper ? os::own_program() : std::nullopt) return *self;
    std::vector<std::string> places;
    if (const auto folder = os::own_folder()) {
        // Beside us, as in a build tree or a bundle; then where it is installed.
        places = {*folder + '/' + os::program_file("accel-probe")};
        // On Windows the two are one.
        if (!std::string_view(ACCEL_HELPER_FROM_LIBDIR).starts_with("./"))
            places.push_back(*folder + "/" ACCEL_HELPER_FROM_LIBDIR);
#if ACCEL_STATIC_BUILD
        places.push_back(*folder + "/" ACCEL_HELPER_FROM_BINDIR);
#endif
    }
#if ACCEL_STATIC_BUILD
    // On Windows any user may make a folder at the top of a drive.
    if (this_os != Os::windows) places.emplace_back(ACCEL_HELPER_PATH);
#endif
    for (const std::string &place : places) {
        if (os::is_executable(place)) return place;
    }
    fail(ACCEL_ERROR_HELPER,
         "isolated discovery needs the accel-probe helper, which is not at {}; put it there, or "
         "set helper_path{}",
         join(places, " or "),
         program_is_helper ? ". A program that is setuid, or that was started through the loader, "
                             "cannot be its own helper"
                           : ", or call accel_helper_main first in main");
}

std::vector<std::string> arguments_for(const std::string &helper, Backend backend,
                                       const ProbeSettings &settings) {
    std::vector<std::string> arguments{helper, name_of(backend), std::string(protocol),
                                       text("--parent={}", os::process_id())};
    if (settings.free_memory) arguments.emplace_back("--free-memory");
    if (settings.diagnose) arguments.emplace_back("--diagnose");
    if (settings.topology) arguments.emplace_back("--topology");
    if (settings.quick) arguments.emplace_back("--quick");
    if (settings.library) arguments.push_back("--library=" + *settings.library);
    if (settings.host_runtime) arguments.push_back("--host-runtime=" + *settings.host_runtime);
    if (settings.host_driver) arguments.push_back("--host-driver=" + *settings.host_driver);
    return arguments;
}

std::optional<BackendReport> read_line(const std::string &line, Backend backend) {
    if (line.empty()) return std::nullopt;
    try {
        Report report = read_snapshot(line);
        if (report.backends.size() == 1 && report.backends[0].backend == backend)
            return std::move(report.backends[0]);
    } catch (const Error &) {
        // A driver wrote to the helper's descriptor, or trampled its memory.
    }
    return std::nullopt;
}

// Until the helper has given its version it has touched no driver, so none is to blame.
void require_start(const os::Child &helper, const std::string &path) {
    if (helper.answers().empty() ? helper.pending() : helper.answers().front() == protocol) return;
    const std::string why = !helper.answers().empty() ? "it speaks another protocol"
                            : helper.remark().empty()
                                ? *helper.ending()
                                : text("{}, saying: {}", *helper.ending(), helper.remark());
    if (program_is_helper && path == os::own_program()) {
        fail(ACCEL_ERROR_HELPER,
             "this program, {}, did not start as its own helper ({}). For that it must load, reach "
             "accel_helper_main whatever its arguments are, and keep its standard output or error",
             quote_path(path), why);
    }
    fail(ACCEL_ERROR_HELPER,
         "the helper {} did not start ({}); it must be the accel-probe of "
         "libaccel " ACCEL_PROJECT_VERSION ", with the libraries that it needs",
         quote(path), why);
}

BackendReport answer_of(const os::Child &helper, Backend backend, const Options &options) {
    const auto lines = std::span(helper.answers()).subspan(helper.answers().empty() ? 0 : 1);
    const std::string ending =
        helper.pending()
            ? text("no answer in {:g} s", std::chrono::duration<double>(options.timeout).count())
            : helper.ending().value_or("");
    auto report = lines.size() > 1 ? read_line(lines[1], backend) : std::nullopt;
    if (!report && !lines.empty()) report = read_line(lines[0], backend);
    if (report) {
        if (lines.size() == 1)
            report->problems.push_back(text(
                "asking the driver's other libraries for free memory, links or the diagnosis ({})",
                ending));
        return std::move(*report);
    }
    BackendReport failure;
    failure.backend = backend;
    failure.status = helper.pending() ? ProbeStatus::timeout : ProbeStatus::crashed;
    failure.detail = lines.empty() ? ending : "its report is garbled";
    return failure;
}

// It is letting go of a GPU that makes a process slow to end.
bool may_hold_a_gpu(const BackendReport &report, const ProbeSettings &settings) {
    // A quick probe that lists nothing may still have looked at one.
    if (settings.quick && report.library) return true;
    return std::any_of(report.devices.begin(), report.devices.end(),
                       [](const DeviceReport &device) { return device.type != DeviceType::cpu; });
}

// Any API's driver counts, since one vendor's drivers are built on each other.
os::Past past_of_program(const ProbeSettings &settings) {
    if (settings.library && os::loaded_library(*settings.library)) return os::Past::driver;
    const std::vector<std::string> files = os::loaded_files();
    for (const BackendRow &row : backend_rows()) {
        if (row.footprint == nullptr) continue;
        const std::string_view driver = row.footprint({}).driver_files;
        for (const std::string &file : files) {
            if (is_file_among(driver, file)) return os::Past::driver;
        }
    }
    return os::Past::initialisers;
}

}  // namespace

std::vector<BackendReport> probe_in_helpers(std::span<const Probe> probes, const Options &options,
                                            os::Clock::time_point deadline) {
    if (probes.empty()) return {};
    const std::string helper = find_helper(options);
    std::vector<std::string> environment = os::environment_with_search_path();
    environment.push_back(text("{}=1", helper_variable));
    std::vector<os::Child> children;
    children.reserve(probes.size());
    for (const auto &[row, settings] : probes) {
        children.emplace_back(arguments_for(helper, row->backend, settings), environment,
                              answer_count);
    }
    os::Child::collect(children, deadline);

    std::vector<BackendReport> reports;
    for (std::size_t i = 0; i < probes.size(); i++) {
        require_start(children[i], helper);
        reports.push_back(answer_of(children[i], probes[i].row->backend, options));
        if (!may_hold_a_gpu(reports.back(), probes[i].settings)) children[i].let_end();
    }
    return reports;
}

void serve_probe(std::span<const std::string> arguments, bool own_program) {
    const auto backend = arguments.empty() ? std::nullopt : find_name<Backend>(arguments.front());
    if (!backend || std::find(arguments.begin(), arguments.end(), protocol) == arguments.end())
        return;
    ProbeSettings settings;
    settings.in_helper = true;
    std::optional<std::uint64_t> parent;
    for (std::string_view argument : arguments.subspan(1)) {
        settings.free_memory |= argument == "--free-memory";
        settings.diagnose |= argument == "--diagnose";
        settings.topology |= argument == "--topology";
        settings.quick |= argument == "--quick";
        if (take_prefix(argument, "--parent=")) {
            parent = parse_number(argument);
        } else if (take_prefix(argument, "--library=")) {
            settings.library = argument;
        } else if (take_prefix(argument, "--host-runtime=")) {
            settings.host_runtime = argument;
        } else if (take_prefix(argument, "--host-driver=")) {
            settings.host_driver = argument;
        }
    }
    const BackendRow &row = row_of(*backend);
    if (row.probe == nullptr || !parent) return;
    const auto send =
        os::become_helper_of(*parent, own_program ? past_of_program(settings) : os::Past::nothing);
    if (!send || !send(os::frame_answer(protocol))) return;

    // The loader then gives this copy to whoever asks for the driver by its name.
    if (settings.host_driver) os::load_library(*settings.host_driver);
    const bool quick = settings.quick && row.probe_quickly != nullptr;
    BackendReport report = quick ? row.probe_quickly(settings) : row.probe(settings);
    const auto answer = [&] { return os::frame_answer(write_reports({&report, 1})); };
    if (quick || row.ask_other_libraries == nullptr ||
        !(settings.free_memory || settings.diagnose || settings.topology)) {
        send(answer() + os::frame_answer(""));
    } else if (send(answer())) {
        row.ask_other_libraries(settings, report);
        send(answer());
    }
    os::end_helper();
}

void offer_program_as_helper(std::span<const std::string> arguments) {
    if (arguments.size() < 2 || !arguments[1].starts_with(any_protocol)) {
        program_is_helper = true;
        return;
    }
    // From here on it must not return, or the program's own work would be done twice.
    try {
        if (os::variable(helper_variable)) serve_probe(arguments, true);
        static_cast<void>(std::fputs(
            "\nThese arguments are only for libaccel " ACCEL_PROJECT_VERSION " to give.\n",
            stderr));
    } catch (...) {
        // The host sees the ending.
    }
    std::_Exit(2);
}

}  // namespace libaccel
