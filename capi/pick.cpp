#include "policy/pick.hpp"

#include <set>

#include "backends/registry.hpp"
#include "boundary.hpp"
#include "discovery/default_system.hpp"
#include "discovery/discover.hpp"
#include "formats/json_writer.hpp"
#include "os/environment.hpp"
#include "policy/device_name.hpp"
#include "policy/selection.hpp"
#include "products/kinds.hpp"

using namespace libaccel;
using namespace libaccel::capi;

namespace {

constexpr size_t most_builds = 256;

Product to_any_build(const accel_build &given) {
    const bool has_code = given.architectures != nullptr || given.binary != nullptr;
    if (given.kind != nullptr) {
        if (has_code) refuse("give a kind, a list of architectures or a binary, and only one");
        return read_kind(given.kind, to_sources(given, ""));
    }
    Product build;
    if (!has_code && given.toolkit == 0 && given.more_binaries == nullptr) {
        build.kind = BuildKind{.unchecked = true};
        return build;
    }
    build = to_product(given);
    // Unless its libraries are looked at, a file with no GPU code may still be a GPU build.
    if (given.follow != 0) infer_kind(build);
    return build;
}

Product to_named_build(const accel_build &given) {
    const std::string name = given.name != nullptr ? given.name : "";
    try {
        Product build = to_any_build(given);
        build.name = name;
        return build;
    } catch (const Error &error) {
        if (name.empty()) throw;
        fail(error.status(), "build {}: {}", quote(name), error.what());
    }
}

// The caller's sizeof is the array's stride.
std::vector<Product> to_builds(const accel_build *array, size_t count) {
    if (count == 0 || count > most_builds) refuse("give from 1 to {} builds", most_builds);
    const size_t stride = read_build(array).struct_size;
    std::vector<Product> builds;
    for (size_t i = 0; i < count; i++) {
        const accel_build given = read_build(reinterpret_cast<const char *>(array) + i * stride);
        if (given.struct_size != stride) refuse("the builds differ in their struct_size");
        builds.push_back(to_named_build(given));
    }
    return builds;
}

void require_distinct_names(const std::vector<Product> &builds) {
    std::set<std::string_view> names;
    for (const Product &build : builds) {
        if (build.name.empty()) refuse("each build needs a name");
        if (!names.insert(build.name).second) refuse("two builds are named {}", quote(build.name));
    }
}

// `named`, and those that a device's name in ACCEL_DEVICE or `among` needs.
Backends with_choices(Backends named, const Requirements &needs, const Options &options) {
    const auto choice =
        options.ignore_environment ? std::nullopt : os::nonempty_variable("ACCEL_DEVICE");
    // A name such as gpu:1 is to mean what it means to a selection.
    if (choice || !needs.among.empty()) named = named | default_backends();
    if (const auto backend = backend_named(choice.value_or(""))) named.set(*backend);
    return named;
}

System discover_with_needs(Options options, const Requirements &needs) {
    options.free_memory |=
        needs.fit != 0 || needs.min_free_memory != 0 || needs.prefer == Preference::capacity;
    options.topology |= needs.fit != 0 || needs.prefer == Preference::connected;
    return discover(options);
}

System discover_for(const std::vector<Product> &builds, const Requirements &needs) {
    Options options;
    options.isolation = Isolation::process;
    options.backends = with_choices(backends_for(builds, needs), needs, options);
    return discover_with_needs(options, needs);
}

// Those that the command asks for the same selection.
Backends backends_to_select_from(const Requirements &needs, const Options &options) {
    Backends backends = with_choices(default_backends() | backends_named(needs), needs, options);
    const auto is_general = [&](const BackendRow &row) {
        return row.vendor.empty() && row.backend != Backend::cpu && backends.has(row.backend);
    };
    // A card's handles in an API of no one vendor are ranked by the figures of its vendor's own.
    const bool all = needs.type == DeviceType::accelerator;
    const bool figures = std::ranges::any_of(backend_rows(), is_general);
    for (const BackendRow &row : backend_rows()) {
        if (all || (figures && !row.vendor.empty())) backends.set(row.backend);
    }
    return backends;
}

}  // namespace

accel_status accel_backends_named(const accel_requirements *requirements, const accel_build *builds,
                                  size_t count, uint32_t *backends, accel_error **error) {
    return produce(backends, error, [&] {
        const Requirements needs = to_requirements(requirements);
        const Backends named =
            backends_for(count > 0 ? to_builds(builds, count) : std::vector<Product>(), needs);
        return static_cast<uint32_t>(named.bits());
    });
}

accel_status accel_discover_for(const accel_options *options,
                                const accel_requirements *requirements, accel_system **system,
                                accel_error **error) {
    return produce(system, error, [&] {
        const Requirements needs = to_requirements(requirements);
        require_consistent(needs);
        Options ours = to_options(options);
        if (!ours.backends) ours.backends = backends_to_select_from(needs, ours);
        return hand_over(discover_with_needs(ours, needs));
    });
}

accel_status accel_pick_create(const accel_system *system, const accel_build *builds, size_t count,
                               const accel_requirements *requirements, accel_pick **pick,
                               accel_error **error) {
    return produce(pick, error, [&] {
        const Requirements needs = to_requirements(requirements);
        if (!needs.builds.empty())
            refuse("a pick has builds of its own, so its requirements take none");
        const std::vector<Product> built = to_builds(builds, count);
        require_distinct_names(built);
        std::unique_ptr<const System> owned;
        if (system == nullptr) owned = std::make_unique<const System>(discover_for(built, needs));
        const System &ours =
            owned ? *owned : looking_at(*unwrap(system), backends_for(built, needs));
        return new accel_pick{pick_build(ours, built, needs), &ours, std::move(owned)};
    });
}

const char *accel_pick_build(const accel_pick *pick) {
    return pick != nullptr ? c_string(pick->build) : nullptr;
}

size_t accel_pick_device_count(const accel_pick *pick) {
    return pick != nullptr ? pick->selection.devices.size() : 0;
}

const accel_device *accel_pick_device_at(const accel_pick *pick, size_t index) {
    return pick != nullptr ? device_at(pick->selection.devices, index) : nullptr;
}

const accel_selection *accel_pick_selection(const accel_pick *pick) {
    return pick != nullptr ? reinterpret_cast<const accel_selection *>(&pick->selection) : nullptr;
}

const accel_system *accel_pick_system(const accel_pick *pick) {
    return pick != nullptr ? wrap(pick->system) : nullptr;
}

accel_status accel_pick_get_candidate(const accel_pick *pick, size_t index,
                                      accel_candidate *candidate) {
    return write_item(pick != nullptr ? &pick->candidates : nullptr, index, candidate,
                      to_candidate);
}

accel_status accel_pick_to_json(const accel_pick *pick, char **json, accel_error **error) {
    return produce(json, error, [&] { return owned_string(to_json(required(pick, "pick"))); });
}

void accel_pick_free(accel_pick *pick) { delete pick; }
