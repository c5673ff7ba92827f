#include <benchmark/benchmark.h>

#include <accel/accel.hpp>

#include "support/heap.hpp"

namespace {

std::string snapshot_of(long gpus) {
    std::string json = R"({"format": 1, "devices": [)";
    for (long i = 0; i < gpus; i++) {
        json += i > 0 ? "," : "";
        json +=
            R"({"backend": "cuda", "name": "NVIDIA GeForce RTX 4090", "compute_capability": "8.9",
            "clock_mhz": 2520, "memory_clock_mhz": 10501, "bus_bits": 384, "total_memory": 25250627584,
            "uuid": "GPU-)" +
            std::to_string(i) + R"(", "compute_units": )" + std::to_string(60 + i * 37 % 70) + "}";
    }
    return accel::System::parse_snapshot(json + "]}").json();
}

template <class Query>
void measure(benchmark::State &state, Query query) {
    const auto system = accel::System::parse_snapshot(snapshot_of(8));
    const accel_device *device = system.devices().front().handle();
    for (auto round : state)
        benchmark::DoNotOptimize(std::pair(&round, query(system.handle(), device)));
    const long before = test::heap.allocations;
    query(system.handle(), device);
    const long allocations = test::heap.allocations - before;
    state.counters["allocations"] = static_cast<double>(allocations);
}

void properties(benchmark::State &state) {
    auto result = accel::detail::sized<accel_device_properties>();
    measure(state, [&](auto, auto device) { return accel_device_get_properties(device, &result); });
}

void property(benchmark::State &state) {
    uint64_t value = 0;
    measure(state, [&](auto, auto device) {
        return accel_device_get_property(device, ACCEL_PROPERTY_CLOCK_MHZ, &value);
    });
}

void dtype_level(benchmark::State &state) {
    measure(state,
            [](auto, auto device) { return accel_device_dtype_level(device, ACCEL_DTYPE_BF16); });
}

void count(benchmark::State &state) {
    measure(state, [](auto system, auto) {
        return accel_device_count_by_type(system, ACCEL_DEVICE_TYPE_GPU);
    });
}

void select_among_8(benchmark::State &state) {
    auto needs = accel::detail::sized<accel_requirements>();
    needs.architectures = "7.5;8.6;9.0+PTX";
    needs.min_memory = UINT64_C(6) << 30U;
    const accel_device *best = nullptr;
    measure(state, [&](auto system, auto) { return accel_select(system, &needs, &best, nullptr); });
}

void load_and_select(benchmark::State &state) {
    const std::string json = snapshot_of(state.range(0));
    const long before = test::heap.peak_bytes = test::heap.bytes;
    for (auto round : state)
        benchmark::DoNotOptimize(
            std::pair(&round, accel::System::parse_snapshot(json).select().handle()));
    state.counters["peak_bytes"] = static_cast<double>(test::heap.peak_bytes - before);
}

BENCHMARK(properties);
BENCHMARK(property);
BENCHMARK(dtype_level);
BENCHMARK(count);
BENCHMARK(select_among_8);
BENCHMARK(load_and_select)->Arg(100)->Arg(1000);

}  // namespace

BENCHMARK_MAIN();
