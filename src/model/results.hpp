#pragma once

#include "model/build.hpp"
#include "model/system.hpp"

// Answers that come with their reasons.
namespace libaccel {

enum class Reason {
    selected,
    fallback,
    outranked,
    too_few,
    not_found,
    not_usable,
    wrong_type,
    wrong_backend,
    same_device,
    not_listed,
    compute_capability_too_low,
    no_kernel_image,
    ptx_too_new,
    driver_too_old,
    no_cuda_code,
    dtype_unsupported,
    not_enough_memory,
    feature_missing,
};
inline constexpr auto reason_codes =
    name_table("selected", "fallback", "outranked", "too-few", "not-found", "not-usable",
               "wrong-type", "wrong-backend", "same-device", "not-listed",
               "compute-capability-too-low", "no-kernel-image", "ptx-too-new", "driver-too-old",
               "no-cuda-code", "dtype-unsupported", "not-enough-memory", "feature-missing");
constexpr Names names_of(Reason /*tag*/) { return {"reason", reason_codes}; }

struct Candidate {
    std::string name;
    Reason code;
    std::string message;
};

struct Selection {
    std::vector<const Device *> devices;
    std::vector<Candidate> candidates;
};

struct Pick {
    std::optional<std::string> build;
    std::vector<const Device *> devices;
    std::vector<Candidate> candidates;
};

enum class Verdict { no = 1, partial, jit, native };
inline constexpr auto verdict_names = name_table("", "no", "partial", "jit", "native");
constexpr Names names_of(Verdict /*tag*/) { return {"verdict", verdict_names}; }

struct CheckResult {
    const Device *device = nullptr;
    std::optional<ComputeCapability> capability;
    Verdict verdict = Verdict::no;
    bool passed = false;
    std::uint64_t loadable_modules = 0;
    std::optional<std::string> via;
    std::optional<Reason> code;
    std::string message;
};

struct TargetUse {
    Image image;  // with the newest PTX version among the modules
    std::string name;
    std::uint64_t modules = 0;
};

struct Check {
    Build build;
    std::uint64_t module_count = 0;
    std::vector<TargetUse> targets;
    std::vector<CheckResult> results;
    bool passed = false;
};

enum class TritonCode {
    available,
    not_linux,
    no_gpu,
    no_python,
    python_too_old,
    not_installed,
    import_failed,
    timeout,
};
inline constexpr auto triton_codes =
    name_table("available", "not-linux", "no-gpu", "no-python", "python-too-old", "not-installed",
               "import-failed", "timeout");
constexpr Names names_of(TritonCode /*tag*/) { return {"Triton code", triton_codes}; }

}  // namespace libaccel
