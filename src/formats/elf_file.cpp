#include "formats/elf_file.hpp"

namespace libaccel {
namespace {

std::string string_at(const Region &table, std::uint64_t offset) {
    if (offset >= table.size()) table.reject(0, "a name lies outside this string table");
    std::string name = table.bytes(offset, 32);
    name.resize(std::strlen(name.c_str()));
    return name;
}

}  // namespace

ElfFile::ElfFile(Region file)
    : file_(file), header_(file.read<Elf64_Ehdr>(0, "the ELF header")), names_(file) {
    if (header_.e_ident[EI_CLASS] != ELFCLASS64 || header_.e_ident[EI_DATA] != ELFDATA2LSB) {
        file_.reject(EI_CLASS, "only 64-bit little-endian ELF files can be read");
    }
    if (header_.e_shoff == 0 || header_.e_shentsize != sizeof(Elf64_Shdr)) {
        file_.reject(offsetof(Elf64_Ehdr, e_shoff),
                     "the ELF file has no section table, so its CUDA code cannot be found");
    }
    // Numbers too large for the header stand in section 0.
    const auto first = file_.read<Elf64_Shdr>(header_.e_shoff, "the section table");
    count_ = header_.e_shnum != 0 ? header_.e_shnum : first.sh_size;
    if (count_ > (file_.size() - header_.e_shoff) / sizeof(Elf64_Shdr)) {
        file_.reject(header_.e_shoff,
                     "the section table is cut short; the file is truncated or corrupt");
    }
    names_ =
        contents(section(header_.e_shstrndx == SHN_XINDEX ? first.sh_link : header_.e_shstrndx));
}

Elf64_Shdr ElfFile::section(std::uint64_t index) const {
    if (index >= count_) file_.reject(header_.e_shoff, text("there is no section {}", index));
    return file_.read<Elf64_Shdr>(header_.e_shoff + index * sizeof(Elf64_Shdr), "a section header");
}

Region ElfFile::contents(const Elf64_Shdr &section) const {
    if (section.sh_type == SHT_NOBITS) return file_.part(0, 0, "a section");
    return file_.part(section.sh_offset, section.sh_size, "a section");
}

std::string ElfFile::name(const Elf64_Shdr &section) const {
    return string_at(names_, section.sh_name);
}

std::vector<std::string> ElfFile::needed_libraries(const Elf64_Shdr &dynamic) const {
    constexpr std::uint64_t most_entries = 1024;
    const Region entries = contents(dynamic);
    const Region strings = contents(section(dynamic.sh_link));
    std::vector<std::string> names;
    for (std::uint64_t i = 0; i < std::min(most_entries, entries.size() / sizeof(Elf64_Dyn)); i++) {
        const auto entry = entries.read<Elf64_Dyn>(i * sizeof(Elf64_Dyn), "the dynamic section");
        if (entry.d_tag == DT_NULL) break;
        if (entry.d_tag == DT_NEEDED) names.push_back(string_at(strings, entry.d_un.d_val));
    }
    return names;
}

}  // namespace libaccel
