#include "backends/cuda/backend.hpp"
#include "boundary.hpp"
#include "discovery/default_system.hpp"
#include "discovery/discover.hpp"
#include "discovery/isolation.hpp"
#include "formats/json_writer.hpp"
#include "os/terminal.hpp"
#include "policy/device_name.hpp"

using namespace libaccel;
using namespace libaccel::capi;

namespace {

Backends to_backends(uint32_t mask) {
    Backends backends;
    for (const Backend backend : all_of_enum<Backend>()) {
        backends.set(backend, (mask & ACCEL_BACKEND_BIT(static_cast<unsigned>(backend))) != 0);
    }
    if (mask != ACCEL_ALL_BACKENDS && mask != backends.bits()) {
        refuse("backends is {:#x}; make it of ACCEL_BACKEND_BIT(ACCEL_BACKEND_...) values", mask);
    }
    return backends;
}

const BackendReport *cuda_report(const accel_system *system) {
    return system != nullptr ? unwrap(system)->report_of(Backend::cuda) : nullptr;
}

template <class E>
std::span<const Device *const> devices_with(
    const accel_system *system, int32_t value,
    EnumMap<E, std::vector<const Device *>> System::*index) {
    const auto key = from_value<E>(value);
    if (system == nullptr || !key) return {};
    return (unwrap(system)->*index)[*key];
}

}  // namespace

namespace libaccel::capi {

Options to_options(const accel_options *caller) {
    const auto given =
        read_struct<accel_options>(caller, offsetof(accel_options, helper_path), "accel_options");
    Options options;
    if (given.backends != 0) options.backends = to_backends(given.backends);
    options.isolation = optional_enum<Isolation>(given.isolation).value_or(Isolation::none);
    if (given.timeout_ms != 0) {
        if (options.isolation == Isolation::none)
            refuse("a timeout needs isolation: a driver in this process cannot be stopped");
        options.timeout = std::chrono::milliseconds(given.timeout_ms);
    }
    options.max_age = std::chrono::seconds(given.max_age_seconds);
    options.free_memory = given.query_free_memory != 0;
    options.diagnose = given.diagnose != 0;
    options.quick = given.quick != 0;
    options.topology = given.topology != 0;
    options.ignore_environment = given.ignore_environment != 0;
    if (given.helper_path != nullptr) options.helper_path = given.helper_path;
    return options;
}

}  // namespace libaccel::capi

void accel_helper_main(int32_t argc, char **argv) {
    guarded(nullptr, [&] {
        offer_program_as_helper(
            os::program_arguments(argv != nullptr ? std::max(argc, 0) : 0, argv));
    });
}

accel_status accel_discover(const accel_options *options, accel_system **system,
                            accel_error **error) {
    return produce(system, error, [&] { return hand_over(discover(to_options(options))); });
}

const accel_system *accel_default_system(void) {
    const os::CancellationDelay delay;
    return wrap(default_system());
}

const accel_system *accel_default_system_with(uint32_t backends) {
    const accel_system *system = nullptr;
    produce(&system, nullptr, [&] { return wrap(default_system(to_backends(backends))); });
    return system;
}

accel_status accel_load_snapshot(const char *path, const accel_options *options,
                                 accel_system **system, accel_error **error) {
    return produce(system, error, [&] {
        return hand_over(load_snapshot(&required(path, "path"), to_options(options)));
    });
}

accel_status accel_parse_snapshot(const char *json, size_t size, const accel_options *options,
                                  accel_system **system, accel_error **error) {
    return produce(system, error, [&] {
        return hand_over(parse_snapshot({&required(json, "json"), size}, to_options(options)));
    });
}

accel_status accel_system_to_json(const accel_system *system, char **json, accel_error **error) {
    return produce(json, error,
                   [&] { return owned_string(to_json(required(unwrap(system), "system"))); });
}

accel_origin accel_system_origin(const accel_system *system) {
    return system != nullptr ? static_cast<accel_origin>(unwrap(system)->origin) : 0;
}

void accel_system_free(accel_system *system) { delete unwrap(system); }

bool accel_cuda_available(const accel_system *system) {
    return system != nullptr && unwrap(system)->available.has(Backend::cuda);
}

