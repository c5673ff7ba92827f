#include "os/diagnosis.hpp"

#include "model/text.hpp"
#include "os/files.hpp"

namespace libaccel::os {
namespace {

bool is_gpu_node(std::string_view name) {
    if (take_prefix(name, "nvidia")) return name == "ctl" || name == "-uvm" || parse_number(name);
    return name == "nvmap" || name == "dxg" || name == "kfd" || name.starts_with("mali") ||
           name.starts_with("renderD") || (take_prefix(name, "accel") && parse_number(name));
}

std::optional<std::vector<PciGpu>> read_pci_bus(const std::string &root) {
    constexpr std::uint64_t display_class = 0x03;
    const std::string bus = root + "/sys/bus/pci/devices/";
    const std::vector<std::string> addresses = list_folder(bus);
    // A sandbox shows an empty bus, which says nothing about the machine.
    if (addresses.empty()) return std::nullopt;
    std::vector<PciGpu> gpus;
    for (const std::string &address : addresses) {
        const std::string folder = bus + address;
        if (read_system_number(folder + "/class").value_or(0) >> 16U != display_class) continue;
        gpus.push_back({address, read_system_number(folder + "/vendor").value_or(0),
                        read_system_number(folder + "/device").value_or(0),
                        link_target_name(folder + "/driver")});
    }
    return gpus;
}

// The banner also names the machine that built the module, so only these two facts are kept.
void read_kernel_module(const std::string &root, Diagnosis &diagnosis) {
    diagnosis.kernel_module_version = read_system_file(root + "/sys/module/nvidia/version");
    if (const auto banner = read_system_file(root + "/proc/driver/nvidia/version")) {
        diagnosis.kernel_module_open = contains(*banner, "Open Kernel Module");
        for (const std::string_view word : split(*banner, " \n")) {
            if (!diagnosis.kernel_module_version && is_digit(word[0]) && contains(word, ".")) {
                diagnosis.kernel_module_version = word;
            }
        }
    }
    if (exists(root + "/sys/module/nvidia"))
        diagnosis.uvm_loaded = exists(root + "/sys/module/nvidia_uvm");
}

bool in_container(const std::string &root) {
    for (const char *marker : {"/.dockerenv", "/run/.containerenv", "/run/systemd/container",
                               "/.singularity.d", "/var/run/secrets/kubernetes.io"}) {
        if (exists(root + marker)) return true;
    }
    const std::string groups = read_system_file(root + "/proc/self/cgroup").value_or("");
    return contains(groups, "/docker/") || contains(groups, "/kubepods") ||
           contains(groups, "/lxc/");
}

}  // namespace

std::vector<std::string> gpu_device_nodes(const std::string &root) {
    std::vector<std::string> nodes;
    for (const char *folder : {"/dev/", "/dev/dri/", "/dev/accel/"}) {
        for (const std::string &name : list_folder(root + folder, is_gpu_node))
            nodes.push_back(folder + name);
    }
    return nodes;
}

Diagnosis diagnose(const std::string &root) {
    Diagnosis diagnosis;
    diagnosis.pci_gpus = read_pci_bus(root);
    read_kernel_module(root, diagnosis);
    for (const std::string &path : gpu_device_nodes(root)) {
        diagnosis.device_nodes.push_back({path, can_read_and_write(root + path)});
    }
    diagnosis.container = in_container(root);
    diagnosis.wsl = contains(
        lower(read_system_file(root + "/proc/sys/kernel/osrelease").value_or("")), "microsoft");
    return diagnosis;
}

}  // namespace libaccel::os
