#include "backends/cuda/runtime.hpp"
#include "boundary.hpp"
#include "discovery/options.hpp"
#include "discovery/triton.hpp"

using namespace libaccel;
using namespace libaccel::capi;

accel_status accel_query_cuda_runtime(accel_cuda_runtime *runtime, accel_error **error) {
    return guarded(error, [&] {
        if (size_of_struct(runtime) == 0)
            refuse("pass an accel_cuda_runtime with its struct_size set");
        const cuda::Runtime found = cuda::find_runtime(cuda::loaded_runtime());
        accel_cuda_runtime ours{};
        ours.version = to_number(found.version.value_or(CudaVersion{}));
        copy_text(ours.path, found.path.value_or(""));
        write_struct(runtime, ours);
    });
}

accel_status accel_query_triton(const accel_system *system, const char *python, uint32_t timeout_ms,
                                accel_triton *triton, accel_error **error) {
    return guarded(error, [&] {
        if (size_of_struct(triton) == 0) refuse("pass an accel_triton with its struct_size set");
        const TritonResult found =
            query_triton(required(unwrap(system), "system"),
                         python != nullptr ? std::optional<std::string>(python) : std::nullopt,
                         timeout_ms != 0 ? std::chrono::milliseconds(timeout_ms) : default_timeout);
        accel_triton ours{};
        ours.available = found.code == TritonCode::available ? 1 : 0;
        ours.code = name_of(found.code);
        copy_text(ours.version, found.version);
        copy_text(ours.message, found.message);
        write_struct(triton, ours);
    });
}
