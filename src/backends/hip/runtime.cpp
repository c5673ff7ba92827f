#include "backends/hip/runtime.hpp"

#include <algorithm>
#include <cstdlib>

#include "backends/hip/runtime_api.hpp"
#include "model/identity.hpp"
#include "model/text.hpp"
#include "os/environment.hpp"
#include "os/files.hpp"
#include "os/machine.hpp"

namespace libaccel::hip {
namespace {

constexpr ByOs runtime_names{"libamdhip64.so.7 libamdhip64.so.6 libamdhip64.so.5 libamdhip64.so",
                             "amdhip64_7.dll amdhip64_6.dll amdhip64.dll"};
constexpr ByOs runtime_files{"libamdhip64.so*", "amdhip64*.dll"};
constexpr ByOs runtime_folders{"$ROCM_PATH/lib;$HIP_PATH/lib;/opt/rocm/lib",
                               "$ROCM_PATH/bin;$HIP_PATH/bin"};

// The runtime's entry points. One that it lacks is null.
struct Runtime {
    os::Library library;
    Init *init = library.find<Init>("hipInit");
    RuntimeGetVersion *get_version = library.find<RuntimeGetVersion>("hipRuntimeGetVersion");
    GetErrorName *get_error_name = library.find<GetErrorName>("hipGetErrorName");
    GetDeviceCount *get_count = library.find<GetDeviceCount>("hipGetDeviceCount");
    DeviceGetUuid *get_uuid = library.find<DeviceGetUuid>("hipDeviceGetUuid");
    GetDeviceProperties<PropertiesR0600> *get_properties =
        library.find<GetDeviceProperties<PropertiesR0600>>("hipGetDevicePropertiesR0600");
    // The plain name fills the old struct in every release, whatever its header says.
    GetDeviceProperties<PropertiesR0000> *get_old_properties =
        library.find<GetDeviceProperties<PropertiesR0000>>("hipGetDeviceProperties");

    [[nodiscard]] bool has_essentials() const {
        return init != nullptr && get_count != nullptr &&
               (get_properties != nullptr || get_old_properties != nullptr);
    }

    [[nodiscard]] std::optional<std::string> error_name(Result result) const {
        const char *name = get_error_name != nullptr ? get_error_name(result) : nullptr;
        return name != nullptr ? std::optional<std::string>(name) : std::nullopt;
    }

