#include <accel/accel.h>
#include <stdio.h>

int main(void) {
    accel_requirements needs = {.struct_size = sizeof needs,
                                .architectures = "7.5;8.6;9.0+PTX",
                                .min_memory = UINT64_C(12) << 30};
    accel_selection *selection;
    if (accel_selection_create(accel_default_system(), &needs, &selection, NULL)) return 1;

    const accel_device *best = accel_selection_device_at(selection, 0);
    accel_device_properties p = {.struct_size = sizeof p};
    accel_dtype dtype;
    if (accel_device_get_properties(best, &p)) return 1;
    if (accel_device_choose_dtype(best, ACCEL_DTYPE_BF16, 0, &dtype, NULL)) return 1;
    printf("%s in %s\n", p.id, accel_enum_name(ACCEL_ENUM_DTYPE, dtype));

    accel_candidate c = {.struct_size = sizeof c};
    for (size_t i = 0; accel_selection_get_candidate(selection, i, &c) == ACCEL_OK; i++)
        printf("  %s %s: %s\n", c.name, c.code, c.message);
    accel_selection_free(selection);
}
