#include <set>

#include "diagnosis/diagnosed.hpp"
#include "vendors/nvidia/evidence.hpp"

namespace test::diagnosis_rules {
namespace {

// A desktop with an RTX 4090, in which all is well but that cuInit fails with 100.
const Json desktop = Json::parse(R"({"format": 1,
  "backends": [{"name": "cuda", "init_result": 100, "library": "/usr/lib/libcuda.so.1",
                "library_file": "/usr/lib/libcuda.so.570.133.20", "isolated": true}],
  "diagnosis": {"pci_gpus": [{"address": "0000:01:00.0", "vendor_id": 4318, "device_id": 9860,
                              "kernel_driver": "nvidia"}],
    "kernel_module_version": "570.133.20", "uvm_loaded": true, "uvm_major": 510,
    "device_nodes": [{"path": "/dev/nvidiactl", "accessible": true},
                     {"path": "/dev/nvidia-uvm", "accessible": true, "major": 510},
                     {"path": "/dev/nvidia0", "accessible": true}]}})");

// `changes` has members for "cuda", "gpu", the files "ctl" and "uvm", "environment" and the
// diagnosis.
Json changed(Json machine, const std::string &changes) {
    const Variables places{{"cuda", "/backends/0"},
                           {"gpu", "/diagnosis/pci_gpus/0"},
                           {"ctl", "/diagnosis/device_nodes/0"},
                           {"uvm", "/diagnosis/device_nodes/1"},
                           {"environment", "/environment"}};
    const Json members = Json::parse('{' + changes + '}');
    for (const auto &[key, value] : members.items()) {
        machine[Json::json_pointer(places.contains(key) ? places.at(key) : "/diagnosis/" + key)]
            .merge_patch(value);
    }
    return machine;
}

const std::string unloaded =
    R"("kernel_module_version": null, "uvm_loaded": null, "device_nodes": [], )";
const std::string no_library =
    R"("cuda": {"status": "missing", "library": null, "library_file": null})";
const std::string wsl = R"("wsl": true, "pci_gpus": [], "kernel_module_version": null, )";
const std::string dxg = R"("device_nodes": [{"path": "/dev/dxg", "accessible": true}])";

std::string nvml(int error, const std::string &gpu, const std::string &more = "") {
    return R"("cuda": {"init_result": )" + std::to_string(error) + R"(, "nvml": {"gpus": [{)" +
           gpu + "}]" + more + "}}";
}

// One fault for each rule. The PCI ids are those of a GTX 1080 Ti, an RTX 5090 and an A100.
const Variables faults{
    {"wsl-1", wsl + R"("kernel": "4.4.0-19041-Microsoft")"},
    {"gpu-lost", R"("gpu": {"responds": false})"},
    {"gpu-unpowered", nvml(100, R"("result": 8)")},
    {"gpu-needs-reset", nvml(999, R"("result": 16)")},
    {"no-bar", R"("gpu": {"kernel_driver": null, "memory_assigned": false})"},
    {"no-gpu", unloaded + R"("pci_gpus": [])"},
    {"held-by-vfio", unloaded + R"("gpu": {"kernel_driver": "vfio-pci"})"},
    {"gpu-dropped", R"("kernel_module_version": "590.44.01", "gpu": {"device_id": 6918})"},
    {"gpu-too-new", R"("kernel_module_version": "550.54.14", "gpu": {"device_id": 11141})"},
    {"needs-open-module", R"("kernel_module_open": false, "gpu": {"device_id": 11141})"},
    {"needs-proprietary-module", R"("kernel_module_open": true, "gpu": {"device_id": 6918})"},
    {"module-not-built",
     unloaded + R"("kernel_module_installed": false, "gpu": {"kernel_driver": "nouveau"})"},
    {"module-unsigned",
     unloaded +
         R"("kernel_module_installed": true, "signed_modules_only": true, "gpu": {"kernel_driver": null})"},
    {"open-module-suspected",
     unloaded +
         R"("kernel_module_installed": true, "gpu": {"device_id": 6918, "kernel_driver": null})"},
    {"tegra-without-driver", R"("tegra": true, "pci_gpus": [], "ctl": {"path": "/dev/nvmap"})"},
    {"mig-on-some", nvml(100, R"("mig_enabled": false}, {"mig_enabled": true)")},
    {"hmm-suspected", R"("kernel_module_open": true, "cuda": {"init_result": 3})"},
    {"held-by-another", unloaded + R"("gpu": {"kernel_driver": "nouveau"})"},
    {"module-not-loaded", unloaded + R"("gpu": {"kernel_driver": null})"},
    {"uvm-not-loaded", R"("uvm_loaded": false, "cuda": {"init_result": 999})"},
    {"wsl-without-gpu", wsl + R"("device_nodes": [])"},
    {"file-is-stale", R"("uvm": {"major": 235}, "cuda": {"init_result": 999})"},
    {"file-denied",
     R"("ctl": {"accessible": false, "error": "EACCES", "mode": "0660", "group": "vglusers"})"},
    {"tegra-render-node-denied", R"("tegra": true, "pci_gpus": [], "ctl": {"path": "/dev/nvmap"},
        "uvm": {"path": "/dev/dri/renderD128", "accessible": false, "error": "EACCES"},
        "device_nodes/2": {"path": "/dev/nvgpu/igpu0/ctrl"})"},
    {"uvm-failed", R"("cuda": {"init_result": 999, "open_errors": {"/dev/nvidia-uvm": "EIO"}})"},
    {"gpu-does-not-start", R"("cuda": {"open_errors": {"/dev/nvidia0": "EIO"}})"},
    {"file-missing", R"("device_nodes": [])"},
    {"container-without-gpu", R"("container": true, "device_nodes": [], )" + no_library},
    {"container-without-compute",
     R"("container": true, "environment": {"NVIDIA_DRIVER_CAPABILITIES": "utility,video"}, )" +
         no_library},
    {"container-without-library", R"("container": true, )" + no_library},
    {"container-without-uvm",
     R"("container": true, "uvm": {"path": "/dev/kfd"}, "cuda": {"init_result": 999})"},
    {"job-without-gpu", R"("environment": {"SLURM_JOB_ID": "7"})"},
    {"library-unloadable", R"("cuda": {"status": "unloadable", "detail": "file too short"})"},
    {"library-absent", no_library},
    {"library-is-stub",
     R"("cuda": {"init_result": 34, "library_file": "/usr/local/cuda/lib64/stubs/libcuda.so"})"},
    {"foreign-library", wsl + dxg},
    {"compat-unsupported",
     R"("cuda": {"init_result": 804, "library_file": "/cuda/compat/libcuda.so.580.65.06"})"},
    {"compat-mismatch",
     R"("cuda": {"init_result": 803, "library_file": "/cuda/compat/libcuda.so.535.54.03"})"},
    {"release-mismatch", R"("kernel_module_version": "570.86.10")"},
    {"mig-without-instance", nvml(3, R"("mig_enabled": true)")},
    {"vgpu-host", nvml(100, R"("vgpu_host": true)")},
    {"confidential-not-ready", nvml(802, "", R"(, "confidential_ready": false)")},
    {"fabric-not-ready", R"("nvswitches": 6, "cuda": {"init_result": 802})"},
    {"visible-devices-repeat",
     R"("environment": {"CUDA_VISIBLE_DEVICES": "0,0"}, "cuda": {"init_result": 101})"},
    {"visible-devices-hide-all", R"("environment": {"CUDA_VISIBLE_DEVICES": "1"})"},
    {"address-space-limited", R"("address_space_limit": 8e9, "cuda": {"init_result": 2})"},
    {"forked", R"("cuda": {"init_result": 3, "isolated": false})"},
    {"mig-suspected", R"("gpu": {"device_id": 8433})"},
    {"no-gpu-known", R"("pci_gpus": null)"},
    {"wsl-out-of-date",
     wsl + dxg + R"(, "cuda": {"library_file": "/usr/lib/wsl/lib/libcuda.so.1"})"},
    {"error-alone", ""},
};

std::string whole(const libaccel::Finding &found) { return found.message + ' ' + found.remedy; }

TEST(Rules, EachFindsItsOwnFault) {
    using namespace libaccel::nvidia;
    for (const auto table : {kernel_rules(), access_rules(), library_rules(), mode_rules(),
                             variable_rules(), error_rules()}) {
        for (const NvidiaRule &rule : table) {
            const libaccel::Finding found =
                diagnosed(changed(desktop, faults.at(std::string(rule.name))));
            EXPECT_EQ(found.rule, rule.name) << whole(found);
            EXPECT_NE(found.remedy, "") << rule.name;
        }
    }
}

TEST(Rules, ALowerLayerIsTheCauseWhateverTheErrorAndTheVariables) {
    for (const char *rule : {"gpu-lost", "held-by-vfio", "gpu-dropped", "module-not-loaded",
                             "file-denied", "release-mismatch"}) {
        for (const int error : {2, 3, 100, 101, 304, 802, 803, 804, 999, 12345}) {
            Json machine = changed(desktop, faults.at(rule));
            machine["backends"][0]["init_result"] = error;
            machine["environment"]["CUDA_VISIBLE_DEVICES"] = "GPU-ffff";
            EXPECT_EQ(diagnosed(machine).rule, rule) << error;
            EXPECT_EQ(diagnosed(machine).severity, libaccel::Severity::error);
        }
    }
}

TEST(Rules, ARemedyNeverAsksOfAJobOrAContainerWhatOnlyItsHostMayDo) {
    const std::string places[] = {R"("container": true)", R"("container_kind": "kubernetes")",
                                  R"("environment": {"SLURM_JOB_ID": "7", "SLURM_JOB_GPUS": "0"})"};
    for (const std::string &place : places) {
        for (const auto &[rule, fault] : faults) {
            const std::string remedy = diagnosed(changed(changed(desktop, fault), place)).remedy;
            // What follows one of these is addressed to someone else.
            const std::string own = remedy.substr(
                0, std::min(remedy.find("cannot mend"), remedy.find("cannot be mended")));
            for (const char *step : {"s root", "sudo", "`modprobe", "rmmod", "dmesg", "usermod",
                                     "systemctl", "reboot,"})
                EXPECT_THAT(own, Not(HasSubstr(step))) << rule;
            if (place == places[2]) {
                EXPECT_THAT(remedy, Not(HasSubstr("Unset"))) << rule;
            }
        }
    }
}

TEST(Rules, TheErrorOfADeniedFileChoosesTheRemedy) {
    const auto with = [](const std::string &file, const std::string &place) {
        return whole(
            diagnosed(changed(desktop, R"("ctl": {"accessible": false, )" + file + "}, " + place)));
    };
    const std::string cgroup = R"("error": "EPERM")";
    const std::string group = R"("error": "EACCES", "mode": "0660", "group": "video")";
    EXPECT_THAT(with(cgroup, R"("container": true)"),
                AllOf(HasSubstr("Restart the container"), Not(HasSubstr("--group-add"))));
    EXPECT_THAT(with(cgroup, R"("environment": {"SLURM_JOB_ID": "7"})"), HasSubstr("--gres=gpu:1"));
    EXPECT_THAT(with(group, R"("container": true)"),
                AllOf(HasSubstr("--group-add"), Not(HasSubstr("systemd"))));
    EXPECT_THAT(with(group, R"("wsl": false)"), HasSubstr("usermod -aG video"));
    EXPECT_THAT(with(R"("error": "EACCES", "mode": "0666")", R"("container": true)"),
                HasSubstr("likely cause is that SELinux"));
}

TEST(Rules, TheLoadersMessageChoosesTheRemedy) {
    // These are glibc's words.
    const Variables remedies{{"failed to map segment from shared object", "noexec"},
                             {"cannot open shared object file: Too many open files", "ulimit -n"},
                             {"wrong ELF class: ELFCLASS32", "word size"},
                             {"file too short", "if it is empty"}};
    for (const auto &[message, remedy] : remedies) {
        const std::string fault =
            R"("cuda": {"status": "unloadable", "detail": ")" + message + "\"}";
        EXPECT_THAT(diagnosed(changed(desktop, fault)).remedy, HasSubstr(remedy));
    }
}

