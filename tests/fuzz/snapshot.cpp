#include "formats/json_writer.hpp"
#include "formats/snapshot_reader.hpp"
#include "fuzz.hpp"
#include "policy/interpret.hpp"
#include "policy/selection.hpp"

using namespace libaccel;

void exercise(std::string_view input) {
    const System system = interpret(read_snapshot(input));
    const std::string saved = to_json(system);
    try {
        require(to_json(interpret(read_snapshot(saved))) == saved);
    } catch (const Error &) {
        require(false);
    }
    require(select(system, {}).devices.front() == select_best(system, {}));
}