    [[nodiscard]] std::optional<CudaVersion> version() const {
        int number = 0;
        if (get_version == nullptr || get_version(&number) != success || number < 10'000'000)
            return std::nullopt;
        const auto digits = static_cast<std::uint32_t>(number);
        return CudaVersion{digits / 10'000'000, digits / 100'000 % 100};
    }
};

std::vector<std::string> names_of_runtime() {
    const auto names = split(runtime_names.here(), " ");
    return {names.begin(), names.end()};
}

std::optional<os::Library> load_runtime(const ProbeSettings &settings, BackendReport &report) {
    if (settings.library) return load_driver(report, *settings.library);
    // A second release must not be started beside one that the program has loaded.
    for (const std::string &name : names_of_runtime()) {
        if (os::loaded_library(name)) return load_driver(report, name);
    }
    std::vector<std::string> folders = folders_in(runtime_folders.here(), settings.root);
    // What the loader finds comes first, since that is what a program would get.
    for (const auto search : {std::span<std::string>(), std::span(folders)}) {
        for (const std::string &name : names_of_runtime()) {
            BackendReport attempt;
            const auto library = load_driver(attempt, name, search);
            // A file that is there and fails says more than a name that is not.
            if (library || report.status != ProbeStatus::unloadable) report = std::move(attempt);
            if (library) return library;
        }
    }
    return std::nullopt;
}

// As the runtime reads a switch: on for "true", or for a number other than 0.
bool counts_pairs_of_units() {
    const auto setting = os::variable("GPU_ENABLE_WGP_MODE");
    return !setting || *setting == "true" || std::strtol(setting->c_str(), nullptr, 10) != 0;
}

// From gfx10 to gfx12 a multiprocessor is a pair of compute units, but for gfx125x. What it is in
// later generations is not known.
int units_per_multiprocessor(int major, int minor) {
    if (major > 12) return 0;
    return major >= 10 && (major < 12 || minor < 5) && counts_pairs_of_units() ? 2 : 1;
}

std::string_view until_nul(std::span<const char> field) {
    const std::string_view whole(field.data(), field.size());
    return whole.substr(0, whole.find('\0'));
}

void copy_figures(const auto &from, DeviceReport &device) {
    // The runtime says 0 for what it does not know.
    const auto set = [&](Property property, auto value) {
        if (value > 0) device.properties[property] = static_cast<std::uint64_t>(value);
    };
    set(Property::compute_units,
        std::int64_t{from.multiprocessors} * units_per_multiprocessor(from.major, from.minor));
    set(Property::clock_mhz, from.clock_khz / 1000);
    set(Property::memory_clock_mhz, from.memory_clock_khz / 1000);
    set(Property::bus_bits, from.bus_bits);
    set(Property::local_memory, from.shared_memory_per_block);
    set(Property::constant_memory, from.constant_memory);
    set(Property::l2_cache_size, from.l2_cache_size);
    set(Property::cache_size, from.l2_cache_size);
    set(Property::max_registers_per_block, from.registers_per_block);
    set(Property::max_work_group_size, from.max_threads_per_block);
    set(Property::max_work_group_size_x, from.max_block[0]);
    set(Property::max_work_group_size_y, from.max_block[1]);
    set(Property::max_work_group_size_z, from.max_block[2]);
    set(Property::max_grid_size_x, from.max_grid[0]);
    set(Property::max_grid_size_y, from.max_grid[1]);
    set(Property::max_grid_size_z, from.max_grid[2]);
    if (from.total_memory > 0) device.total_memory = from.total_memory;
    if (from.warp_size > 0) device.sub_group_sizes = {static_cast<std::uint32_t>(from.warp_size)};
}

template <class Properties>
void read_properties(const Runtime &runtime, GetDeviceProperties<Properties> *get, int ordinal,
                     DeviceReport &device) {
    // A release that has grown the struct must not write past it.
    struct {
        Properties filled;
        char room[4096];
    } buffer{};
    const Properties &from = buffer.filled;
    if (const Result result = get(&buffer.filled, ordinal); result != success) {
        const auto name = runtime.error_name(result);
        device.error = text("hipGetDeviceProperties failed with error {}{}", result,
                            name ? text(" ({})", *name) : "");
        return;
    }
    if (const auto name = trim(until_nul(from.name)); !name.empty()) device.name = name;
    // Every other member is suspect too if this one is not where it should be.
    if (!until_nul(from.target).starts_with("gfx")) {
        device.error = "the runtime gives no gfx target";
        return;
    }
    device.gfx_target = until_nul(from.target);
    copy_figures(from, device);
    // Older releases say 0 for an APU too, so a no is left for the target to settle.
    if (from.integrated != 0) device.integrated = true;
    if constexpr (requires { from.luid; }) device.properties[Property::luid] = luid_from(from.luid);
    if (from.pci_bus > 0 && from.pci_domain >= 0 && from.pci_slot >= 0) {
        device.pci = format_pci(static_cast<std::uint32_t>(from.pci_domain),
                                static_cast<std::uint32_t>(from.pci_bus),
                                static_cast<std::uint32_t>(from.pci_slot), 0);
    }
}

// Its bytes are the digits themselves, or "XX" for a GPU that has none.
std::optional<std::string> read_uuid(const Runtime &runtime, int ordinal) {
    Uuid uuid{};
    if (runtime.get_uuid == nullptr || runtime.get_uuid(&uuid, ordinal) != success)
        return std::nullopt;
    const std::string_view digits(uuid.bytes, sizeof uuid.bytes);
    if (parse_number(digits, 16).value_or(0) == 0) return std::nullopt;
    return "GPU-" + lower(digits);
}

DeviceReport ask_device(const Runtime &runtime, int ordinal) {
    DeviceReport device;
    device.backend = Backend::hip;
    device.index = static_cast<std::uint32_t>(ordinal);
    if (runtime.get_properties != nullptr) {
        read_properties(runtime, runtime.get_properties, ordinal, device);
    } else {
        read_properties(runtime, runtime.get_old_properties, ordinal, device);
    }
    device.uuid = read_uuid(runtime, ordinal);
    return device;
}

void list_runtime_devices(const Runtime &runtime, BackendReport &report) {
    int count = 0;
    Result result = runtime.init(0);
    // With no GPU, HIP 5 starts with "invalid device", and only the count says "no device".
    constexpr Result invalid_device = 101;
    if (result == success || result == invalid_device) result = runtime.get_count(&count);
    report.init_result = result;
    if (result != success) {
        report.status = ProbeStatus::failed;
        report.detail = runtime.error_name(result);
        return;
    }
    count = std::clamp(count, 0, static_cast<int>(max_devices));
    for (int ordinal = 0; ordinal < count; ordinal++)
        report.devices.push_back(ask_device(runtime, ordinal));
}

// The runtime's own figure would need a context, and leaves out what other processes hold.
void add_free_memory(DeviceReport &device) {
    const auto luid = device.properties[Property::luid];
    if (!luid || !device.total_memory || device.integrated == true) return;
    if (const auto used = os::adapter_memory_in_use(*luid))
        device.free_memory = *device.total_memory - std::min(*device.total_memory, *used);
}

}  // namespace

BackendReport ask_runtime(const ProbeSettings &settings) {
    BackendReport report;
    const std::vector<std::string> before = os::loaded_objects();
    const auto library = load_runtime(settings, report);
    report.backend = Backend::hip;
    if (!library) return report;
    const Runtime runtime{*library};
    if (!runtime.has_essentials()) {
        report.status = ProbeStatus::unloadable;
        report.detail = *report.library + " is a library, but not the HIP runtime";
        return report;
    }
    report.runtime_version = runtime.version();
    if (report.runtime_version && report.runtime_version->major < 5) {
        report.status = ProbeStatus::unloadable;
        report.detail = text("{} is HIP {}, and the oldest that can be asked is 5.0",
                             *report.library, to_string(*report.runtime_version));
        return report;
    }
    list_runtime_devices(runtime, report);
    // HSA and the library that reaches Windows' driver decide the answer too.
    keep_loaded_objects(report, before);
    if (settings.free_memory) std::ranges::for_each(report.devices, add_free_memory);
    return report;
}

Footprint runtime_footprint(const ProbeSettings &settings) {
    Footprint footprint{{}, {}, runtime_files.here()};
    const std::vector<std::string> folders = folders_in(runtime_folders.here(), settings.root);
    for (const std::string &name : names_of_runtime()) {
        footprint.libraries.emplace_back(name);
        for (const std::string &folder : folders)
            footprint.paths.push_back(text("{}/{}", folder, name));
    }
    // Installing it is what mends a runtime that finds no GPU under WSL.
    if (this_os != Os::windows) {
        footprint.libraries.emplace_back("librocdxg.so");
        for (const std::string &folder : folders)
            footprint.paths.push_back(folder + "/librocdxg.so");
    }
    if (settings.library) footprint.paths.push_back(*settings.library);
    return footprint;
}

}  // namespace libaccel::hip
