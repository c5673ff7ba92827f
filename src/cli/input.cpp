#include "input.hpp"

#include <fmt/format.h>

#include <charconv>
#include <cmath>
#include <cstdlib>

namespace cli {
namespace {

constexpr const char *spaces = " \t\r\n";

struct Quantity {
    double number;
    std::string unit;
};

Quantity read_quantity(const std::string &typed, const char *flag) {
    const std::string word = lower_trimmed(typed);
    double number = 0;
    const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), number);
    if (error != std::errc() || !std::isfinite(number) || number < 0) {
        bad_input(fmt::format("{}: '{}' is not a number from 0 up", flag, typed));
    }
    if (*end == ',') {
        bad_input(
            fmt::format("{}: the comma in '{}' is ambiguous; write 1.5 or 1500", flag, typed));
    }
    return {number, lower_trimmed(end)};
}

uint64_t read_size(const Word &typed, const char *flag) {
    if (!typed) return 0;
    const auto [number, unit] = read_quantity(*typed, flag);
    const std::size_t power = unit.empty() ? std::string::npos : std::string("kmgt").find(unit[0]);
    double bytes = number;
    if (power != std::string::npos) {
        const std::string rest = unit.substr(1);
        if (rest != "b" && rest != "ib" && rest != "i") {
            bad_input(
                fmt::format("{0}: '{1}' is ambiguous; write {2}{3}B (powers of 1000) or {2}{3}iB "
                            "(powers of 1024)",
                            flag, *typed, number, "KMGT"[power]));
        }
        bytes *= std::pow(rest == "b" ? 1000 : 1024, power + 1);
    } else if (unit != "b" && !(unit.empty() && (number == 0 || number >= 1e6))) {
        // Nobody needs 12 bytes of GPU memory.
        bad_input(fmt::format("{}: '{}' needs a unit, as in 12GB or 6GiB", flag, *typed));
    }
    if (bytes >= 0x1p63) bad_input(fmt::format("{}: '{}' is too large", flag, *typed));
    return static_cast<uint64_t>(std::round(bytes));
}

// In units of which a second has `per_second`, rounded up.
int64_t read_time(const std::string &typed, const char *flag, double per_second) {
    const auto [number, unit] = read_quantity(typed, flag);
    if (!unit.empty() && unit != "s")
        bad_input(fmt::format("{}: '{}' is not a number of seconds", flag, typed));
    return static_cast<int64_t>(std::min(std::ceil(number * per_second), double{UINT32_MAX}));
}

uint32_t read_count(const std::string &typed) {
    const std::string word = lower_trimmed(typed);
    if (word == "all") return ACCEL_COUNT_ALL;
    uint32_t count = 0;
    const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), count);
    if (error != std::errc() || *end != '\0' || count == 0 || count == ACCEL_COUNT_ALL) {
        bad_input(fmt::format("--count: '{}' is neither a number from 1 up nor all", typed));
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

// CUDA, and each API that the command names a device in.
std::vector<accel::Backend> implied_backends(const Arguments &arguments) {
    const char *choice = std::getenv("ACCEL_DEVICE");
    const std::string names =
        lower_trimmed(fmt::format("{} {} {} {} {}", arguments.device.value_or(""),
                                  arguments.among.value_or(""), arguments.backend.value_or(""),
                                  arguments.type.value_or(""), choice != nullptr ? choice : ""));
    std::vector<accel::Backend> backends = accel::values<accel::Backend>();
    if (names.find("accelerator") != std::string::npos) return backends;
    std::erase_if(backends, [&](accel::Backend backend) {
        return backend != accel::Backend::cuda &&
               names.find(accel::name(backend)) == std::string::npos;
    });
    return backends;
}

// How many letters the two have in common, in order.
std::size_t letters_shared(const std::string &a, const std::string &b) {
    std::vector<std::size_t> shared(b.size() + 1);
    for (const char c : a) {
        const std::vector<std::size_t> before = shared;
        for (std::size_t j = 0; j < b.size(); j++) {
            shared[j + 1] = c == b[j] ? before[j] + 1 : std::max(shared[j], before[j + 1]);
        }
    }
    return shared.back();
}

}  // namespace

void bad_input(const std::string &message) {
    throw accel::Error(accel::Status::invalid_argument, message.c_str());
}

std::string lower_trimmed(std::string word) {
    word.erase(0, word.find_first_not_of(spaces));
    word.erase(word.find_last_not_of(spaces) + 1);
    for (char &c : word) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
    return word;
}

std::vector<std::string> split_list(const std::string &list) {
    std::vector<std::string> words(1);
    for (const char c : list) {
        if (std::string_view(",; \t\r\n").find(c) == std::string_view::npos) {
            words.back() += c;
        } else {
            words.emplace_back();
        }
    }
    std::erase(words, "");
    return words;
}

std::string did_you_mean(const std::string &word, const std::vector<std::string> &names) {
    const std::string typed = lower_trimmed(word.substr(0, 64));
    std::string advice;
    double best = 0.7;
    for (const std::string &name : names) {
        const double likeness = 2.0 * static_cast<double>(letters_shared(typed, name)) /
                                static_cast<double>(typed.size() + name.size());
        if (likeness > best) {
            best = likeness;
            advice = fmt::format("; did you mean '{}'?", name);
        }
    }
    return advice;
}

std::string one_of(const Word &word, const char *flag, const std::vector<std::string> &choices) {
    std::string choice = word ? lower_trimmed(*word) : choices.front();
    if (std::find(choices.begin(), choices.end(), choice) != choices.end()) return choice;
    bad_input(fmt::format("{}: '{}' is not one of {}{}", flag, *word, fmt::join(choices, ", "),
                          did_you_mean(choice, choices)));
}

std::chrono::milliseconds read_timeout(const Arguments &arguments) {
    if (!arguments.timeout) return {};
    const std::chrono::milliseconds timeout(read_time(*arguments.timeout, "--timeout", 1000));
    if (timeout.count() == 0) bad_input("--timeout must be more than 0");
    return timeout;
}

accel::System open_system(const Arguments &arguments, Look look) {
    accel::Options options;
    if (arguments.backends) {
        options.backends = read_backends(*arguments.backends);
    } else {
        options.backends =
            look.every_backend ? accel::values<accel::Backend>() : implied_backends(arguments);
    }
    options.isolation = arguments.in_process ? accel::Isolation::none : accel::Isolation::process;
    options.timeout = read_timeout(arguments);
    if (arguments.max_age)
        options.max_age = std::chrono::seconds(read_time(*arguments.max_age, "--max-age", 1));
    options.diagnose = look.diagnose;
    options.query_free_memory =
        look.need_free_memory || (look.show_free_memory && options.max_age.count() == 0);
    if (!arguments.from) return accel::System::discover(options);
    return accel::System::load_snapshot(*arguments.from == "-" ? "/dev/stdin" : *arguments.from,
                                        options);
}

accel::System open_system(const Arguments &arguments, const accel::Requirements &needs) {
    return open_system(
        arguments, {.need_free_memory =
                        needs.min_free_memory > 0 || needs.prefer == accel::Preference::capacity});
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
    if (!arguments.features.empty())
        needs.features = fmt::format("{}", fmt::join(arguments.features, ","));
    needs.min_memory = read_size(arguments.min_memory, "--min-memory");
    needs.min_free_memory = read_size(arguments.min_free_memory, "--min-free-memory");
    needs.among = arguments.among;
    needs.architectures = arguments.arch;
    needs.binary = arguments.binary;
    needs.no_fallback = arguments.no_fallback;
    return needs;
}

}  // namespace cli
