#include "discovery/cache.hpp"

#include <algorithm>
#include <ctime>
#include <set>

#include "config.hpp"
#include "formats/json_writer.hpp"
#include "formats/snapshot_reader.hpp"
#include "model/error.hpp"
#include "os/diagnosis.hpp"
#include "os/environment.hpp"
#include "os/files.hpp"
#include "os/private_store.hpp"

namespace libaccel {
namespace {

std::uint64_t hash(std::string_view bytes) { return std::hash<std::string_view>{}(bytes); }

// This clock counts a suspend, and cannot be set.
std::uint64_t milliseconds_since_boot() {
    timespec now{};
    clock_gettime(CLOCK_BOOTTIME, &now);
    return static_cast<std::uint64_t>(now.tv_sec * 1000 + now.tv_nsec / 1'000'000);
}

std::optional<std::string> cache_folder() {
    if (const auto folder = os::setting("XDG_CACHE_HOME"); folder && folder->starts_with('/')) {
        return *folder + "/libaccel";
    }
    if (const auto home = os::setting("HOME"); home && home->starts_with('/'))
        return *home + "/.cache/libaccel";
    return std::nullopt;
}

void add(std::string &key, std::string_view part) { key.append(part).push_back('\0'); }

void add_path(std::string &key, const std::string &path) {
    const std::string stamp = os::file_stamp(path);
    add(key, stamp);
    if (stamp == "-") return;
    for (const std::string &name : os::list_folder(path)) {
        add(key, os::file_stamp(text("{}/{}", path, name)));
    }
}

void add_variables(std::string &key, const std::vector<std::string_view> &prefixes) {
    std::set<std::string> chosen;
    for (std::string &entry : os::environment()) {
        const auto starts = [&](std::string_view prefix) { return entry.starts_with(prefix); };
        if (std::any_of(prefixes.begin(), prefixes.end(), starts)) chosen.insert(std::move(entry));
    }
    for (const std::string &entry : chosen) add(key, entry);
}

void add_kernel_state(std::string &key, const std::string &root) {
    add(key, os::read_system_file(root + "/sys/module/nvidia/version").value_or(""));
    add(key, os::file_stamp(root + "/sys/module/nvidia"));
    for (const std::string &node : os::gpu_device_nodes(root)) {
        add(key, node);
        add(key, os::file_stamp(root + node));
        // This also shows a cgroup that hides the device, as batch schedulers use.
        add(key, os::can_read_and_write(root + node) ? "open" : "closed");
    }
}

bool is_whole(const BackendReport &report) {
    const auto failed = [](const DeviceReport &device) { return device.error.has_value(); };
    return (report.status == ProbeStatus::ok || report.status == ProbeStatus::missing) &&
           report.problems.empty() &&
           std::none_of(report.devices.begin(), report.devices.end(), failed);
}

}  // namespace

Cache::Cache(Drivers drivers, const ProbeSettings &settings) {
    const auto folder = cache_folder();
    const auto boot = os::read_system_file(settings.root + "/proc/sys/kernel/random/boot_id");
    if (!folder || !boot) return;

    std::string question;
    add(question, settings.cuda_library.value_or(""));
    add(question, settings.runtime ? "runtime " + settings.host_runtime.value_or("") : "");
    std::vector<std::string_view> prefixes{"LD_LIBRARY_PATH=", "LD_PRELOAD=", "LD_AUDIT="};
    const std::vector<std::string> search_path = os::library_search_path();
    for (const DriverBackend *driver : drivers) {
        const Footprint footprint = driver->footprint(settings);
        add(question, name_of(driver->backend));
        prefixes.insert(prefixes.end(), footprint.variable_prefixes.begin(),
                        footprint.variable_prefixes.end());
        for (const std::string &path : footprint.paths) add_path(key_, path);
        for (const std::string &library : footprint.libraries) {
            for (const std::string &place : search_path) {
                // Programs differ in their run paths, which matter only where they hold a driver.
                if (const std::string stamp = os::file_stamp(text("{}/{}", place, library));
                    stamp != "-")
                    add(key_, stamp);
            }
        }
    }
    add_variables(question, prefixes);
    path_ = text("{}/{:016x}", *folder, hash(question));

    add(key_, question);
    add(key_, *boot);
    add(key_, ACCEL_PROJECT_VERSION);
    add(key_, os::file_stamp(settings.root + "/etc/ld.so.cache"));
    add_kernel_state(key_, settings.root);
}

// Covers the entry's own bytes too, so damage that still parses is a miss.
std::uint64_t Cache::seal(std::string_view content, std::span<const BackendReport> reports) const {
    std::string all = key_;
    for (const BackendReport &report : reports) {
        for (const std::string &file : report.files) add(all, os::file_stamp(file));
    }
    return hash(all.append(content));
}

// An entry is three lines: the seal, the time of the probe, and the reports.
std::optional<std::vector<BackendReport>> Cache::read(std::chrono::seconds max_age) const {
    const auto entry = path_ ? os::read_private_file(*path_, max_snapshot_bytes) : std::nullopt;
    if (!entry) return std::nullopt;
    const auto lines = split(*entry, "\n");
    if (lines.size() != 3) return std::nullopt;
    const std::uint64_t written = parse_number(lines[1]).value_or(UINT64_MAX);
    const std::uint64_t now = milliseconds_since_boot();
    if (written > now || now - written >= static_cast<std::uint64_t>(max_age.count()) * 1000) {
        return std::nullopt;
    }
    try {
        Report report = read_snapshot(lines[2]);
        const std::string_view content = std::string_view(*entry).substr(lines[0].size() + 1);
        if (parse_number(lines[0]) == seal(content, report.backends))
            return std::move(report.backends);
    } catch (const Error &) {
        // A corrupt entry only costs the probe.
    }
    return std::nullopt;
}

void Cache::write(std::vector<BackendReport> reports) const {
    if (!path_ || !std::all_of(reports.begin(), reports.end(), is_whole)) return;
    for (BackendReport &report : reports) {
        for (DeviceReport &device : report.devices) device.free_memory.reset();
    }
    const std::string content = text("{}\n{}\n", milliseconds_since_boot(), write_reports(reports));
    os::write_private_file(*path_, text("{}\n{}", seal(content, reports), content));
}

}  // namespace libaccel
