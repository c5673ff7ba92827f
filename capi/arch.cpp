#include "boundary.hpp"
#include "vendors/amd/architecture.hpp"
#include "vendors/nvidia/architecture.hpp"
#include "vendors/nvidia/odd_models.hpp"
#include "vendors/vendor.hpp"

using namespace libaccel;
using namespace libaccel::capi;

namespace {

Device gpu_named(const char *name) {
    return libaccel::imagine_gpu(&required(name, "name"), std::nullopt);
}

accel_arch_properties properties_of(const Device &gpu) {
    accel_arch_properties ours{};
    copy_text(ours.name, *gpu.arch);
    ours.backend = static_cast<accel_backend>(gpu.backend);
    ours.generation = gpu.generation;
    ours.cores_per_sm = static_cast<uint32_t>(gpu.cores.value_or(0));
    ours.tensor_cores_per_sm = static_cast<uint32_t>(gpu.tensor_cores.value_or(0));
    ours.compute_capability = to_number(gpu.capability.value_or(ComputeCapability{}));
    if (const auto *row = gpu.capability ? nvidia::find_architecture(*gpu.capability) : nullptr) {
        ours.first_toolkit = to_number(row->first_toolkit.value_or(CudaVersion{}));
        ours.last_toolkit = to_number(row->last_toolkit.value_or(CudaVersion{}));
        ours.tegra = row->is(nvidia::Architecture::tegra) ? 1 : 0;
    }
    if (const auto *row = amd::find_architecture(*gpu.arch);
        row != nullptr && !row->generic.empty())
        ours.generic_target = row->generic.data();  // a whole literal
    return ours;
}

}  // namespace

accel_status accel_arch_describe(const char *name, accel_arch_properties *properties,
                                 accel_error **error) {
    return guarded(error, [&] {
        if (write_struct(properties, properties_of(gpu_named(name))) != ACCEL_OK)
            refuse("properties is NULL, or its struct_size is not set");
    });
}

accel_level accel_arch_named_dtype_level(const char *name, accel_dtype dtype) {
    const auto key = from_value<Dtype>(dtype);
    accel_level level = 0;
    if (key)
        produce(&level, nullptr,
                [&] { return static_cast<accel_level>(gpu_named(name).dtypes[*key]); });
    return level;
}

bool accel_arch_named_has_feature(const char *name, const char *feature) {
    const auto known = feature != nullptr ? find_name<Feature>(feature) : std::nullopt;
    bool answer = false;
    if (known) produce(&answer, nullptr, [&] { return gpu_named(name).has(*known); });
    return answer;
}

accel_status accel_arch_get_properties(uint32_t capability, accel_arch_properties *properties) {
    const auto cc = capability_from_number(capability);
    // So short a string needs no memory.
    return cc ? accel_arch_describe(to_string(*cc).c_str(), properties, nullptr)
              : ACCEL_ERROR_INVALID_ARGUMENT;
}

accel_level accel_arch_dtype_level(uint32_t capability, accel_dtype dtype) {
    const auto cc = capability_from_number(capability);
    const auto key = from_value<Dtype>(dtype);
    return cc && key ? static_cast<accel_level>(nvidia::architecture_dtypes(*cc)[*key]) : 0;
}

bool accel_arch_has_feature(uint32_t capability, const char *feature) {
    const auto cc = capability_from_number(capability);
    const auto known = feature != nullptr ? find_name<Feature>(feature) : std::nullopt;
    return cc && known && nvidia::architecture_features(*cc).has(*known);
}

bool accel_arch_at_least(uint32_t capability, uint32_t major, uint32_t minor) {
    const auto cc = capability_from_number(capability);
    return cc && *cc >= ComputeCapability{major, minor};
}

bool accel_arch_supports_toolkit(uint32_t capability, uint32_t toolkit) {
    const auto cc = capability_from_number(capability);
    const auto version = cuda_version_from_number(toolkit);
    return cc && version && nvidia::toolkit_can_target(*version, *cc);
}

bool accel_arch_is_model(uint32_t capability, const char *name, const char *model) {
    bool answer = false;
    produce(&answer, nullptr, [&] {
        return nvidia::is_model(to_capability(capability), &required(name, "name"),
                                &required(model, "model"));
    });
    return answer;
}
