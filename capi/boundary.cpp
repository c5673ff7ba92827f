#include "boundary.hpp"

#include <new>

struct accel_error {
    std::string message;
    const char *code;
};

namespace libaccel::capi {
namespace {

// Handed out when there is no memory for an error. Only its address is used.
alignas(accel_error) constinit char out_of_memory_tag = 0;
accel_error *out_of_memory() { return reinterpret_cast<accel_error *>(&out_of_memory_tag); }

accel_status report(accel_status status, const char *message, accel_error **error,
                    const char *code = nullptr) noexcept {
    if (error == nullptr) return status;
    if (code == nullptr) code = accel_enum_name(ACCEL_ENUM_STATUS, status);
    try {
        *error = new accel_error{message, code};
    } catch (const std::bad_alloc &) {
        return report_no_memory(error);
    }
    return status;
}

}  // namespace

accel_status report_no_memory(accel_error **error) noexcept {
    if (error != nullptr) *error = out_of_memory();
    return ACCEL_ERROR_OUT_OF_MEMORY;
}

accel_status report_exception(accel_error **error) noexcept {
    try {
        throw;
    } catch (const Error &failure) {
        return report(failure.status(), failure.what(), error, failure.code());
    } catch (const std::bad_alloc &) {
        return report_no_memory(error);
    } catch (const std::exception &failure) {
        return report(ACCEL_ERROR_INTERNAL, failure.what(), error);
    } catch (...) {
        return report(ACCEL_ERROR_INTERNAL, "a driver threw an exception", error);
    }
}

char *owned_string(const std::string &string) {
    char *copy = new char[string.size() + 1];
    std::memcpy(copy, string.c_str(), string.size() + 1);
    return copy;
}

void copy_text(std::span<char> into, std::string_view string) noexcept {
    std::size_t size = std::min(string.size(), into.size() - 1);
    while (size > 0 && size < string.size() &&
           (static_cast<unsigned char>(string[size]) & 0xc0U) == 0x80)
        size--;
    into[string.copy(into.data(), size)] = '\0';
}

std::size_t size_of_struct(const void *caller) noexcept {
    // Anything larger is a struct_size that was never set.
    constexpr std::uint32_t largest = 64U << 10U;
    std::uint32_t size = 0;
    if (caller != nullptr) std::memcpy(&size, caller, sizeof size);
    return size <= largest && size % sizeof size == 0 ? size : 0;
}

void read_bytes(const void *caller, void *ours, std::size_t size, std::size_t first_wide,
                const char *name) {
    const std::size_t given = size_of_struct(caller);
    if (given == 0 || (given > first_wide && given < size && given % 8 != 0)) {
        refuse("set struct_size to sizeof({})", name);
    }
    const auto *bytes = static_cast<const char *>(caller);
    if (given > size && std::any_of(bytes + size, bytes + given, [](char c) { return c != 0; })) {
        refuse("{} sets a field that this libaccel is too old to know", name);
    }
    std::memcpy(ours, caller, std::min(given, size));
}

accel_status write_bytes(void *caller, const void *ours, std::size_t size) noexcept {
    constexpr std::size_t start = sizeof(std::uint32_t);
    const std::size_t given = size_of_struct(caller);
    if (given == 0) return ACCEL_ERROR_INVALID_ARGUMENT;
    auto *bytes = static_cast<char *>(caller);
    std::memcpy(bytes + start, static_cast<const char *>(ours) + start,
                std::min(given, size) - start);
    if (given > size) std::memset(bytes + size, 0, given - size);
    return ACCEL_OK;
}

std::optional<CudaVersion> optional_version(std::uint32_t number) {
    const auto version = cuda_version_from_number(number);
    if (number != 0 && !version) refuse("{} is not a CUDA version; 12.8 is 12080", number);
    return version;
}

ComputeCapability to_capability(std::uint32_t number) {
    const auto capability = capability_from_number(number);
    if (!capability) refuse("{} is not a compute capability; 8.9 is 89", number);
    return *capability;
}

}  // namespace libaccel::capi

const char *accel_error_message(const accel_error *error) {
    if (error == libaccel::capi::out_of_memory()) return "out of memory";
    return error != nullptr ? error->message.c_str() : "";
}

const char *accel_error_code(const accel_error *error) {
    if (error == libaccel::capi::out_of_memory())
        return accel_enum_name(ACCEL_ENUM_STATUS, ACCEL_ERROR_OUT_OF_MEMORY);
    return error != nullptr ? error->code : "";
}

void accel_error_free(accel_error *error) {
    if (error != libaccel::capi::out_of_memory()) delete error;
}

// NOLINTNEXTLINE(readability-non-const-parameter): the header's type says who owns it
void accel_string_free(char *string) { delete[] string; }
