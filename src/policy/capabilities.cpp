#include "policy/capabilities.hpp"

#include <algorithm>

#include "policy/architecture.hpp"
#include "policy/models.hpp"

namespace libaccel {
namespace {

using Number = std::optional<std::uint64_t>;

// Unknown if a factor is unknown or zero, or if a snapshot's figures are absurd.
Number product(std::initializer_list<Number> factors) {
    std::uint64_t result = 1;
    for (const Number &factor : factors) {
        if (factor.value_or(0) == 0) return std::nullopt;
        if (__builtin_mul_overflow(result, *factor, &result)) return std::nullopt;
    }
    return result;
}

void describe_host(Device &cpu) {
    cpu.dtypes = all_dtypes_at(cpu.features ? Level::none : Level::unknown);
    cpu.dtypes[Dtype::fp64] = cpu.dtypes[Dtype::fp32] = Level::native;
    cpu.dtypes[Dtype::fp16] = Level::slow;
    if (!cpu.features) return;

    const auto level = [&](Feature matrix, std::initializer_list<Feature> native) {
        if (cpu.has(matrix) || cpu.has(Feature::sme)) return Level::matrix;
        const auto has = [&](Feature feature) { return cpu.has(feature); };
        return std::any_of(native.begin(), native.end(), has) ? Level::native : Level::slow;
    };
    using enum Feature;
    cpu.dtypes[Dtype::fp16] = level(amx_fp16, {avx512_fp16, neon_fp16});
    cpu.dtypes[Dtype::bf16] = level(amx_bf16, {avx512_bf16, neon_bf16});
    cpu.dtypes[Dtype::int8] = level(amx_int8, {avx2, neon_dotprod});
}

void describe_by_capability(Device &gpu, std::optional<CudaVersion> driver) {
    const ComputeCapability cc = *gpu.capability;
    gpu.dtypes = architecture_dtypes(cc);
    gpu.features = architecture_features(cc);
    gpu.cores.reset();
    if (const Number ratio = product({gpu.properties[Property::fp64_ratio]})) {
        gpu.dtypes[Dtype::fp64] = *ratio <= 4 ? Level::native : Level::slow;
    }
    if (driver && driver->major < 10) gpu.features->set(Feature::graphs, false);
    if (driver && driver->major < 11 && gpu.has(Feature::bf16)) {
        gpu.dtypes[Dtype::bf16] = Level::none;
        gpu.features->set(Feature::bf16, false);
        gpu.caveats[Dtype::bf16] = "bf16 needs a driver of CUDA 11 or later";
    }

    const Architecture *row = find_architecture(cc);
    if (row == nullptr) return;
    const Number sms = gpu.properties[Property::compute_units];
    gpu.generation = row->generation;
    gpu.cores = product({sms, row->cores_per_sm});
    gpu.tensor_cores =
        row->tensor_cores_per_sm == 0U ? 0 : product({sms, row->tensor_cores_per_sm});
    // The programming guide's figure for every generation in the table; the driver has no query.
    gpu.properties[Property::cache_line_size] = 128;
}

void apply_model_fault(Device &gpu, const char *reason) {
    const auto cap = [&](Dtype dtype, Level most) {
        if (gpu.dtypes[dtype] < most) return;
        gpu.dtypes[dtype] = most;
        gpu.caveats[dtype] = reason;
    };
    cap(Dtype::fp16, Level::slow);
    cap(Dtype::int8, Level::native);
    cap(Dtype::int4, Level::none);
    gpu.tensor_cores = 0;
    if (!gpu.features) return;
    for (const Feature feature :
         {Feature::tensor_cores, Feature::int8_tensor_cores, Feature::int4_tensor_cores}) {
        gpu.features->set(feature, false);
    }
}

// Against the tensor cores' fp16 rate. GeForce cards halve theirs when they accumulate in fp32.
double tensor_factor(const Device &gpu, Dtype dtype) {
    const double fp32_accumulation = is_geforce(gpu) ? 0.5 : 1;
    switch (dtype) {
        case Dtype::tf32:
            return 0.5 * fp32_accumulation;
        case Dtype::bf16:
            return fp32_accumulation;
        case Dtype::int8:
            return has_trait(*gpu.capability, Architecture::weak_int8) ? 1.0 / 16 : 2;
        case Dtype::fp8:
        case Dtype::fp6:
            return 2;
        case Dtype::fp4:
        case Dtype::int4:
            return 4;
        default:
            return 1;
    }
}

std::optional<double> throughput(const Device &gpu, const Architecture &row, Dtype dtype) {
    const auto fp32 = static_cast<double>(*gpu.peak_fp32_flops);
    if (gpu.dtypes[dtype] == Level::matrix) {
        if (!row.tensor_rate) return std::nullopt;
        return fp32 / (2.0 * row.cores_per_sm) * *row.tensor_rate * tensor_factor(gpu, dtype);
    }
    if (dtype == Dtype::fp64) {
        // Without the driver's ratio, the usual one for the level keeps the two classes apart.
        const std::uint64_t usual = gpu.dtypes[dtype] == Level::native ? 2 : 32;
        const Number ratio = product({gpu.properties[Property::fp64_ratio]});
        return fp32 / static_cast<double>(ratio.value_or(usual));
    }
    if (gpu.dtypes[dtype] != Level::native) return std::nullopt;
    // Two fp16 values, or four int8 ones, fit in a core's register.
    if (dtype == Dtype::int8) return 4 * fp32;
    return dtype == Dtype::fp16 ? 2 * fp32 : fp32;
}

void add_peaks(Device &gpu) {
    const Properties &p = gpu.properties;
    // Integrated GPUs report a memory clock that is zero, or wrong by a factor of up to 100.
    if (!gpu.integrated.value_or(false)) {
        gpu.peak_bandwidth =
            product({2 * 1'000'000 / 8, p[Property::memory_clock_mhz], p[Property::bus_bits]});
    }
    const Architecture *row = gpu.capability ? find_architecture(*gpu.capability) : nullptr;
    if (row == nullptr) return;
    gpu.peak_fp32_flops = product({2 * 1'000'000, gpu.cores, p[Property::clock_mhz]});
    if (!gpu.peak_fp32_flops) return;
    for (const Dtype dtype : all_of_enum<Dtype>()) {
        gpu.throughput[dtype] = throughput(gpu, *row, dtype);
    }
}

}  // namespace

Device describe_device(DeviceReport report, std::optional<CudaVersion> driver) {
    Device device;
    static_cast<DeviceReport &>(device) = std::move(report);
    device.id = device_id(device.backend, device.index);
    device.usable = !device.error && device.compute_mode != ComputeMode::prohibited;
    if (is_software_renderer(device)) device.type = DeviceType::cpu;
    if (!device.unified_memory) device.unified_memory = device.integrated;
    device.properties[Property::global_memory] = device.total_memory;
    if (!device.sub_group_sizes.empty()) {
        device.properties[Property::max_sub_group_size] =
            *std::max_element(device.sub_group_sizes.begin(), device.sub_group_sizes.end());
    }

    if (device.is_host()) {
        describe_host(device);
        return device;
    }
    if (device.capability) describe_by_capability(device, driver);
    if (const char *reason = fp16_fault(device)) apply_model_fault(device, reason);
    add_peaks(device);
    return device;
}

}  // namespace libaccel
