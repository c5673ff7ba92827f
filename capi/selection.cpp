#include "policy/selection.hpp"

#include "boundary.hpp"
#include "discovery/default_system.hpp"
#include "formats/json_writer.hpp"
#include "policy/environment.hpp"
#include "policy/require.hpp"

using namespace libaccel;
using namespace libaccel::capi;

namespace {

// Spaces separate names, except around the colon of one.
std::vector<std::string> split_names(std::string_view list) {
    std::vector<std::string> names;
    for (const std::string_view word : split_list(list, "among")) {
        const bool continues =
            !names.empty() &&
            (word[0] == ':' || (names.back().ends_with(':') && is_digit(word[0])));
        (continues ? names.back() : names.emplace_back()) += word;
    }
    return names;
}

}  // namespace

namespace libaccel::capi {

std::vector<std::string_view> split_list(std::string_view list, const char *name) {
    if (list.size() > 64U << 10U) refuse("{} is longer than 64 KiB", name);
    auto words = split(list, ",; \t\r\n");
    if (words.empty()) refuse("{} is an empty list", name);
    return words;
}

Requirements to_requirements(const accel_requirements *given) {
    const auto c = read_struct<accel_requirements>(given, offsetof(accel_requirements, min_memory),
                                                   "accel_requirements");
    if (c.reserved != 0 || c.reserved_2 != 0) refuse("accel_requirements.reserved must be 0");
    Requirements needs;
    needs.type = optional_enum<DeviceType>(c.type);
    needs.backend = optional_enum<Backend>(c.backend);
    needs.dtype = optional_enum<Dtype>(c.dtype);
    needs.prefer = optional_enum<Preference>(c.prefer);
    if (c.min_compute_capability != 0)
        needs.min_capability = to_capability(c.min_compute_capability);
    needs.no_fallback = c.no_fallback != 0;
    needs.count = c.count;
    needs.fit = c.fit;
    needs.reserve = c.reserve;
    needs.min_memory = c.min_memory;
    needs.min_free_memory = c.min_free_memory;
    if (c.among != nullptr) needs.among = split_names(c.among);
    if (c.features != nullptr) {
        for (const auto name : split_list(c.features, "features"))
            needs.features.set(parse_name<Feature>(name));
    }
    if (c.architectures != nullptr || c.binary != nullptr) {
        accel_build build{};
        build.toolkit = c.toolkit;
        build.architectures = c.architectures;
        build.binary = c.binary;
        build.exclude = c.exclude;
        build.follow = c.follow;
        needs.builds.push_back(to_product(build));
    } else if (c.follow != 0 || c.exclude != nullptr) {
        refuse("there are no files to follow or exclude; give a binary too");
    } else if (c.toolkit != 0) {
        refuse("a toolkit describes a build; give its architectures or its binary too");
    }
    return needs;
}

accel_candidate to_candidate(const Candidate &candidate) noexcept {
    const bool chosen = candidate.code == Reason::selected || candidate.code == Reason::fallback;
    return {0, chosen ? 1U : 0U, candidate.name.c_str(), name_of(candidate.code),
            candidate.message.c_str()};
}

}  // namespace libaccel::capi

accel_status accel_select(const accel_system *system, const accel_requirements *requirements,
                          const accel_device **device, accel_error **error) {
    const accel_status status = produce(device, error, [&] {
        const System &given = required(unwrap(system), "system");
        const Requirements needs = to_requirements(requirements);
        const System &ours = looking_at(given, backends_named(needs));
        const Device *best = select_best(ours, needs);
        if (best == nullptr && error != nullptr)
            fail(ACCEL_ERROR_NOT_FOUND, "{}", describe_failure(select(ours, needs)));
        return wrap(best);
    });
    return status == ACCEL_OK && *device == nullptr ? ACCEL_ERROR_NOT_FOUND : status;
}

accel_status accel_require(const accel_system *system, const accel_requirements *requirements,
                           const accel_device **device, accel_error **error) {
    return produce(device, error, [&] {
        const System &given = required(unwrap(system), "system");
        const Requirements needs = to_requirements(requirements);
        return wrap(&require_device(looking_at(given, backends_named(needs)), needs));
    });
}

const accel_device *accel_default_device(const accel_system *system, accel_dtype dtype) {
    accel_requirements needs{};
    needs.struct_size = sizeof needs;
    needs.dtype = dtype;
    const accel_device *device = nullptr;
    return accel_select(system, &needs, &device, nullptr) == ACCEL_OK ? device
                                                                      : accel_host_device(system);
}

accel_status accel_selection_create(const accel_system *system,
                                    const accel_requirements *requirements,
                                    accel_selection **selection, accel_error **error) {
    return produce(selection, error, [&] {
        const System &given = required(unwrap(system), "system");
        const Requirements needs = to_requirements(requirements);
        const System &ours = looking_at(given, backends_named(needs));
        Selection made = select(ours, needs);
        made.fitted = needs.fit != 0;
        add_environment(ours, made);
        for (const Product &build : needs.builds)
            made.notes.insert(made.notes.end(), build.notes.begin(), build.notes.end());
        return new accel_selection{std::move(made)};
    });
}

size_t accel_selection_device_count(const accel_selection *selection) {
    return selection != nullptr ? selection->devices.size() : 0;
}

const accel_device *accel_selection_device_at(const accel_selection *selection, size_t index) {
    return selection != nullptr ? device_at(selection->devices, index) : nullptr;
}

size_t accel_selection_candidate_count(const accel_selection *selection) {
    return selection != nullptr ? selection->candidates.size() : 0;
}

accel_status accel_selection_get_candidate(const accel_selection *selection, size_t index,
                                           accel_candidate *candidate) {
    return write_item(selection != nullptr ? &selection->candidates : nullptr, index, candidate,
                      to_candidate);
}

accel_status accel_selection_to_json(const accel_selection *selection, char **json,
                                     accel_error **error) {
    return produce(json, error,
                   [&] { return owned_string(to_json(required(selection, "selection"))); });
}

void accel_selection_free(accel_selection *selection) { delete selection; }

uint64_t accel_selection_share_at(const accel_selection *selection, size_t index) {
    return selection != nullptr && index < selection->shares.size() ? selection->shares[index] : 0;
}

accel_status accel_selection_get_variable(const accel_selection *selection, size_t index,
                                          accel_variable *variable) {
    return write_item(selection != nullptr ? &selection->environment : nullptr, index, variable,
                      [](const Variable &v) {
                          return accel_variable{0, 0, v.name.c_str(), c_string(v.value)};
                      });
}

const char *accel_selection_note_at(const accel_selection *selection, size_t index) {
    return selection != nullptr ? string_at(selection->notes, index) : nullptr;
}
