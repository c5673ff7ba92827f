#pragma once

#include "model/report.hpp"

// The reported keys of a snapshot, listed once for the reader and the writer.
namespace libaccel::snapshot {

inline constexpr int format = 1;

// The other properties stand under "limits".
constexpr bool is_top_level(Property property) { return property < Property::global_memory; }

void device_fields(auto &field, auto &device) {
    field("vendor", device.vendor);
    field("name", device.name);
    field("uuid", device.uuid);
    field("pci", device.pci);
    field("driver", device.driver);
    field("api_version", device.api_version);
    field("integrated", device.integrated);
    field("unified_memory", device.unified_memory);
    field("compute_capability", device.capability);
    field("compute_mode", device.compute_mode);
    field("error", device.error);
    field("total_memory", device.total_memory);
    field("free_memory", device.free_memory);
    field("cores", device.cores);
    for (const Property property : all_of_enum<Property>()) {
        if (is_top_level(property)) field(name_of(property), device.properties[property]);
    }
    field("sub_group_sizes", device.sub_group_sizes);
    field("dtypes", device.dtypes);
    field("features", device.features);
    field("limits", device.properties);
}

void backend_fields(auto &field, auto &backend) {
    field("status", backend.status);
    field("driver_version", backend.driver_version);
    field("library", backend.library);
    field("library_file", backend.library_file);
    field("init_result", backend.init_result);
    field("detail", backend.detail);
    field("problems", backend.problems);
    field("runtime_version", backend.runtime_version);
    field("runtime_path", backend.runtime_path);
}

template <class T, class U>
concept is = std::is_same_v<std::remove_const_t<T>, U>;

void fields(auto &field, is<PciGpu> auto &gpu) {
    field("address", gpu.address);
    field("vendor_id", gpu.vendor_id);
    field("device_id", gpu.device_id);
    field("kernel_driver", gpu.kernel_driver);
}

void fields(auto &field, is<DeviceNode> auto &node) {
    field("path", node.path);
    field("accessible", node.accessible);
}

void fields(auto &field, is<Diagnosis> auto &diagnosis) {
    field("pci_gpus", diagnosis.pci_gpus);
    field("kernel_module_version", diagnosis.kernel_module_version);
    field("kernel_module_open", diagnosis.kernel_module_open);
    field("uvm_loaded", diagnosis.uvm_loaded);
    field("device_nodes", diagnosis.device_nodes);
    field("container", diagnosis.container);
    field("wsl", diagnosis.wsl);
}

void fields(auto &field, is<TritonAnswer> auto &triton) {
    field("code", triton.code);
    field("version", triton.version);
    field("message", triton.message);
}

template <class T>
concept Record = is<T, PciGpu> || is<T, DeviceNode> || is<T, Diagnosis> || is<T, TritonAnswer>;

}  // namespace libaccel::snapshot
