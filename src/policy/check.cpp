#include "policy/check.hpp"

#include <algorithm>

#include "policy/compatibility.hpp"

namespace libaccel {
namespace {

Check summarize(Build build) {
    Check check;
    std::map<Target, TargetUse> uses;
    for (const ModuleGroup &module : build.modules) {
        if (!module.has_code) continue;
        check.module_count += module.count;
        const Image *previous = nullptr;
        for (const Image &image : module.images) {
            TargetUse &use = uses[image.target];
            use.image = {image.target, std::max(use.image.ptx, image.ptx)};
            if (previous == nullptr || previous->target != image.target)
                use.modules += module.count;
            previous = &image;
        }
    }
    for (auto &[target, use] : uses) {
        use.name = to_string(target);
        check.targets.push_back(std::move(use));
    }
    check.build = std::move(build);
    return check;
}

CheckResult judge(const Build &build, ComputeCapability gpu, std::optional<CudaVersion> driver,
                  bool strict) {
    const Fit fit = judge_fit(build, gpu, driver);
    CheckResult result;
    result.capability = gpu;
    result.verdict = fit.verdict;
    result.passed = fit.verdict >= (strict ? Verdict::jit : Verdict::partial);
    result.loadable_modules = fit.loadable;
    if (fit.via) result.via = to_string(*fit.via);
    result.code = fit.obstacle;
    result.message = describe_fit(fit, build, gpu, driver);
    return result;
}

CheckResult unusable(const Device &device) {
    CheckResult result;
    result.capability = device.capability;
    result.code = Reason::not_usable;
    result.message =
        device.usable ? "its compute capability is unknown" : "the device is not usable";
    return result;
}

bool passed(const CheckResult &result) { return result.passed; }

}  // namespace

void infer_toolkit_from_ptx(Build &build) {
    for (const ModuleGroup &module : build.modules) {
        for (const Image &image : module.images) {
            build.toolkit = std::max(build.toolkit, first_cuda_with(image.ptx));
        }
    }
}

Check check_system(Build build, const System &system, bool strict) {
    Check check = summarize(std::move(build));
    for (const Device *gpu : system.by_backend[Backend::cuda]) {
        check.results.push_back(
            gpu->usable && gpu->capability
                ? judge(check.build, *gpu->capability, system.cuda_driver, strict)
                : unusable(*gpu));
        check.results.back().device = gpu;
    }
    check.passed = std::any_of(check.results.begin(), check.results.end(), passed);
    return check;
}

Check check_capabilities(Build build, std::span<const ComputeCapability> gpus,
                         std::optional<CudaVersion> driver, bool strict) {
    Check check = summarize(std::move(build));
    for (const ComputeCapability gpu : gpus) {
        check.results.push_back(judge(check.build, gpu, driver, strict));
    }
    check.passed = !gpus.empty() && std::all_of(check.results.begin(), check.results.end(), passed);
    return check;
}

}  // namespace libaccel
