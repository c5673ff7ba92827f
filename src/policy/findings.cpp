#include "policy/findings.hpp"

#include <algorithm>

#include "backends/registry.hpp"
#include "model/error.hpp"
#include "policy/device_name.hpp"
#include "policy/unreached.hpp"
#include "vendors/vendor.hpp"

namespace libaccel {
namespace {

using enum FindingCode;
using Findings = std::vector<Finding>;

// For an API that a machine need not have.
Finding optional_backend_failure(const Report &report, const BackendReport &backend) {
    const char *api = name_of(backend.backend);
    if (backend.status == ProbeStatus::not_built) {
        return {backend_missing, Severity::info, text("This libaccel was built without {}.", api),
                text("To see {0} devices, build it with -D{0}=enabled.", api)};
    }
    // The loader's own message shows that it is the loader that is missing, not its drivers.
    const bool loader_ran = backend.library || !backend.detail;
    if (const auto setting = driver_list_setting(report, backend.backend);
        setting && loader_ran && backend.status == ProbeStatus::missing) {
        return {
            backend_missing, Severity::info,
            text("The {} loader found no driver, and {} decides where it looks.", api, *setting),
            "Unset that variable, or point it to a driver that exists."};
    }
    if (backend.status == ProbeStatus::missing) {
        return {backend_missing, Severity::info, text("No {} driver is installed.", api),
                text("Only if you want {}: install {}your GPU vendor's driver.", api,
                     report.os == Os::windows
                         ? ""
                         : text("{} and ", row_of(backend.backend).loader_package))};
    }
    return {
        backend_failed, Severity::warning,
        text("The {} driver failed: {}{}.", api, backend.detail.value_or("no reason given"),
             backend.init_result ? text(" (error {})", *backend.init_result) : ""),
        text("Reinstall the {} loader and drivers, and remove those of GPUs that are gone.", api)};
}

// Programs that never asked for a vendor's API do not miss it while the usual one has a GPU.
Severity severity_of_failure(const System &system, Backend backend) {
    if (vendor_of_api(backend) == nullptr || row_of(backend).by_default) return Severity::error;
    for (const Vendor *vendor : vendors()) {
        if (system.available.has(vendor->api)) return Severity::warning;
    }
    return Severity::error;
}

std::string remedy_for_crash(const BackendRow &row, const Place &place) {
    const std::string first_step = row.crash_advice.empty() ? "" : text("{}. ", row.crash_advice);
    return first_step +
           on_condition(place.windows()
                            ? "If it crashes again"
                            : "Look for a stray copy of the driver on the library path. "
                              "If there is none",
                        place.as_root("reinstall the driver"));
}

// Whether an API that should reach every GPU has fewer than the machine is known to have.
bool misses_a_gpu(const System &system, Backend backend) {
    const auto is_card = [](const Device *device) {
        return device->type == DeviceType::gpu && device->same_in_api == nullptr;
    };
    const auto &cards = system.by_type[DeviceType::gpu];
    const auto &handles = system.by_backend[backend];
    // A card in TCC mode has no graphics API.
    const auto known = std::count_if(cards.begin(), cards.end(), [](const Device *card) {
        return card->driver_model != DriverModel::tcc;
    });
    return std::count_if(handles.begin(), handles.end(), is_card) <
           std::max<std::ptrdiff_t>(known, 1);
}

void add_layer_findings(const System &system, const BackendReport &backend, Findings &out) {
    for (const FaultyLayer &layer : row_of(backend.backend).faulty_layers) {
        if (std::count(backend.layers.begin(), backend.layers.end(), layer.name) == 0 ||
            recorded_variable(system.report, layer.off_switch) != nullptr ||
            !misses_a_gpu(system, backend.backend))
            continue;
        out.push_back(
            {backend_failed, Severity::warning,
             text("{} does not list every GPU, and the layer {} is installed. The likely "
                  "cause is that this layer breaks the list, as old releases of it do.",
                  row_of(backend.backend).title, layer.name),
             text("Set {}=1, or update the driver that brought the layer.", layer.off_switch),
             nullptr, "faulty-layer"});
    }
}

void add_backend_findings(const System &system, const BackendReport &backend, const Place &place,
                          Findings &out) {
    const char *api = name_of(backend.backend);
    const std::string detail = backend.detail ? text(" ({})", *backend.detail) : "";
    if (backend.status == ProbeStatus::timeout) {
        out.push_back(
            {probe_timeout, severity_of_failure(system, backend.backend),
             text("The {} driver did not answer in time{}.", api, detail),
             on_condition(
                 "A healthy driver can take 7 s, so allow at least that. If it still hangs",
                 place.as_root(
                     text("look in {} for the GPU's errors, and reboot", place.system_log())))});
    } else if (backend.status == ProbeStatus::crashed) {
        out.push_back({probe_crashed, severity_of_failure(system, backend.backend),
                       text("The {} driver ended the process that asked it{}.", api, detail),
                       remedy_for_crash(row_of(backend.backend), place)});
    } else if (const Vendor *vendor = vendor_of_api(backend.backend)) {
        vendor->add_backend_findings(system, backend, out);
    } else if (backend.status != ProbeStatus::ok) {
        out.push_back(optional_backend_failure(system.report, backend));
    }
    add_layer_findings(system, backend, out);
    for (const std::string &problem : backend.problems) {
        out.push_back({probe_incomplete, Severity::warning,
                       text("Part of the {} probe failed: {}.", api, problem),
                       "The devices listed are good. Reinstall or remove the part named."});
    }
}

void add_host_findings(const Device &cpu, const Place &place, Findings &out) {
    const auto below = [](auto have, auto machine) { return have && machine && *have < *machine; };
    const Properties &p = cpu.properties;
    std::vector<std::string> limits;
    if (below(p[Property::compute_units], p[Property::machine_compute_units])) {
        limits.push_back(text("{} of the machine's {} threads", *p[Property::compute_units],
                              *p[Property::machine_compute_units]));
    }
    if (below(cpu.total_memory, p[Property::machine_memory])) {
        limits.push_back(text("{} of the machine's {} of memory", gibibytes(*cpu.total_memory),
                              gibibytes(*p[Property::machine_memory])));
    }
    if (limits.empty()) return;
    out.push_back({cpu_limited, Severity::info,
                   text("This process may use {}.", join(limits, " and ")),
                   text("Size thread pools and buffers by these limits, or raise the {}'s.",
                        place.windows() ? "job" : "container"),
                   &cpu});
}

void add_device_findings(const System &system, const Device &device, const Place &place,
                         Findings &out) {
    if (device.error) {
        out.push_back({device_query_failed, severity_of_failure(system, device.backend),
                       text("{} cannot be used: {}.", device.id, *device.error),
                       place.as_root(text("look in {} for its errors, and reset it or reboot",
                                          place.system_log())),
                       &device});
    }
    if (const Vendor *vendor = vendor_of_api(device.backend))
        vendor->add_device_findings(device, place, out);
    if (device.is_host()) add_host_findings(device, place, out);
}

void add_user_choice_finding(const System &system, Findings &out) {
    const auto choice = system.report.environment.find("ACCEL_DEVICE");
    if (choice == system.report.environment.end() || is_automatic(choice->second)) return;
    std::string problem;
    try {
        if (resolve_device(system, choice->second) != nullptr) return;
        problem = describe_absence(system, choice->second);
    } catch (const Error &error) {
        problem = error.what();
    }
    out.push_back({device_choice_invalid, Severity::warning, "ACCEL_DEVICE is set, but " + problem,
                   "Set it to a device that `accel list` shows, or unset it."});
}

}  // namespace

std::vector<Finding> collect_findings(const System &system) {
    const Place place(system.report);
    Findings found;
    if (system.report.failure) {
        found.push_back({discovery_failed, Severity::error,
                         "Discovery failed: " + *system.report.failure,
                         "Mend the cause, and start the program again."});
    }
    if (!system.report.left_out.empty()) {
        found.push_back(
            {snapshot_incomplete, Severity::warning,
             text("The snapshot names what this libaccel does not know, so that was left out: {}.",
                  join(system.report.left_out, "; ")),
             "Update libaccel to read all of it, or mend the name if it is mistyped."});
    }
    for (const BackendReport &backend : system.report.backends) {
        const std::size_t first = found.size();
        add_backend_findings(system, backend, place, found);
        for (Finding &finding : std::span(found).subspan(first)) finding.backend = backend.backend;
    }
    for (const Device &device : system.devices) add_device_findings(system, device, place, found);
    add_unreached_gpus(system, place, found);
    add_user_choice_finding(system, found);

    Findings ordered;
    for (const Severity severity : {Severity::error, Severity::warning, Severity::info}) {
        for (Finding &finding : found) {
            if (finding.severity == severity) ordered.push_back(std::move(finding));
        }
    }
    return ordered;
}

}  // namespace libaccel
