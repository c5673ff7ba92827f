#pragma once

#include <map>

#include "formats/region.hpp"
#include "model/build.hpp"

namespace libaccel {

inline constexpr std::string_view fatbin_magic = "\x50\xed\x55\xba";

// Counts modules by what they hold.
class ModuleTally {
public:
    void add(std::vector<Image> images, bool has_code, const Region &place);
    void saw_toolkit(std::optional<CudaVersion> toolkit) { toolkit_ = std::max(toolkit_, toolkit); }
    [[nodiscard]] bool knows_toolkit() const { return toolkit_.has_value(); }
    [[nodiscard]] Build build() const;

private:
    std::map<std::pair<std::vector<Image>, bool>, std::uint64_t> counts_;
    std::optional<CudaVersion> toolkit_;
};

// Reads a run of fat binary containers, one for each module.
void read_fatbins(const Region &region, ModuleTally &tally);

}  // namespace libaccel