uint32_t accel_cuda_driver_version(const accel_system *system) {
    const BackendReport *driver = cuda_report(system);
    return driver != nullptr ? to_number(driver->driver_version.value_or(CudaVersion{})) : 0;
}

bool accel_cuda_via_nvml(const accel_system *system) {
    const BackendReport *driver = cuda_report(system);
    return driver != nullptr && driver->via == Via::nvml;
}

const char *accel_cuda_via_reason(const accel_system *system) {
    const BackendReport *driver = cuda_report(system);
    return driver != nullptr ? c_string(driver->via_reason) : nullptr;
}

size_t accel_link_count(const accel_system *system) {
    return system != nullptr ? unwrap(system)->links.size() : 0;
}

accel_status accel_system_get_link(const accel_system *system, size_t index, accel_link *link) {
    return write_item(system != nullptr ? &unwrap(system)->links : nullptr, index, link,
                      [](const Link &l) {
                          return accel_link{0, static_cast<accel_link_kind>(l.kind),
                                            l.bandwidth.value_or(0), wrap(l.a), wrap(l.b)};
                      });
}

size_t accel_finding_count(const accel_system *system) {
    return system != nullptr ? unwrap(system)->findings.size() : 0;
}

accel_status accel_system_get_finding(const accel_system *system, size_t index,
                                      accel_finding *finding) {
    return write_item(system != nullptr ? &unwrap(system)->findings : nullptr, index, finding,
                      [](const Finding &f) {
                          return accel_finding{0,
                                               static_cast<accel_severity>(f.severity),
                                               name_of(f.code),
                                               f.message.c_str(),
                                               f.remedy.c_str(),
                                               wrap(f.device)};
                      });
}

size_t accel_device_count(const accel_system *system) {
    return system != nullptr ? unwrap(system)->devices.size() : 0;
}

const accel_device *accel_device_at(const accel_system *system, size_t index) {
    return index < accel_device_count(system) ? wrap(&unwrap(system)->devices[index]) : nullptr;
}

size_t accel_device_count_by_type(const accel_system *system, accel_device_type type) {
    return devices_with(system, type, &System::by_type).size();
}

const accel_device *accel_device_at_by_type(const accel_system *system, accel_device_type type,
                                            size_t index) {
    return device_at(devices_with(system, type, &System::by_type), index);
}

size_t accel_device_count_by_backend(const accel_system *system, accel_backend backend) {
    return devices_with(system, backend, &System::by_backend).size();
}

const accel_device *accel_device_at_by_backend(const accel_system *system, accel_backend backend,
                                               size_t index) {
    return device_at(devices_with(system, backend, &System::by_backend), index);
}

namespace {

const accel_device *named_device(const System &system, std::string_view name) {
    const Device *device = resolve_device(system, name);
    if (device == nullptr) fail(ACCEL_ERROR_NOT_FOUND, "{}", describe_absence(system, name));
    return wrap(device);
}

}  // namespace

accel_status accel_find_device(const accel_system *system, const char *name,
                               const accel_device **device, accel_error **error) {
    if (name == nullptr || is_automatic(name)) return accel_select(system, nullptr, device, error);
    return produce(device, error, [&] {
        Backends named;
        if (const auto backend = backend_named(name)) named.set(*backend);
        return named_device(looking_at(required(unwrap(system), "system"), named), name);
    });
}

const accel_device *accel_host_device(const accel_system *system) {
    return system != nullptr ? wrap(&unwrap(system)->host()) : nullptr;
}

accel_status accel_current_cuda_device(const accel_system *system, const accel_device **device,
                                       accel_error **error) {
    return produce(device, error, [&] {
        const System &ours = required(unwrap(system), "system");
        // A snapshot's devices are not those of this process's driver.
        const bool ask = ours.origin != Origin::snapshot && !ours.by_backend[Backend::cuda].empty();
        const auto ordinal =
            ask ? cuda::current_ordinal(ours.report_of(Backend::cuda)->library) : std::nullopt;
        return named_device(ours, device_id(Backend::cuda, ordinal.value_or(0)));
    });
}