TEST(Rules, NoGpuIsBlamedForWhatALaterReleasesSnapshotLeftOut) {
    Json machine = changed(desktop, R"("cuda": {"init_result": 0})");
    machine["devices"] = {{{"id", "cuda:0"}, {"type", "fpga"}}};
    const auto findings = accel::System::parse_snapshot(machine.dump()).findings();
    ASSERT_EQ(findings.size(), 1U);
    EXPECT_EQ(findings[0].code, "snapshot-incomplete");
}

TEST(Rules, ACauseThatTheErrorAloneSuggestsIsOnlyLikely) {
    std::set<std::string> messages;
    for (const int error : {1, 2, 4, 46, 101, 304, 500, 801, 802, 804, 805, 807, 999}) {
        Json machine = desktop;
        machine["backends"][0]["init_result"] = error;
        const std::string message = diagnosed(machine).message;
        EXPECT_THAT(message, HasSubstr("The likely cause is")) << error;
        EXPECT_TRUE(messages.insert(message.substr(message.find('.'))).second) << error;
    }
}

TEST(Rules, AVariableIsBlamedAsFactOnlyWhereTheReportProvesIt) {
    const auto with = [](const std::string &list, const std::string &more = R"("wsl": false)") {
        return diagnosed(changed(desktop, R"("environment": {"CUDA_VISIBLE_DEVICES": ")" + list +
                                              "\"}, " + more))
            .message;
    };
    for (const char *list : {"", "-1", "all", "'0'", "1,0"})
        EXPECT_THAT(with(list), HasSubstr("hides every GPU, since")) << list;
    EXPECT_THAT(with("GPU-1a"), HasSubstr("likely cause"));
    EXPECT_THAT(with("GPU-1a", nvml(100, R"("uuid": "GPU-2b")")),
                HasSubstr("hides every GPU, since"));
    EXPECT_THAT(with("GPU-2b", nvml(100, R"("uuid": "GPU-2b")")), Not(HasSubstr("CUDA_VISIBLE")));
    EXPECT_THAT(with("0"), Not(HasSubstr("CUDA_VISIBLE")));
}

