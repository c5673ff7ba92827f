#pragma once

#include <elf.h>

#include "formats/region.hpp"

namespace libaccel {

// The section table of a 64-bit little-endian ELF file, read as it is needed.
class ElfFile {
public:
    explicit ElfFile(Region file);

    [[nodiscard]] const Elf64_Ehdr &header() const { return header_; }
    [[nodiscard]] std::uint64_t section_count() const { return count_; }
    [[nodiscard]] Elf64_Shdr section(std::uint64_t index) const;
    [[nodiscard]] Region contents(const Elf64_Shdr &section) const;
    // Cut short if it is long: those that we look for are not.
    [[nodiscard]] std::string name(const Elf64_Shdr &section) const;
    [[nodiscard]] std::vector<std::string> needed_libraries(const Elf64_Shdr &dynamic) const;

private:
    Region file_;
    Elf64_Ehdr header_;
    std::uint64_t count_ = 0;
    Region names_;
};

}  // namespace libaccel
