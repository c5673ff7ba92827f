#pragma once

#include "discovery/options.hpp"
#include "model/system.hpp"

namespace libaccel {

System discover(Options options);

System load_snapshot(const std::string &path, const Options &options);
System parse_snapshot(std::string_view json, const Options &options);

// The CPU alone, with a finding that says why.
System failed_system(std::string reason);

}  // namespace libaccel
