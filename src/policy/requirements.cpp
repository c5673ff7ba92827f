#include "policy/requirements.hpp"

#include "model/text.hpp"
#include "policy/compatibility.hpp"
#include "policy/dtype_choice.hpp"

namespace libaccel {
namespace {

template <class Sentence>
Assessment reject(Reason reason, std::string *why, Sentence sentence) {
    if (why != nullptr) *why = sentence();
    return {reason};
}

std::string describe_shortfall(std::optional<std::uint64_t> have, std::uint64_t need,
                               const char *what) {
    if (!have) return text("its {} is unknown, and {} is required", what, gibibytes(need));
    return text("it has {} of {}, and {} is required", gibibytes(*have), what, gibibytes(need));
}

std::string missing_features(const Device &device, Features required) {
    std::vector<std::string> names;
    for (const Feature feature : all_of_enum<Feature>()) {
        if (required.has(feature) && !device.has(feature)) names.emplace_back(name_of(feature));
    }
    return "it lacks " + join(names, ", ");
}

Assessment assess_builds(const System &system, ComputeCapability gpu,
                         const std::vector<Build> &builds, std::string *why) {
    const Build *chosen = nullptr;
    Fit best;
    for (const Build &build : builds) {
        const Fit fit = judge_fit(build, gpu, system.cuda_driver);
        if (chosen == nullptr || fit.verdict > best.verdict) {
            chosen = &build;
            best = fit;
        }
    }
    if (why != nullptr) *why = describe_fit(best, *chosen, gpu, system.cuda_driver);
    if (best.verdict == Verdict::no) return {best.obstacle};
    return {std::nullopt, best.verdict == Verdict::partial};
}

Assessment assess_cuda(const System &system, const Device &device, const Requirements &needs,
                       std::string *why) {
    if (!needs.min_capability && needs.builds.empty()) return {};
    if (device.backend != Backend::cuda) {
        return reject(Reason::wrong_backend, why,
                      [] { return "only a CUDA device can meet a CUDA requirement"; });
    }
    if (!device.capability) {
        return reject(
            needs.min_capability ? Reason::compute_capability_too_low : Reason::no_kernel_image,
            why, [] { return "its compute capability is unknown"; });
    }
    if (device.capability < needs.min_capability) {
        return reject(Reason::compute_capability_too_low, why, [&] {
            return text("its compute capability is {}, and {} is required",
                        to_string(*device.capability), to_string(*needs.min_capability));
        });
    }
    if (!needs.builds.empty()) return assess_builds(system, *device.capability, needs.builds, why);
    return {};
}

}  // namespace

Assessment assess(const System &system, const Device &device, const Requirements &needs,
                  std::string *why) {
    if (!device.usable) {
        return reject(Reason::not_usable, why, [&] {
            return "it is not usable: " + device.error.value_or("its compute mode is prohibited");
        });
    }
    const Assessment cuda = assess_cuda(system, device, needs, why);
    if (cuda.failure) return cuda;
    if (needs.dtype && !keeps_dtype(device, *needs.dtype)) {
        return reject(Reason::dtype_unsupported, why,
                      [&] { return describe_level(device, *needs.dtype); });
    }
    if (!device.features.value_or(Features{}).has_all(needs.features)) {
        return reject(Reason::feature_missing, why,
                      [&] { return missing_features(device, needs.features); });
    }
    if (device.total_memory.value_or(0) < needs.min_memory) {
        return reject(Reason::not_enough_memory, why, [&] {
            return describe_shortfall(device.total_memory, needs.min_memory, "memory");
        });
    }
    if (device.free_memory.value_or(0) < needs.min_free_memory) {
        return reject(Reason::not_enough_memory, why, [&] {
            return describe_shortfall(device.free_memory, needs.min_free_memory, "free memory");
        });
    }
    return cuda;
}

}  // namespace libaccel
