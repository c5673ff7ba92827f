#include "input.hpp"

#include <charconv>
#include <cmath>

#include "model/quantity.hpp"
#include "os/environment.hpp"
#include "os/terminal.hpp"
#include "terminal.hpp"

namespace cli {
namespace {

// Puts the flag before what `read` has against its value.
auto for_flag(const char *flag, const auto &read) {
    try {
        return read();
    } catch (const std::runtime_error &error) {
        bad_input(text("{}: {}", flag, error.what()));
    }
}

uint64_t read_size(const Word &typed, const char *flag) {
    return typed ? for_flag(flag, [&] { return accel::parse_size(*typed); }) : 0;
}

// In units of which a second has `per_second`, rounded up.
int64_t read_time(const std::string &typed, const char *flag, double per_second) {
    const auto [number, unit] = for_flag(flag, [&] { return libaccel::parse_quantity(typed); });
    if (!unit.empty() && unit != "s")
        bad_input(text("{}: '{}' is not a number of seconds", flag, typed));
    return static_cast<int64_t>(std::min(std::ceil(number * per_second), double{UINT32_MAX}));
}

uint32_t read_count(const std::string &typed) {
    const std::string word = lower_trimmed(typed);
    if (word == "all") return ACCEL_COUNT_ALL;
    uint32_t count = 0;
    const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), count);
    if (error != std::errc() || *end != '\0' || count == 0 || count == ACCEL_COUNT_ALL) {
        bad_input(text("--count: '{}' is neither a number from 1 up nor all", typed));
    }
    return count;
}

std::vector<accel::Backend> read_backends(const std::string &list) {
    std::vector<accel::Backend> backends;
    for (const std::string &word : split_list(list)) {
        if (lower_trimmed(word) == "all") return accel::values<accel::Backend>();
        backends.push_back(accel::parse<accel::Backend>(word));
    }
    if (backends.empty()) bad_input("--backends: the list is empty");
    return backends;
}

// CUDA, and each API that the command names, in a device's name or through the look.
std::vector<accel::Backend> implied_backends(const Arguments &arguments, const Look &look) {
    using enum accel::Backend;
    const auto choice = os::variable("ACCEL_DEVICE");
    const std::string names = lower_trimmed(
        text("{} {} {} {} {}", arguments.device.value_or(""), arguments.among.value_or(""),
             arguments.backend.value_or(""), arguments.type.value_or(""), choice.value_or("")));
    const auto is_named = [&](accel::Backend backend) {
        return names.find(accel::name(backend)) != std::string::npos ||
               std::find(look.named.begin(), look.named.end(), backend) != look.named.end();
    };
    std::vector<accel::Backend> backends = accel::values<accel::Backend>();
    if (names.find("accelerator") != std::string::npos) return backends;
    // A card's OpenCL and Vulkan handles are ranked by the figures of its vendor's own API.
    const bool needs_figures = is_named(opencl) || is_named(vulkan);
    const bool needs_cuda = !look.only_named || needs_figures || arguments.among || choice;
    std::erase_if(backends, [&](accel::Backend backend) {
        return backend != cpu && !is_named(backend) && !(backend == cuda && needs_cuda) &&
               !(backend == hip && needs_figures);
    });
    return backends;
}

// A snapshot that was taken outside a job lists GPUs that the job was not given.
void refuse_other_view(const accel::System &snapshot) {
    const Json recorded = Json::parse(snapshot.json())["environment"];
    for (const char *name :
         {"CUDA_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES"}) {
        const auto here = os::variable(name);
        if (!here || (recorded.contains(name) && recorded[name] == *here)) continue;
        bad_input(
            text("{} is '{}' here but not in the snapshot, whose GPUs may not be this process's; "
                 "leave out --from",
                 name, *here));
    }
}

}  // namespace

void bad_input(const std::string &message) {
    throw accel::Error(accel::Status::invalid_argument, message.c_str());
}

std::string hint(std::string_view word, const std::vector<std::string> &names) {
    const auto advice =
        did_you_mean(word, std::vector<std::string_view>(names.begin(), names.end()));
    return advice ? "; " + *advice : "";
}

std::string one_of(const Word &word, const char *flag, const std::vector<std::string> &choices) {
    std::string choice = word ? lower_trimmed(*word) : choices.front();
    if (std::find(choices.begin(), choices.end(), choice) != choices.end()) return choice;
    bad_input(text("{}: '{}' is not one of {}{}", flag, *word, join(choices, ", "),
                   hint(choice, choices)));
}

