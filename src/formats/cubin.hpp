#pragma once

#include "formats/elf_file.hpp"
#include "model/build.hpp"

namespace libaccel {

struct Cubin {
    Target target;
    std::optional<CudaVersion> toolkit;
    bool has_code = false;
};

// Reads an ELF file whose machine is EM_CUDA.
Cubin read_cubin(const Region &file);

}  // namespace libaccel
