#pragma once

#include <accel/accel.h>

#include <algorithm>
#include <cstring>
#include <memory>

#include "discovery/options.hpp"
#include "model/check.hpp"
#include "model/error.hpp"
#include "model/requirements.hpp"
#include "os/threads.hpp"
#include "products/product.hpp"

// What every function of the C ABI does on the way in and out.

struct accel_selection : libaccel::Selection {};
struct accel_check : libaccel::Check {};
struct accel_pick : libaccel::Pick {
    const libaccel::System *system = nullptr;
    std::unique_ptr<const libaccel::System> owned;  // if the caller gave none
};

namespace libaccel::capi {

inline const System *unwrap(const accel_system *system) {
    return reinterpret_cast<const System *>(system);
}
inline const Device *unwrap(const accel_device *device) {
    return reinterpret_cast<const Device *>(device);
}
inline const accel_system *wrap(const System *system) {
    return reinterpret_cast<const accel_system *>(system);
}
inline const accel_device *wrap(const Device *device) {
    return reinterpret_cast<const accel_device *>(device);
}
inline accel_system *hand_over(System system) {
    return reinterpret_cast<accel_system *>(new System(std::move(system)));
}

// Turns the exception being handled into a status and an error.
accel_status report_exception(accel_error **error) noexcept;
accel_status report_no_memory(accel_error **error) noexcept;

template <class Body>
accel_status guarded(accel_error **error, Body body) noexcept {
    const os::CancellationDelay delay;
    if (error != nullptr) *error = nullptr;
    if (!os::prepare_to_throw()) return report_no_memory(error);
    try {
        body();
        return ACCEL_OK;
    } catch (...) {
        return report_exception(error);
    }
}

template <class T>
T &required(T *pointer, const char *name) {
    if (pointer == nullptr) refuse("{} is NULL", name);
    return *pointer;
}

// For a call with one output: stores what `make` returns, or zero if it fails.
template <class T, class Make>
accel_status produce(T *out, accel_error **error, Make make) noexcept {
    if (out != nullptr) *out = T{};
    return guarded(error, [&] {
        T &place = required(out, "the place for the result");
        place = make();
    });
}

// A copy that accel_string_free frees.
char *owned_string(const std::string &string);

inline const char *c_string(const std::optional<std::string> &string) {
    return string ? string->c_str() : nullptr;
}

// Cuts the text short, between two characters, if it does not fit.
void copy_text(std::span<char> into, std::string_view string) noexcept;

inline const accel_device *device_at(std::span<const Device *const> devices, std::size_t index) {
    return index < devices.size() ? wrap(devices[index]) : nullptr;
}

inline const char *string_at(std::span<const std::string> strings, std::size_t index) {
    return index < strings.size() ? strings[index].c_str() : nullptr;
}

// `struct_size`, or 0 if the pointer is NULL or the size cannot be a struct's.
std::size_t size_of_struct(const void *caller) noexcept;

// Fields that the caller's struct is too short for stay zero. `first_wide` is the offset of the
// first 8-byte field: a size that ends inside one of those is refused.
void read_bytes(const void *caller, void *ours, std::size_t size, std::size_t first_wide,
                const char *name);

template <class T>
T read_struct(const void *caller, std::size_t first_wide, const char *name) {
    T ours{};
    if (caller != nullptr) read_bytes(caller, &ours, sizeof ours, first_wide, name);
    return ours;
}

// Writes no more than the caller's size, and zeroes what we do not know of.
accel_status write_bytes(void *caller, const void *ours, std::size_t size) noexcept;

template <class T>
accel_status write_struct(T *caller, const T &ours) noexcept {
    return write_bytes(caller, &ours, sizeof ours);
}

// The body of a _get_ function: `convert` makes the C struct from items[index].
template <class Item, class T, class Convert>
accel_status write_item(const std::vector<Item> *items, std::size_t index, T *caller,
                        Convert convert) noexcept {
    if (items == nullptr || size_of_struct(caller) == 0) return ACCEL_ERROR_INVALID_ARGUMENT;
    if (index >= items->size()) return ACCEL_ERROR_NOT_FOUND;
    return write_struct(caller, convert((*items)[index]));
}

// Zero is the default, so it is nothing. A value that the enumeration lacks is refused.
template <class E>
std::optional<E> optional_enum(std::int32_t value) {
    if (value == 0) return std::nullopt;
    const auto known = from_value<E>(value);
    if (!known) refuse("{} is not a {}", value, names_of(E{}).noun);
    return known;
}

std::optional<CudaVersion> optional_version(std::uint32_t number);
ComputeCapability to_capability(std::uint32_t number);
std::vector<std::string_view> split_list(std::string_view list, const char *name);
accel_build read_build(const void *caller);
// How the build asks for that path to be read.
Sources to_sources(const accel_build &build, const std::string &path);
// From its list of architectures or its binary.
Product to_product(const accel_build &build);
Options to_options(const accel_options *caller);
Requirements to_requirements(const accel_requirements *given);
accel_candidate to_candidate(const Candidate &candidate) noexcept;

}  // namespace libaccel::capi