TEST(Rules, ACertainFaultHigherUpIsToldToo) {
    const auto findings =
        accel::System::parse_snapshot(
            changed(changed(desktop, faults.at("module-not-loaded")), faults.at("library-is-stub"))
                .dump())
            .findings();
    ASSERT_EQ(findings.size(), 2U);
    EXPECT_THAT(findings[0].message, HasSubstr("no kernel driver"));
    EXPECT_EQ(findings[1].code, "cuda-driver-stub");
}

TEST(Rules, AGpuThatAWorkingDriverLeavesOutIsExplainedUnlessItIsOnlyHidden) {
    Json machine = changed(desktop, R"("cuda": {"init_result": 0})");
    machine["devices"] = {recorded(rtx4090, {{"pci", "0000:01:00.0"}})};
    Json &second = machine["diagnosis"]["pci_gpus"][1];
    second = {{"address", "0000:02:00.0"},
              {"vendor_id", 4318},
              {"device_id", 9860},
              {"kernel_driver", "nvidia"}};
    EXPECT_EQ(diagnosed(machine).message, "");
    second["device_id"] = 0x102d;  // a Tesla K80
    EXPECT_THAT(whole(diagnosed(machine)),
                AllOf(HasSubstr("0000:02:00.0"), HasSubstr("supports it, 470")));
    EXPECT_EQ(diagnosed(machine).severity, libaccel::Severity::warning);
}

}  // namespace
}  // namespace test::diagnosis_rules
