#pragma once

#include <accel/accel.h>

#include <stdexcept>
#include <string>

#include "model/text.hpp"

namespace libaccel {

// A failure that the caller is told about. The C layer turns it into a status and an error.
class Error : public std::runtime_error {
public:
    // `code` is static. It is for a cause that has a name beyond the status's.
    Error(accel_status status, const std::string &message, const char *code = nullptr)
        : std::runtime_error(message), status_(status), code_(code) {}
    [[nodiscard]] accel_status status() const { return status_; }
    [[nodiscard]] const char *code() const { return code_; }

private:
    accel_status status_;
    const char *code_;
};

template <class... Args>
[[noreturn]] void fail(accel_status status, fmt::format_string<const Args &...> pattern,
                       const Args &...arguments) {
    throw Error(status, format_arguments(pattern, fmt::make_format_args(arguments...)));
}

template <class... Args>
[[noreturn]] void refuse(fmt::format_string<const Args &...> pattern, const Args &...arguments) {
    fail<Args...>(ACCEL_ERROR_INVALID_ARGUMENT, pattern, arguments...);
}

}  // namespace libaccel
