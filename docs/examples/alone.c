#include <accel/accel.h>
#include <stdio.h>

int main(int argc, char **argv) {
    accel_helper_main(argc, argv);
    accel_options options = {.struct_size = sizeof options, .isolation = ACCEL_ISOLATION_PROCESS};
    accel_system *system;
    accel_error *error;
    if (accel_discover(&options, &system, &error)) {
        (void)fprintf(stderr, "%s\n", accel_error_message(error));
        return 1;
    }
    accel_device_properties best = {.struct_size = sizeof best};
    accel_device_get_properties(accel_default_device(system, ACCEL_DTYPE_BF16), &best);
    printf("%s %s\n", best.id, best.name);
    accel_system_free(system);
}
