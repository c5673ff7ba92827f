#include "policy/require.hpp"

#include <algorithm>

#include "model/error.hpp"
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

Obstacle obstacle_of(const Candidate &candidate, const Device &device, const System &system) {
    for (const Finding &finding : system.findings) {
        if (candidate.code == Reason::not_usable && finding.device == &device)
            return obstacle_of(finding);
    }
    const bool old_driver =
        candidate.code == Reason::driver_too_old || candidate.code == Reason::ptx_too_new;
    return {name_of(candidate.code),
            text("{}{}: {}.", device.id,
                 device.name.value_or("").empty() ? "" : text(" ({})", *device.name),
                 candidate.message),
            old_driver ? "Update the GPU's driver." : ""};
}

// What stops the APIs that the program needs comes first. Any other API's trouble is no cause.
std::vector<Obstacle> obstacles(const System &system, const Selection &selection, Backends needed) {
    std::vector<Obstacle> found;
    std::vector<Obstacle> lesser;
    for (std::size_t i = 0; i < selection.candidates.size(); i++) {
        const Candidate &candidate = selection.candidates[i];
        if (i >= system.devices.size()) {
            lesser.push_back({name_of(candidate.code), candidate.message + '.'});
        } else if (const Device &device = system.devices[i]; was_in_the_running(candidate)) {
            (needed.has(device.backend) ? found : lesser)
                .push_back(obstacle_of(candidate, device, system));
        }
    }
    for (const Finding &finding : system.findings) {
        const auto api = finding.backend;
        if ((api && needed.has(*api) && system.by_backend[*api].empty()) ||
            finding.code == FindingCode::discovery_failed)
            found.push_back(obstacle_of(finding));
    }
    found.insert(found.end(), lesser.begin(), lesser.end());
    return found;
}

}  // namespace

const Device &require_device(const System &system, Requirements needs) {
    needs.no_fallback = true;
    const Selection selection = select(system, needs);
    if (!selection.devices.empty()) return *selection.devices.front();

    const Backends named = backends_named(needs);
    auto found = obstacles(system, selection, named.bits() != 0 ? named : system.asked);
    if (found.empty()) fail(ACCEL_ERROR_NOT_FOUND, "{}", describe_failure(selection));
    constexpr std::size_t most = 8;
    if (found.size() > most) found.erase(found.begin() + most, found.end());
    std::string message = "no device here can run this program";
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