std::chrono::milliseconds read_timeout(const Arguments &arguments) {
    if (!arguments.timeout) return {};
    const std::chrono::milliseconds timeout(read_time(*arguments.timeout, "--timeout", 1000));
    if (timeout.count() == 0) bad_input("--timeout must be more than 0");
    return timeout;
}

accel::System open_system(const Arguments &arguments, const Look &look) {
    accel::Options options;
    if (arguments.backends) {
        options.backends = read_backends(*arguments.backends);
    } else {
        options.backends = look.every_backend ? accel::values<accel::Backend>()
                                              : implied_backends(arguments, look);
    }
    options.isolation = arguments.in_process ? accel::Isolation::none : accel::Isolation::process;
    options.timeout = read_timeout(arguments);
    if (arguments.max_age)
        options.max_age = std::chrono::seconds(read_time(*arguments.max_age, "--max-age", 1));
    options.diagnose = look.diagnose;
    options.quick = arguments.quick;
    options.topology = look.topology;
    options.query_free_memory =
        look.need_free_memory || (look.show_free_memory && options.max_age.count() == 0);
    if (!arguments.from) return accel::System::discover(options);
    accel::System system = accel::System::load_snapshot(
        *arguments.from == "-" ? os::standard_input_path() : *arguments.from, options);
    if (!arguments.command.empty()) refuse_other_view(system);
    return system;
}

accel::System open_system(const Arguments &arguments, const accel::Requirements &needs,
                          const std::vector<accel::Build> &builds) {
    Look look{
        .need_free_memory = needs.min_free_memory > 0 || needs.fit > 0 ||
                            needs.prefer == accel::Preference::capacity,
        .topology = needs.fit > 0 || needs.prefer == accel::Preference::connected || arguments.bind,
        .only_named = !builds.empty()};
    if (!arguments.backends) look.named = accel::backends_named(needs, builds);
    accel::System system = open_system(arguments, look);
    if (arguments.from || !arguments.quick) return system;
    const std::string way = system.cuda_via_reason();
    if (!way.empty() && (arguments.explain || !system.cuda_via_nvml())) complain(way);
    if (!system.cuda_via_nvml() || !needs.features) return system;
    try {
        // A quick answer refuses the features that only the driver reports.
        static_cast<void>(system.select({.features = needs.features}));
        return system;
    } catch (const accel::Error &) {
        complain(
            "the driver is asked after all, since NVML does not report a feature that is required");
        Arguments thorough = arguments;
        thorough.quick = false;
        return open_system(thorough, look);
    }
}

bool says_how_to_look(const Arguments &arguments) {
    return arguments.from || arguments.backends || arguments.timeout || arguments.max_age ||
           arguments.in_process || arguments.quick || arguments.bind;
}

accel::Requirements read_requirements(const Arguments &arguments) {
    accel::Requirements needs;
    if (arguments.type) needs.type = accel::parse<accel::DeviceType>(*arguments.type);
    if (arguments.backend) needs.backend = accel::parse<accel::Backend>(*arguments.backend);
    if (arguments.min_cc) needs.min_compute_capability = accel::Arch::parse(*arguments.min_cc);
    if (arguments.dtype) needs.dtype = accel::parse<accel::Dtype>(*arguments.dtype);
    if (arguments.toolkit) needs.toolkit = accel::CudaVersion::parse(*arguments.toolkit);
    if (arguments.prefer) needs.prefer = accel::parse<accel::Preference>(*arguments.prefer);
    if (arguments.count) needs.count = read_count(*arguments.count);
    if (!arguments.features.empty()) needs.features = join(arguments.features, ",");
    needs.min_memory = read_size(arguments.min_memory, "--min-memory");
    needs.min_free_memory = read_size(arguments.min_free_memory, "--min-free-memory");
    needs.fit = read_size(arguments.fit, "--fit");
    if (arguments.fit && needs.fit == 0) bad_input("--fit must be more than 0");
    needs.reserve = read_size(arguments.reserve, "--reserve");
    needs.among = arguments.among;
    needs.architectures = arguments.arch;
    needs.binary = arguments.binary;
    if (arguments.builds.empty()) needs.exclude = arguments.exclude;
    needs.follow = arguments.follow;
    needs.no_fallback = arguments.no_fallback;
    return needs;
}

}  // namespace cli
