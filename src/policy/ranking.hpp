#pragma once

#include "policy/requirements.hpp"

namespace libaccel {

// The figures that a score is made of. Each is one that all the devices of a tier have.
struct Basis {
    enum class Compute { none, units_times_clock, fp32, dtype };
    enum class Memory { none, total, free };

    Compute compute = Compute::none;
    bool bandwidth = false;
    Memory capacity = Memory::none;
};

struct Ranked {
    const Device *device = nullptr;
    std::size_t position = 0;  // in `among`, else in discovery
    bool partial = false;
    Basis basis{};
    double score = 0;
};

// Puts the devices that passed in order, best first.
void rank(std::vector<Ranked> &passed, const Requirements &needs);

// What a device was ranked by, and why it is behind another.
std::string describe_standing(const Ranked &entry, const Requirements &needs);
std::string describe_defeat(const Ranked &entry, const Ranked &winner, const Requirements &needs);

}  // namespace libaccel
