#pragma once

#include "backends/probe.hpp"
#include "discovery/options.hpp"

// Both ends of isolated discovery. The helper takes its settings as arguments, and answers with
// two lines of snapshot JSON: the probe's report, then the report with its extras, or an empty
// line if there are none.
namespace libaccel {

// Probes each driver in a helper of its own, side by side, under one deadline.
std::vector<BackendReport> probe_in_helpers(Drivers drivers, const ProbeSettings &settings,
                                            const Options &options);

// The helper's whole job. False if the arguments are not those that the library passes.
bool serve_probe(std::span<const std::string_view> arguments);

}  // namespace libaccel
