#include "os/processor_list.hpp"

#include "model/number.hpp"
#include "model/text.hpp"

namespace libaccel::os {

std::vector<std::uint64_t> parse_processor_list(std::string_view list) {
    constexpr std::uint64_t most = 1U << 16U;
    std::vector<std::uint64_t> cpus;
    for (const std::string_view range : split(list, ",")) {
        const Number first = parse_number(trim(range.substr(0, range.find('-'))));
        const Number last = parse_number(trim(range.substr(range.find('-') + 1)));
        if (!first || !last || *last > most || cpus.size() > most) return {};
        for (std::uint64_t cpu = *first; cpu <= *last; cpu++) cpus.push_back(cpu);
    }
    return cpus;
}

std::string format_processor_list(std::span<const std::uint64_t> processors) {
    std::vector<std::string> ranges;
    for (std::size_t first = 0, last = 0; first < processors.size(); first = ++last) {
        while (last + 1 < processors.size() && processors[last + 1] == processors[last] + 1) last++;
        ranges.push_back(first == last ? text("{}", processors[first])
                                       : text("{}-{}", processors[first], processors[last]));
    }
    return join(ranges, ",");
}

}  // namespace libaccel::os
