#include <cstdio>

#include "config.hpp"
#include "discovery/isolation.hpp"
#include "os/terminal.hpp"

// accel-probe: asks one driver on the library's behalf.
int main(int argc, char **argv) {
    libaccel::serve_probe(libaccel::os::program_arguments(argc, argv), false);
    static_cast<void>(std::fputs("accel-probe " ACCEL_PROJECT_VERSION
                                 " is run by the libaccel of its release. Try `accel list`.\n",
                                 stderr));
    return 2;
}
