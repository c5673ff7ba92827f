#include "formats/binary.hpp"

#include <ar.h>

#include "formats/cubin.hpp"
#include "formats/fatbin.hpp"
#include "formats/ptx.hpp"

namespace libaccel {
namespace {

std::optional<CudaVersion> runtime_linked(const ElfFile &elf, const Elf64_Shdr &dynamic) {
    for (const std::string &library : elf.needed_libraries(dynamic)) {
        std::string_view version = library;
        if (!take_prefix(version, "libcudart.so.")) continue;
        const auto major = parse_number(version.substr(0, version.find('.')));
        if (major && *major < 100)
            return cuda_version_from_number(static_cast<std::int64_t>(*major) * 1000);
    }
    return std::nullopt;
}

void read_elf(const Region &file, ModuleTally &tally) {
    const ElfFile elf(file);
    if (elf.header().e_machine == EM_CUDA) {
        const Cubin cubin = read_cubin(file);
        tally.saw_toolkit(cubin.toolkit);
        return tally.add({{cubin.target}}, cubin.has_code, file);
    }
    // Relocatable code is what an object has, but in a linked file it is not what gets loaded.
    const bool unlinked = elf.header().e_type == ET_REL;
    std::uint64_t scanned = 0;
    std::optional<Elf64_Shdr> dynamic;
    for (std::uint64_t i = 1; i < elf.section_count(); i++) {
        const Elf64_Shdr section = elf.section(i);
        if (section.sh_type == SHT_DYNAMIC) dynamic = section;
        if (section.sh_type != SHT_PROGBITS) continue;
        const std::string name = elf.name(section);
        if (name != ".nv_fatbin" && !(unlinked && name == "__nv_relfatbin")) continue;
        const Region contents = elf.contents(section);
        scanned += contents.size();
        if (scanned > file.size()) contents.reject(0, "sections overlap; the file is corrupt");
        read_fatbins(contents, tally);
    }
    if (dynamic) tally.saw_toolkit(runtime_linked(elf, *dynamic));
}

// Whether the file is of a kind that can also be a member of an archive.
bool read_object(const Region &file, ModuleTally &tally) {
    const std::string magic = file.bytes(0, SELFMAG);
    if (magic == ELFMAG) {
        read_elf(file, tally);
    } else if (magic == fatbin_magic) {
        read_fatbins(file, tally);
    } else {
        return false;
    }
    return true;
}

void read_archive(const Region &file, ModuleTally &tally) {
    for (std::uint64_t at = SARMAG; at < file.size();) {
        const auto header = file.read<ar_hdr>(at, "an archive member's header");
        const auto size = parse_number(trim({header.ar_size, sizeof header.ar_size}));
        if (!size || std::memcmp(header.ar_fmag, ARFMAG, sizeof header.ar_fmag) != 0) {
            file.reject(at, "expected an archive member's header; the file is corrupt");
        }
        const Region member = file.part(at + sizeof header, *size, "an archive member");
        const std::string_view name = trim({header.ar_name, sizeof header.ar_name});
        if (name == "/") {
            // The index's last entry shows an archive that was cut between two members.
            const std::uint64_t symbols =
                __builtin_bswap32(member.read<std::uint32_t>(0, "the archive's index"));
            const auto last =
                __builtin_bswap32(member.read<std::uint32_t>(4 * symbols, "the archive's index"));
            if (symbols > 0) static_cast<void>(file.part(last, sizeof header, "the archive"));
        } else if (name.starts_with("#1/")) {
            file.reject(at, "BSD archives cannot be read; check the members");
        } else if (name != "//" && name != "/SYM64/") {
            read_object(member, tally);
        }
        at += sizeof header + *size + *size % 2;
    }
}

}  // namespace

Build read_binary(const Region &file) {
    ModuleTally tally;
    const std::string magic = file.bytes(0, SARMAG);
    if (magic == ARMAG) {
        read_archive(file, tally);
    } else if (magic == "!<thin>\n") {
        file.reject(0, "a thin archive holds only names; check its members");
    } else if (!read_object(file, tally)) {
        const auto ptx = read_ptx(file);
        if (!ptx) file.reject(0, "it is not an ELF file, an archive, a fat binary or PTX");
        tally.add({*ptx}, true, file);
    }
    return tally.build();
}

}  // namespace libaccel
