#include <cstdio>
#include <cstdlib>

#include "discovery/isolation.hpp"

// accel-probe: asks one driver on the library's behalf.
int main(int argc, char **argv) {
    const bool served = libaccel::serve_probe(std::vector<std::string_view>(argv + 1, argv + argc));
    if (!served)
        static_cast<void>(
            std::fputs("accel-probe is run by libaccel. Try `accel list`.\n", stderr));
    // The drivers' exit handlers can hang or crash, and nothing needs them.
    std::_Exit(served ? 0 : 2);
}
