#pragma once

#include "policy/requirements.hpp"

namespace libaccel {

// The best device, with no fallback. The error has the cause, its code and the remedy.
const Device &require_device(const System &system, Requirements needs);

}  // namespace libaccel
