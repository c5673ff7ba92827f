#include "policy/require.hpp"

#include <algorithm>

#include "backends/registry.hpp"
#include "model/error.hpp"
#include "policy/device_name.hpp"
#include "policy/selection.hpp"

namespace libaccel {
namespace {

constexpr std::string_view use_another =
    "Use a machine whose GPU suits this program, or a build of it that suits this machine.";

struct Obstacle {
    const char *code;
    std::string cause;
    std::string remedy{};  // empty if only another GPU or build will do
};

Obstacle obstacle_of(const Finding &finding) {
    return {name_of(finding.code), finding.message,
            finding.remedy == no_remedy_needed ? "" : finding.remedy};
}

bool was_in_the_running(const Candidate &candidate) {
    return candidate.code != Reason::not_listed && candidate.code != Reason::same_device &&
           candidate.code != Reason::wrong_type && candidate.code != Reason::wrong_backend;
}

const char *remedy_for(Reason reason, const Device &device, const Requirements &needs) {
    if (reason == Reason::driver_too_old || reason == Reason::ptx_too_new)
        return "Update the GPU's driver.";
    if (reason == Reason::library_missing) return "Install the library that is missing.";
    if (reason == Reason::no_kernel_image && device.effective_arch &&
        device.effective_arch != device.arch)
        return "Unset the variable that overrides the GPU's target, or use a build for that "
               "target.";
    const std::uint64_t size = std::max({needs.min_memory, needs.min_free_memory, needs.fit});
    if (reason != Reason::not_enough_memory || device.total_memory.value_or(0) < size) return "";
    return device.free_memory
               ? "Close other programs that hold the GPU's memory."
               : "Discover with query_free_memory, where the driver can report free memory.";
}

Obstacle obstacle_of(const Candidate &candidate, const Device &device, const System &system,
                     const Requirements &needs) {
    for (const Finding &finding : system.findings) {
        if (candidate.code == Reason::not_usable && finding.device == &device)
            return obstacle_of(finding);
    }
    const std::string name = device.name.value_or("");
    return {name_of(candidate.code),
            text("{}{}: {}.", device.id, name.empty() ? "" : " (" + name + ')', candidate.message),
            remedy_for(candidate.code, device, needs)};
}

// What stops the APIs that the program needs comes first, and of that what can be mended. Any
// other API's trouble is no cause.
std::vector<Obstacle> obstacles(const System &system, const Selection &selection,
                                const Requirements &needs) {
    const Backends named = backends_named(needs);
    const Backends needed = named.bits() != 0 ? named : system.asked;
    std::vector<Obstacle> found;
    std::vector<Obstacle> unusable;  // these were not judged, so mending one may not help
    std::vector<Obstacle> lesser;
    for (std::size_t i = 0; i < selection.candidates.size(); i++) {
        const Candidate &candidate = selection.candidates[i];
        if (i >= system.devices.size()) {
            lesser.push_back({name_of(candidate.code), candidate.message + '.'});
        } else if (const Device &device = system.devices[i]; was_in_the_running(candidate)) {
            auto &ours = device.usable ? found : unusable;
            (needed.has(device.backend) ? ours : lesser)
                .push_back(obstacle_of(candidate, device, system, needs));
        }
    }
    for (const Finding &finding : system.findings) {
        const auto api = finding.backend;
        if ((api && needed.has(*api) && system.by_backend[*api].empty()) ||
            finding.code == FindingCode::discovery_failed)
            found.push_back(obstacle_of(finding));
    }
    std::stable_partition(found.begin(), found.end(),
                          [](const Obstacle &each) { return !each.remedy.empty(); });
    found.insert(found.end(), unusable.begin(), unusable.end());
    for (const BackendRow &row : backend_rows()) {
        if (row.backend == Backend::cpu || !needed.has(row.backend) ||
            system.asked.has(row.backend))
            continue;
        found.push_back({name_of(Reason::not_found),
                         text("{} was not asked for its devices.", row.title),
                         text("Discover with the backend {}.", name_of(row.backend))});
    }
    found.insert(found.end(), lesser.begin(), lesser.end());
    return found;
}

}  // namespace

const Device &require_device(const System &system, Requirements needs) {
    needs.no_fallback = true;
    const Selection selection = select(system, needs);
    if (!selection.devices.empty()) return *selection.devices.front();

    constexpr std::size_t most = 8;
    std::vector<Obstacle> found = obstacles(system, selection, needs);
    if (found.size() > most) found.erase(found.begin() + most, found.end());
    // Said even where there is no GPU to refuse it, as on the machine of the program's author.
    if (!needs.builds.empty() && needs.builds.front().apis.bits() == 0) {
        found.push_back({name_of(Reason::no_kernel_image), "The binary holds no code for any GPU.",
                         "Name the file that holds the kernels, or set `follow` to look in the "
                         "libraries that it needs."});
    }
    if (system.user_choice && !is_automatic(*system.user_choice)) {
        found.push_back(
            {name_of(Reason::not_listed),
             text("ACCEL_DEVICE is {}, so no other device was tried.", quote(*system.user_choice)),
             "Unset ACCEL_DEVICE, or set it to another device."});
    }
    if (found.empty()) fail(ACCEL_ERROR_NOT_FOUND, "{}", describe_failure(selection));

    std::string message = "this program has no device that it can use";
    std::vector<std::string> remedies;
    for (const Obstacle &obstacle : found) {
        message += "\n  " + obstacle.cause;
        if (!obstacle.remedy.empty() && std::ranges::count(remedies, obstacle.remedy) == 0)
            remedies.push_back(obstacle.remedy);
    }
    if (remedies.empty()) remedies.emplace_back(use_another);
    for (const std::string &remedy : remedies) message += "\n  Remedy: " + remedy;
    throw Error(ACCEL_ERROR_NOT_FOUND, message, found.front().code);
}

}  // namespace libaccel
