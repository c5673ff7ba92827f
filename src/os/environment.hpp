#pragma once

#include <optional>
#include <string>
#include <vector>

namespace libaccel::os {

// Nothing if it is unset, or if the program is setuid. An empty value is a value.
std::optional<std::string> variable(const char *name);

// As above, but empty means unset.
std::optional<std::string> setting(const char *name);

// Every "NAME=value".
std::vector<std::string> environment();

}  // namespace libaccel::os
