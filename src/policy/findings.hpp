#pragma once

#include "model/system.hpp"

namespace libaccel {

// All that is worth telling about a system whose devices are in place, errors first.
std::vector<Finding> collect_findings(const System &system);

}  // namespace libaccel
