/* Discovers through the helper, and prints the error if that fails. */
#include <accel/accel.h>
#include <stdio.h>

int main(void) {
    accel_options options = {.struct_size = sizeof options, .isolation = ACCEL_ISOLATION_PROCESS};
    accel_system *system;
    accel_error *error;
    const accel_status status = accel_discover(&options, &system, &error);
    (void)fputs(accel_error_message(error), stderr);
    accel_error_free(error);
    accel_system_free(system);
    return status;
}
