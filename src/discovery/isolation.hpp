#pragma once

#include "backends/registry.hpp"
#include "discovery/options.hpp"
#include "os/child.hpp"

// Both ends of isolated discovery. The request is the helper's arguments, and carries a version.
// The helper gives three answers on its standard output. The first is its version, which shows that
// it has started. The others are snapshots: the probe's report, then that report with what other
// libraries added, or an empty answer if there is nothing to add.
namespace libaccel {

// Asks each driver in a helper of its own, side by side, under one deadline.
std::vector<BackendReport> probe_in_helpers(std::span<const Probe> probes, const Options &options,
                                            os::Clock::time_point deadline);

// The helper's whole job, which ends the process. It returns only if the arguments are not those
// that this library passes.
void serve_probe(std::span<const std::string> arguments, bool own_program);

// Does that job if this library started the program for it. Otherwise it makes the program the
// helper of later discoveries.
void offer_program_as_helper(std::span<const std::string> arguments);

}  // namespace libaccel
