/* Lists the devices with no link to libaccel: cc -std=c99 dlopen.c -ldl
 * The argument, if there is one, is the library's path. */
#include <accel/accel.h>
#include <dlfcn.h>
#include <stdio.h>

#define LOAD(name) ACCEL_FUNCTION(accel_##name) name = ACCEL_DLSYM(library, accel_##name)

int main(int argc, char **argv) {
    void *library = dlopen(argc > 1 ? argv[1] : ACCEL_SONAME, RTLD_NOW | RTLD_LOCAL);
    if (library == NULL) {
        fprintf(stderr, "%s\n", dlerror());
        return 1;
    }
    /* After this check, every function that the header declares is there. */
    LOAD(version_at_least);
    if (version_at_least == NULL || !version_at_least(ACCEL_VERSION)) {
        fputs("libaccel is too old\n", stderr);
        return 1;
    }
    LOAD(discover);
    LOAD(device_count);
    LOAD(device_at);
    LOAD(device_get_properties);
    LOAD(system_free);
    LOAD(error_message);
    LOAD(error_free);

    accel_options options = {.struct_size = sizeof options, .isolation = ACCEL_ISOLATION_PROCESS};
    accel_system *system;
    accel_error *error;
    if (discover(&options, &system, &error) != ACCEL_OK) {
        fprintf(stderr, "%s\n", error_message(error));
        error_free(error);
        return 1;
    }
    for (size_t i = 0; i < device_count(system); i++) {
        accel_device_properties p = {.struct_size = sizeof p};
        device_get_properties(device_at(system, i), &p);
        printf("%s %s\n", p.id, p.name);
    }
    system_free(system);
    return 0;
}
