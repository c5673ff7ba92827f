#include "support/mock.hpp"

namespace test {

Json recorded(const std::string &name, const Json &changes) {
    for (const Record &record : gpu_records()) {
        if (record.at("name") != name) continue;
        Json gpu{{"backend", "cuda"},
                 {"name", name},
                 {"compute_capability", record.at("compute_capability")},
                 {"compute_units", std::stoull(record.at("sms"))},
                 {"integrated", record.at("integrated") == "1"}};
        for (const char *key : {"clock_mhz", "memory_clock_mhz", "bus_bits", "total_memory"}) {
            if (!record.at(key).empty()) gpu[key] = std::stoull(record.at(key));
        }
        gpu.update(changes);
        return gpu;
    }
    throw std::invalid_argument("gpus.csv has no " + name);
}

Json snapshot_of(const std::vector<Json> &devices, const char *driver) {
    return {{"format", 1},
            {"backends", {{{"name", "cuda"}, {"driver_version", driver}}}},
            {"devices", devices}};
}

accel::System system_of(const std::vector<Json> &devices, const char *driver) {
    return accel::System::parse_snapshot(snapshot_of(devices, driver).dump());
}

std::vector<std::string> ids(const std::vector<accel::Device> &devices) {
    std::vector<std::string> names;
    names.reserve(devices.size());
    for (const accel::Device device : devices) names.push_back(device.id());
    return names;
}

accel::Candidate candidate(const std::vector<accel::Candidate> &candidates,
                           const std::string &name) {
    for (const accel::Candidate &entry : candidates) {
        if (entry.name == name) return entry;
    }
    throw std::invalid_argument("no candidate is named " + name);
}

}  // namespace test
