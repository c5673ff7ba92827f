#pragma once

#include "formats/unpack.hpp"
#include "model/os.hpp"
#include "os/library.hpp"

// The libraries that are loaded only when a file needs them. A cell has each one's usual names,
// with spaces between them, and messages give the first.
namespace libaccel {

// The last is the one that Windows has had for its tar since version 1803.
inline constexpr ByOs archive_library{"libarchive.so.13",
                                      "archive.dll libarchive-13.dll archiveint.dll"};
inline constexpr ByOs lz4_library{"liblz4.so.1", "lz4.dll liblz4.dll"};
inline constexpr ByOs zlib_library{"libz.so.1", "zlib1.dll zlib.dll"};
inline constexpr ByOs zstd_library{"libzstd.so.1", "zstd.dll libzstd.dll"};

// Windows has no folder for shared libraries, so there they may also lie beside this code.
os::Loaded load_optional(const ByOs &names);

constexpr std::string_view usual_name(const ByOs &names) {
    const std::string_view all = names.here();
    return all.substr(0, all.find(' '));
}

}  // namespace libaccel
