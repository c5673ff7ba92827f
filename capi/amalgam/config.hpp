#pragma once

// What Meson sets, for a build of accel.cpp by any other tool.

#if !__has_include(<fmt/format.h>) || !__has_include(<nlohmann/json.hpp>)
#error "libaccel needs the headers of fmt and nlohmann-json (libfmt-dev and nlohmann-json3-dev)"
#endif

#define ACCEL_WITH_OPENCL __has_include(<CL/cl.h>)
#define ACCEL_WITH_VULKAN __has_include(<vulkan/vulkan.h>)

// Nothing is installed, so the helper is the program itself, or lies beside it.
#define ACCEL_HELPER_FROM_LIBDIR "./"
#define ACCEL_STATIC_BUILD 0

#ifndef ACCEL_STATIC
#define ACCEL_STATIC
#endif
#ifndef NDEBUG
#define NDEBUG
#endif
#ifdef _WIN32
#undef _WIN32_WINNT
#define _WIN32_WINNT 0x0A00
#endif

// Locales and iostreams do work at load time, which the library promises not to.
#define FMT_HEADER_ONLY 1
#define FMT_USE_LOCALE 0
#define FMT_STATIC_THOUSANDS_SEPARATOR 44
#define JSON_NO_IO

// The program may have its own copies of these two, which the linker must not mix with ours.
#define FMT_BEGIN_NAMESPACE \
    namespace fmt {         \
    inline namespace libaccel_copy {
#define FMT_END_NAMESPACE \
    }                     \
    }
#define NLOHMANN_JSON_NAMESPACE_BEGIN \
    namespace nlohmann {              \
    inline namespace libaccel_copy {
#define NLOHMANN_JSON_NAMESPACE_END \
    }                               \
    }
