#pragma once

#include "model/results.hpp"

// Which of a build's images a GPU and its driver can load.
namespace libaccel {

struct Fit {
    Verdict verdict = Verdict::no;
    std::uint64_t loadable = 0;  // modules
    std::uint64_t compiled = 0;  // of those, how many come from PTX
    std::uint64_t total = 0;
    std::optional<Target> via;
    std::optional<Reason> obstacle;  // why some or all modules cannot load
    PtxVersion blocked_ptx;          // the newest that is too new for the driver
};

// Allocates nothing, so that selection can call it for every device.
Fit judge_fit(const Build &build, ComputeCapability gpu, std::optional<CudaVersion> driver);

// The fit as a sentence, with the remedy.
std::string describe_fit(const Fit &fit, const Build &build, ComputeCapability gpu,
                         std::optional<CudaVersion> driver);

// "a driver of CUDA 13 or later (release 580)".
std::string driver_needed_for(CudaVersion toolkit);

// The oldest toolkit that writes this version of PTX, which is also the oldest driver to read it.
std::optional<CudaVersion> first_cuda_with(PtxVersion ptx);

}  // namespace libaccel
