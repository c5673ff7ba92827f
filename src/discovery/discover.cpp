#include "discovery/discover.hpp"

#include <algorithm>

#include "backends/cpu/backend.hpp"
#include "backends/cuda/runtime.hpp"
#include "backends/registry.hpp"
#include "discovery/cache.hpp"
#include "discovery/isolation.hpp"
#include "formats/snapshot_reader.hpp"
#include "model/error.hpp"
#include "os/diagnosis.hpp"
#include "os/environment.hpp"
#include "os/files.hpp"
#include "policy/interpret.hpp"

namespace libaccel {
namespace {

std::optional<std::string> own_setting(const Options &options, const char *name) {
    return options.ignore_environment ? std::nullopt : os::setting(name);
}

System finish(Report report, Origin origin, const Options &options) {
    System system = interpret(std::move(report));
    system.origin = origin;
    system.user_choice = own_setting(options, "ACCEL_DEVICE");
    return system;
}

System from_snapshot(std::string_view json, const std::string &subject, const Options &options) {
    Report report;
    try {
        report = read_snapshot(json);
    } catch (const Error &error) {
        fail(error.status(), "{} cannot be read: {}", subject, error.what());
    }
    std::erase_if(report.backends, [&](const BackendReport &entry) {
        return options.backends && entry.backend != Backend::cpu &&
               !options.backends->has(entry.backend);
    });
    return finish(std::move(report), Origin::snapshot, options);
}

// A snapshot holds no more of the environment than this.
void record_gpu_variables(const Options &options, Report &report) {
    for (const char *name : {"CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER", "NVIDIA_VISIBLE_DEVICES",
                             "NVIDIA_DRIVER_CAPABILITIES"}) {
        if (auto value = os::variable(name)) report.environment[name] = std::move(*value);
    }
    for (const char *name : {"ACCEL_DEVICE", "ACCEL_CUDA_LIBRARY"}) {
        if (auto value = own_setting(options, name)) report.environment[name] = std::move(*value);
    }
}

ProbeSettings probe_settings(const Options &options) {
    ProbeSettings settings;
    settings.free_memory = options.free_memory;
    settings.runtime = options.diagnose;
    settings.root = options.root;
    if (options.diagnose) settings.host_runtime = cuda::loaded_runtime();
    if (const auto file = own_setting(options, "ACCEL_CUDA_LIBRARY")) {
        // The loader would search for a name that has no slash.
        settings.cuda_library = contains(*file, "/") ? *file : "./" + *file;
    }
    return settings;
}

std::vector<BackendReport> probe_here(Drivers drivers, const ProbeSettings &settings) {
    std::vector<BackendReport> reports;
    for (const DriverBackend *driver : drivers) {
        reports.push_back(driver->probe(settings));
        if (driver->add_extras != nullptr) driver->add_extras(settings, reports.back());
    }
    return reports;
}

Origin ask_drivers(Drivers drivers, const Options &options, std::vector<BackendReport> &reports) {
    const ProbeSettings settings = probe_settings(options);
    std::optional<Cache> cache;
    if (options.max_age.count() > 0 && !drivers.empty()) cache.emplace(drivers, settings);
    if (auto cached = cache && !options.free_memory ? cache->read(options.max_age) : std::nullopt) {
        reports = std::move(*cached);
        return Origin::cache;
    }
    reports = options.isolation == Isolation::process ? probe_in_helpers(drivers, settings, options)
                                                      : probe_here(drivers, settings);
    if (cache) cache->write(reports);
    return Origin::live;
}

}  // namespace

System discover(Options options) {
    if (!options.backends) options.backends.emplace().set(Backend::cuda);
    if (const auto path = own_setting(options, "ACCEL_SNAPSHOT")) {
        try {
            return load_snapshot(*path, options);
        } catch (const Error &error) {
            fail(error.status(), "ACCEL_SNAPSHOT: {}", error.what());
        }
    }

    std::vector<const DriverBackend *> drivers;
    std::vector<Backend> not_built;
    for (const Backend backend : all_of_enum<Backend>()) {
        if (backend == Backend::cpu || !options.backends->has(backend)) continue;
        if (const DriverBackend *driver = find_driver_backend(backend)) {
            drivers.push_back(driver);
        } else {
            not_built.push_back(backend);
        }
    }

    Report report;
    const Origin origin = ask_drivers(drivers, options, report.backends);
    for (const Backend backend : not_built) {
        BackendReport &entry = report.backends.emplace_back();
        entry.backend = backend;
        entry.status = ProbeStatus::not_built;
    }
    // The CPU has no driver to be shielded from, and its limits are this thread's, as they are now.
    report.backends.push_back(cpu::probe(options.root));
    record_gpu_variables(options, report);
    if (options.diagnose) report.diagnosis = os::diagnose(options.root);
    return finish(std::move(report), origin, options);
}

System load_snapshot(const std::string &path, const Options &options) {
    return from_snapshot(os::read_user_file(path, max_snapshot_bytes),
                         "the snapshot " + quote(path), options);
}

System parse_snapshot(std::string_view json, const Options &options) {
    return from_snapshot(json, "the snapshot", options);
}

System failed_system(std::string reason) {
    Report report;
    report.backends.push_back(cpu::probe(""));
    report.failure = std::move(reason);
    return interpret(std::move(report));
}

}  // namespace libaccel
