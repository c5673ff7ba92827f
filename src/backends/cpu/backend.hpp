#pragma once

#include "model/report.hpp"

namespace libaccel::cpu {

// `root` is prefixed to the paths of system files. Without them, what is known is still reported.
BackendReport probe(const std::string &root);

}  // namespace libaccel::cpu
