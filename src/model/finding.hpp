#pragma once

#include <optional>
#include <string>

#include "model/enums.hpp"

namespace libaccel {

struct Device;

enum class FindingCode {
    cuda_driver_missing,
    cuda_driver_stub,
    cuda_driver_unloadable,
    cuda_devices_hidden,
    cuda_no_device,
    cuda_visible_devices_invalid,
    cuda_fabric_not_ready,
    cuda_driver_mismatch,
    cuda_compat_unsupported,
    cuda_init_failed,
    cuda_runtime_too_new,
    cuda_driver_off_path,
    cuda_driver_namesake,
    cuda_vgpu_unlicensed,
    cuda_visible_devices_cut_short,
    hip_no_device,
    hip_runtime_unloadable,
    hip_node_unreadable,
    hip_devices_hidden,
    hip_visible_devices_cut_short,
    hip_override_invalid,
    hip_override_unsafe,
    hip_override_in_effect,
    hip_integrated_visible,
    hip_order_differs,
    probe_timeout,
    probe_crashed,
    probe_incomplete,
    backend_missing,
    backend_failed,
    gpu_not_reached,
    device_query_failed,
    device_prohibited,
    device_exclusive,
    device_choice_invalid,
    unknown_architecture,
    cpu_limited,
    discovery_failed,
    snapshot_incomplete,
};
inline constexpr auto finding_codes = name_table(
    "cuda-driver-missing", "cuda-driver-stub", "cuda-driver-unloadable", "cuda-devices-hidden",
    "cuda-no-device", "cuda-visible-devices-invalid", "cuda-fabric-not-ready",
    "cuda-driver-mismatch", "cuda-compat-unsupported", "cuda-init-failed", "cuda-runtime-too-new",
    "cuda-driver-off-path", "cuda-driver-namesake", "cuda-vgpu-unlicensed",
    "cuda-visible-devices-cut-short", "hip-no-device", "hip-runtime-unloadable",
    "hip-node-unreadable", "hip-devices-hidden", "hip-visible-devices-cut-short",
    "hip-override-invalid", "hip-override-unsafe", "hip-override-in-effect",
    "hip-integrated-visible", "hip-order-differs", "probe-timeout", "probe-crashed",
    "probe-incomplete", "backend-missing", "backend-failed", "gpu-not-reached",
    "device-query-failed", "device-prohibited", "device-exclusive", "device-choice-invalid",
    "unknown-architecture", "cpu-limited", "discovery-failed", "snapshot-incomplete");
constexpr Names names_of(FindingCode /*tag*/) { return {"finding code", finding_codes}; }

// For a machine that simply has no such GPU.
inline constexpr const char *no_remedy_needed = "None is needed.";

struct Finding {
    FindingCode code;
    Severity severity;
    std::string message;
    std::string remedy;
    const Device *device = nullptr;
    std::string_view rule{};  // the row of a diagnosis that gave it, if one did
    // The PCI address of a GPU that its vendor's own API will never reach.
    std::optional<std::string> left_to_other_apis{};
    std::optional<Backend> backend{};  // if it is about an API as a whole
};

}  // namespace libaccel
