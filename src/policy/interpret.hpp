#pragma once

#include "model/system.hpp"

namespace libaccel {

// Turns what the drivers said into what it means. The system always has cpu:0.
System interpret(Report report);

}  // namespace libaccel
