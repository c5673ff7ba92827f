#include "discovery/builds.hpp"

#include "formats/arch_list.hpp"
#include "formats/binary.hpp"
#include "os/files.hpp"
#include "policy/check.hpp"

namespace libaccel {
namespace {

Build read_file(const std::string &path) {
    const os::RandomAccessFile file(path);
    const ReadAt read = [&](std::uint64_t offset, std::span<char> into) {
        file.read(offset, into);
    };
    try {
        Build build = read_binary(Region(read, file.size()));
        infer_toolkit_from_ptx(build);
        return build;
    } catch (const Error &error) {
        if (error.status() != ACCEL_ERROR_MALFORMED) throw;
        fail(error.status(), "{} cannot be read: {}", quote(path), error.what());
    }
}

}  // namespace

Build load_build(const char *architectures, const char *binary,
                 std::optional<CudaVersion> toolkit) {
    if ((architectures == nullptr) == (binary == nullptr)) {
        refuse("a build is either a list of architectures or a binary; give one of them");
    }
    Build build =
        binary != nullptr ? read_file(binary) : Build{{}, {read_arch_list(architectures)}, {}};
    if (toolkit) build.toolkit = toolkit;
    return build;
}

}  // namespace libaccel
