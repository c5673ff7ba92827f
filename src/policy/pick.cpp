#include "policy/pick.hpp"

#include <algorithm>

#include "model/text.hpp"
#include "policy/compatibility.hpp"
#include "policy/selection.hpp"

namespace libaccel {
namespace {

using Gpus = std::vector<const Device *>;

Fit fit_on(const System &system, const Build &build, const Device &gpu) {
    return judge_fit(build, *gpu.capability, system.cuda_driver);
}

std::string describe_on(const System &system, const Build &build, const Device &gpu) {
    return text(
        "on {}, {}", gpu.id,
        describe_fit(fit_on(system, build, gpu), build, *gpu.capability, system.cuda_driver));
}

// The CUDA devices that the requirements allow, best first.
Gpus eligible_gpus(const Selection &selection) {
    Gpus gpus = selection.devices;
    std::erase_if(gpus, [](const Device *device) { return !device->capability; });
    return gpus;
}

bool holds_host(const Selection &selection) {
    return std::any_of(selection.devices.begin(), selection.devices.end(),
                       [](const Device *device) { return device->is_host(); });
}

Gpus those_running(const System &system, const Build &build, Gpus gpus) {
    std::erase_if(gpus, [&](const Device *gpu) {
        return fit_on(system, build, *gpu).verdict == Verdict::no;
    });
    return gpus;
}

// Why a CUDA build is not the answer, given the GPUs that it was held against.
Candidate passed_over(const System &system, const Build &build, const Pick &pick,
                      const Gpus &gpus) {
    const Device &best = *gpus.front();
    const Fit fit = fit_on(system, build, best);
    if (fit.verdict != Verdict::no) {
        return {build.name, Reason::outranked,
                text("{} is listed before it, and runs on {} too", *pick.build, best.id)};
    }
    const Gpus others = those_running(system, build, gpus);
    return {
        build.name, *fit.obstacle,
        describe_on(system, build, best) +
            (others.empty() ? "" : text("; it runs on {}, which ranks lower", others.front()->id))};
}

Candidate without_a_gpu(const System &system, const Build &build, const Selection &selection) {
    // The candidates start with CUDA's devices, and the host follows them.
    if (selection.candidates[system.by_backend[Backend::cuda].size()].code == Reason::selected) {
        return {build.name, Reason::not_listed, "the CPU was asked for by name"};
    }
    for (std::size_t i = 0; i < system.by_backend[Backend::cuda].size(); i++) {
        const Candidate &gpu = selection.candidates[i];
        if (gpu.code != Reason::not_listed)
            return {build.name, gpu.code, text("{}: {}", gpu.name, gpu.message)};
    }
    const Candidate &last = selection.candidates.back();
    return {build.name, Reason::not_found,
            last.code == Reason::not_found ? last.message : "there is no CUDA device"};
}

}  // namespace

Pick pick_build(const System &system, const std::vector<Build> &builds, Requirements needs) {
    needs.count = count_all;
    const Selection unconstrained = select(system, needs);
    std::copy_if(builds.begin(), builds.end(), std::back_inserter(needs.builds),
                 [](const Build &build) { return !build.cpu_only; });
    // With no CUDA build to run, no GPU can pass.
    if (needs.builds.empty()) needs.builds.emplace_back();
    const Selection selection = select(system, needs);
    const Gpus running = eligible_gpus(selection);
    const bool cpu_allowed = holds_host(selection) || holds_host(unconstrained);

    const auto chosen = std::find_if(builds.begin(), builds.end(), [&](const Build &build) {
        if (running.empty()) return build.cpu_only && cpu_allowed;
        return !build.cpu_only && fit_on(system, build, *running.front()).verdict != Verdict::no;
    });
    Pick pick;
    if (chosen != builds.end()) {
        pick.build = chosen->name;
        pick.devices =
            running.empty() ? Gpus{&system.host()} : those_running(system, *chosen, running);
    }

    const Gpus gpus = running.empty() ? eligible_gpus(unconstrained) : running;
    const auto explain = [&](const Build &build) -> Candidate {
        if (build.name == pick.build) {
            if (build.cpu_only)
                return {build.name, Reason::fallback, "no CUDA build has a GPU to run on"};
            return {build.name, Reason::selected, describe_on(system, build, *running.front())};
        }
        if (build.cpu_only) {
            if (pick.build)
                return {build.name, Reason::outranked, *pick.build + " comes before it"};
            return {build.name, Reason::not_listed, "falling back to the CPU is ruled out"};
        }
        return gpus.empty() ? without_a_gpu(system, build, unconstrained)
                            : passed_over(system, build, pick, gpus);
    };
    for (const Build &build : builds) pick.candidates.push_back(explain(build));
    return pick;
}

}  // namespace libaccel
