#include <filesystem>

#include "discovery/diagnosis.hpp"
#include "formats/json_writer.hpp"
#include "os/machine.hpp"
#include "policy/interpret.hpp"
#include "support/mock.hpp"

namespace test::diagnosis_evidence {
namespace {

using namespace libaccel;

// Each test lays out the system files of a machine, and reads the finding as a maintainer would:
// from the user's snapshot.
class Diagnose : public testing::Test {
protected:
    Diagnose() {
        cuda.backend = Backend::cuda;
        cuda.status = ProbeStatus::missing;
        add_pci("0000:00:00.0", "0x8086", "0x0d57", "0x060000");
    }

    void add_pci(const std::string &address, const char *vendor, const char *device,
                 const char *kind, const std::string &driver = "") {
        const std::string folder = "sys/bus/pci/devices/" + address;
        root.write(folder + "/vendor", vendor);
        root.write(folder + "/device", device);
        root.write(folder + "/class", kind);
        if (!driver.empty()) root.link(folder + "/driver", "../../../bus/pci/drivers/" + driver);
    }
    void add_gpu(const std::string &driver, const char *device = "0x2330") {
        add_pci("0000:01:00.0", "0x10de", device, "0x030200", driver);
    }
    void add_module(const std::string &release, const std::string &kind) {
        root.write("sys/module/nvidia/version", release + '\n');
        root.write("proc/driver/nvidia/version", "NVRM version: NVIDIA UNIX " + kind + "  " +
                                                     release +
                                                     "  Release Build  (builder@secret-host)\n");
    }
    void fail_init(int result) {
        cuda.status = ProbeStatus::failed;
        cuda.init_result = result;
    }

    // "severity code: message remedy"
    std::string first_finding() {
        Report report;
        report.backends = {cuda};
        report.diagnosis = diagnose(root.path());
        // Root may open anything, so permissions cannot be laid out in files.
        // Nor can device files, without it.
        for (DeviceNode &node : *report.diagnosis->device_nodes) {
            node.accessible &= permitted;
            node.major.reset();
        }
        const std::string saved = to_json(interpret(report));
        EXPECT_THAT(saved, Not(HasSubstr("secret-host")));
        const accel::Finding found = accel::System::parse_snapshot(saved).findings().at(0);
        EXPECT_EQ(Json::parse(saved)["findings"][0]["message"], found.message);
        return std::string(accel::name(found.severity)) + ' ' + found.code + ": " + found.message +
               ' ' + found.remedy;
    }

    Scratch root;
    BackendReport cuda;
    bool permitted = true;
};

TEST_F(Diagnose, AMachineWithNoNvidiaGpuGetsInfoOnly) {
    add_pci("0000:02:00.1", "0x10de", "0x22ba", "0x040300");  // an audio device
    EXPECT_THAT(first_finding(), HasSubstr("info cuda-driver-missing"));
    fail_init(100);
    EXPECT_THAT(first_finding(), HasSubstr("info cuda-no-device"));
}

TEST_F(Diagnose, SaysWhatHoldsAGpuThatHasNoDriver) {
    add_gpu("");
    EXPECT_THAT(first_finding(), AllOf(HasSubstr("error cuda-driver-missing"),
                                       HasSubstr("0000:01:00.0 has no kernel driver")));
    add_gpu("nouveau");
    EXPECT_THAT(first_finding(), HasSubstr("held by nouveau"));
    add_gpu("vfio-pci");
    EXPECT_THAT(first_finding(), HasSubstr("held by vfio-pci"));
    add_gpu("nvidia");
    EXPECT_THAT(first_finding(), HasSubstr("libcuda1"));
    root.write(".dockerenv", "");
    EXPECT_THAT(first_finding(),
                AllOf(HasSubstr("started without GPU access"), HasSubstr("--gpus all")));
}

TEST_F(Diagnose, OnWslTheDriverBelongsInWindows) {
    root.write("proc/sys/kernel/osrelease", "5.15.167.4-microsoft-standard-WSL2\n");
    EXPECT_THAT(first_finding(), HasSubstr("in Windows"));
    fail_init(2);
    EXPECT_THAT(first_finding(), HasSubstr("wsl --shutdown"));
}

TEST_F(Diagnose, NamesANodeThatTheUserMayNotOpen) {
    add_gpu("nvidia");
    root.write("dev/nvidiactl", "");
    fail_init(100);
    permitted = false;
    EXPECT_THAT(first_finding(), AllOf(HasSubstr("error cuda-no-device"),
                                       HasSubstr("no permission to open /dev/nvidiactl")));
}

TEST_F(Diagnose, NamesAGpuThatTheDriverBranchDropped) {
    add_gpu("", "0x1b06");  // a GTX 1080 Ti
    add_module("590.48.01", "Open Kernel Module for x86_64");
    fail_init(100);
    EXPECT_THAT(first_finding(),
                AllOf(HasSubstr("older than Turing"), HasSubstr("590.48.01"), HasSubstr("580")));
    add_gpu("nvidia", "0x1eb8");  // a T4
    EXPECT_THAT(first_finding(), Not(HasSubstr("older than Turing")));
}

TEST_F(Diagnose, BlackwellNeedsTheOpenModule) {
    add_gpu("nvidia", "0x2b85");  // an RTX 5090
    add_module("575.57.08", "x86_64 Kernel Module");
    fail_init(100);
    EXPECT_THAT(first_finding(), HasSubstr("open kernel module"));
    add_module("575.57.08", "Open Kernel Module for x86_64");
    EXPECT_THAT(first_finding(), Not(HasSubstr("open kernel module")));
}

TEST_F(Diagnose, AMismatchGivesBothVersionsAndThePath) {
    add_module("570.86.10", "x86_64 Kernel Module");
    fail_init(803);
    cuda.library = "/usr/lib/libcuda.so.1";
    cuda.library_file = "/usr/lib/libcuda.so.580.65.06";
    EXPECT_THAT(first_finding(),
                AllOf(HasSubstr("release 580.65.06"), HasSubstr("release 570.86.10"),
                      HasSubstr("/usr/lib/libcuda.so.1"), HasSubstr("reboot")));
    cuda.library = "/usr/local/cuda/compat/libcuda.so.1";
    EXPECT_THAT(first_finding(), HasSubstr("cuda-compat copy"));
}

TEST_F(Diagnose, AnUnknownErrorNamesAMissingUvmModule) {
    add_module("580.65.06", "x86_64 Kernel Module");
    fail_init(999);
    EXPECT_THAT(first_finding(), HasSubstr("nvidia_uvm kernel module is not loaded"));
    root.write("sys/module/nvidia_uvm/refcnt", "0");
    EXPECT_THAT(first_finding(), HasSubstr("suspend"));
}

TEST_F(Diagnose, NamesThePackageForAGpuThatNoApiReaches) {
    add_pci("0000:03:00.0", "0x1002", "0x744c", "0x030000", "amdgpu");
    EXPECT_THAT(first_finding(), Not(HasSubstr("gpu-not-reached")));
    cuda.backend = Backend::vulkan;
    EXPECT_THAT(first_finding(), AllOf(HasSubstr("warning gpu-not-reached"),
                                       HasSubstr("libvulkan1 and mesa-vulkan-drivers")));
}

TEST_F(Diagnose, SeesAGpuOfTheAcceleratorClassButNoNpu) {
    add_pci("0000:05:00.0", "0x1002", "0x74a1", "0x120000", "amdgpu");     // an MI300X
    add_pci("0000:00:0b.0", "0x8086", "0x7d1d", "0x120000", "intel_vpu");  // Meteor Lake's NPU
    const auto gpus = diagnose(root.path()).pci_gpus.value();
    ASSERT_EQ(gpus.size(), 1U);
    EXPECT_EQ(gpus[0].device_id, 0x74a1U);
}

TEST_F(Diagnose, SeesAGpuThatLeftTheBusButDoesNotWakeOneThatSleeps) {
    add_gpu("nvidia");
    fail_init(999);
    const std::string folder = "sys/bus/pci/devices/0000:01:00.0/";
    root.write(folder + "config", std::string(64, '\xff'));
    root.write(folder + "power/runtime_status", "active\n");
    EXPECT_THAT(first_finding(), HasSubstr("does not answer on the PCI bus"));
    root.write(folder + "power/runtime_status", "suspended\n");
    EXPECT_EQ(diagnose(root.path()).pci_gpus->at(0).responds, std::nullopt);
    // A virtual function's ids read as all ones.
    root.write(folder + "config", "\xff\xff\xff\xff" + std::string(60, '\1'));
    root.write(folder + "power/runtime_status", "active\n");
    EXPECT_EQ(diagnose(root.path()).pci_gpus->at(0).responds, true);
}

TEST_F(Diagnose, SeesAGpuThatWasGivenNoAddress) {
    add_gpu("");
    const std::string file = "sys/bus/pci/devices/0000:01:00.0/resource";
    root.write(file, "0x0000000000000000 0x0000000000000000 0x0000000000000000\n");
    EXPECT_THAT(first_finding(), HasSubstr("Above 4G Decoding"));
    root.write(file, "0x00000000f6000000 0x00000000f6ffffff 0x0000000000040200\n");
    EXPECT_THAT(first_finding(), HasSubstr("has no kernel driver"));
}

TEST_F(Diagnose, TellsAModuleThatWasNotBuiltFromOneThatIsNotSigned) {
    add_gpu("");
    fail_init(100);
    root.write("proc/sys/kernel/osrelease", "6.8.0-45-generic\n");
    root.write("sys/kernel/security/lockdown", "none [integrity] confidentiality\n");
    const std::string others =
        "kernel/drivers/video/fbdev/nvidia/nvidiafb.ko.zst: kernel/vgastate.ko\n"
        "kernel/drivers/platform/x86/nvidia-wmi-ec-backlight.ko.zst:\n";
    root.write("lib/modules/6.8.0-45-generic/modules.dep", others);
    EXPECT_THAT(first_finding(), HasSubstr("6.8.0-45-generic, has no NVIDIA module"));
    root.write("lib/modules/6.8.0-45-generic/modules.dep",
               others + "updates/dkms/nvidia-current-uvm.ko: x.ko\n");
    EXPECT_THAT(first_finding(), HasSubstr("likely cause is that Secure Boot"));
    root.write("sys/kernel/security/lockdown", "[none] integrity confidentiality\n");
    EXPECT_THAT(first_finding(), HasSubstr("module is not loaded"));
}

TEST_F(Diagnose, ReadsTheSystemAndItsLimits) {
    root.write("etc/os-release", "NAME=\"Ubuntu\"\nPRETTY_NAME=\"Ubuntu 24.04.1 LTS\"\n");
    root.write("sys/devices/soc0/family", "Tegra\n");
    root.write("proc/self/limits",
               "Max stack size  8388608  unlimited  bytes\nMax address space  4096000000  "
               "unlimited  bytes\n");
    root.write("proc/devices",
               "Character devices:\n195 nvidia\n510 nvidia-uvm\n\nBlock devices:\n  7 loop\n");
    root.write("proc/driver/nvidia-nvswitch/devices/0000:05:00.0/information", "");
    add_module("580.65.06", "x86_64 Kernel Module");
    const Diagnosis seen = diagnose(root.path());
    EXPECT_EQ(seen.distribution, "Ubuntu 24.04.1 LTS");
    EXPECT_EQ(seen.tegra, true);
    EXPECT_EQ(seen.address_space_limit, 4096000000U);
    EXPECT_EQ(seen.uvm_major, 510U);
    EXPECT_EQ(seen.nvswitches, 1U);
}

TEST_F(Diagnose, TellsTheKindOfContainer) {
    root.write("run/systemd/container", "wsl\n");
    EXPECT_FALSE(diagnose(root.path()).container);
    const std::pair<const char *, const char *> marks[] = {
        {".dockerenv", "docker"},
        {"run/.containerenv", "podman"},
        {".singularity.d/env", "apptainer"},
        {"var/run/secrets/kubernetes.io/token", "kubernetes"}};
    for (const auto &[file, kind] : marks) {
        root.write(file, "");
        EXPECT_EQ(diagnose(root.path()).container_kind, kind);
    }
}

TEST_F(Diagnose, ReadsADeviceFilesModeGroupAndDriver) {
    root.link("dev/nvidiactl", "/dev/null");
    root.write("etc/group", "adm:x:10:a\nwheel:x:0:b\n");
    root.write("dev/nvidia0", "");
    const auto nodes = diagnose(root.path()).device_nodes.value();
    EXPECT_EQ(nodes.at(0).major, 0U);
    // Linux's list of devices gives /dev/null the major 1.
    EXPECT_EQ(std::tuple(nodes.at(1).major, nodes.at(1).mode, nodes.at(1).group),
              std::tuple(1U, "0666", "wheel"));
}

void exit_with_whether_denied(const std::string &root) {
    if (!give_up_root()) std::_Exit(2);
    std::_Exit(diagnose(root).device_nodes->at(0).error == "EACCES" ? 0 : 1);
}

TEST(DiagnoseDeathTest, RecordsWhyAFileMayNotBeOpened) {
    Scratch root;
    std::filesystem::permissions(root.write("dev/nvidiactl", ""), std::filesystem::perms::none);
    std::filesystem::permissions(root.path(), std::filesystem::perms::all);
    EXPECT_EXIT(exit_with_whether_denied(root.path()), testing::ExitedWithCode(0), "");
}

TEST(Evidence, OfReallyOpeningAFileIsItsError) {
    EXPECT_EQ(os::error_of_opening("/dev/null"), std::nullopt);
    EXPECT_EQ(os::error_of_opening("/no/such"), "ENOENT");
}

std::string doctor(const std::string &machine, const Variables &variables = {}) {
    Machine played(machine);
    for (const auto &[name, value] : variables) played.variables[name] = value;
    return played.accel({"doctor", "--python", "/bin/false"}).out;
}

TEST(Evidence, FromNvmlExplainsADriverThatDoesNotStart) {
    const std::string no_device = "[cuda]\ninit_result=100\n";
    const std::string not_ready = "[cuda]\ninit_result=802\n";
    EXPECT_THAT(doctor(no_device + cuda_gpu(a100, "mig_instance=")),
                HasSubstr("NVML says that MIG is on"));
    EXPECT_THAT(doctor(no_device + cuda_gpu(a100, "mig_instance=MIG-1f"),
                       {{"CUDA_VISIBLE_DEVICES", "MIG-2f"}}),
                HasSubstr("first entry, 'MIG-2f', names none"));
    EXPECT_THAT(doctor(no_device + cuda_gpu(a100, "mig_instance=MIG-1f"),
                       {{"CUDA_VISIBLE_DEVICES", "MIG-1f"}}),
                Not(HasSubstr("cuda-devices-hidden")));
    EXPECT_THAT(doctor(no_device + cuda_gpu(a100, "virtualization=3")), HasSubstr("vGPU host"));
    EXPECT_THAT(doctor(no_device + cuda_gpu(a100, "handle_result=15")),
                HasSubstr("fallen off the bus"));
    if (!on_windows) {  // which has no fabric manager
        EXPECT_THAT(doctor(not_ready + cuda_gpu(h100, "fabric_state=2")),
                    HasSubstr("has not joined its NVLink fabric"));
    }
    // As in NVIDIA/nvrc#159.
    EXPECT_THAT(doctor(not_ready + "[nvml]\nconfidential_ready=0\n" + cuda_gpu(h100)),
                AllOf(HasSubstr("confidential computing is on"), Not(HasSubstr("fabric"))));
}

TEST(Evidence, FromAnNvmlThatCrashesCostsOnlyThatEvidence) {
    SKIP_IF_EMULATED();
    EXPECT_THAT(doctor("[cuda]\ninit_result=803\n[nvml]\non_init=crash\n"),
                AllOf(HasSubstr("cuda-driver-mismatch"), HasSubstr("probe-incomplete")));
}

TEST(Evidence, FromNvmlIsAskedForOnlyInADiagnosis) {
    const Machine machine("[cuda]\ninit_result=100\n" + cuda_gpu(t4));
    EXPECT_EQ(machine.accel({"select"}).out, "cpu:0\n");
    EXPECT_EQ(machine.calls("nvmlInit"), 0);
}

TEST(Findings, WarnOfAVirtualGpuWithNoLicence) {
    const auto with = [](const std::string &more) { return doctor(cuda_gpu(v100, more)); };
    const std::string guest = "name=GRID V100D-8C\nvirtualization=2\n";
    EXPECT_THAT(with(guest + "licensed=0"), HasSubstr("warning cuda-vgpu-unlicensed"));
    EXPECT_THAT(with(guest + "licensed=1"), Not(HasSubstr("licence")));
    EXPECT_THAT(with(guest), Not(HasSubstr("licence")));
    const Json real = Machine(cuda_gpu(v100)).json({"doctor", "--python", "/bin/false"});
    EXPECT_EQ(real["backends"][0]["nvml"], nullptr);
}

TEST(Findings, WarnOfAnotherFileUnderTheDriversPlainName) {
    Machine machine(cuda_gpu(t4));
    const std::string namesake = machine.scratch.write("lib/libcuda.so", "");
    machine.variables["LD_LIBRARY_PATH"] = machine.scratch.path("lib") + ':' + built("sim");
    const auto said = [&] { return machine.accel({"doctor", "--python", "/bin/false"}).out; };
    EXPECT_THAT(said(), AllOf(HasSubstr("warning cuda-driver-namesake"), HasSubstr(namesake)));
    machine.scratch.write("lib/libcuda.so", read_file(built("sim/libcuda.so.1")));
    EXPECT_THAT(said(), Not(HasSubstr("namesake")));
}

TEST(Findings, DoNotBlameAForkInAHelper) {
    SKIP_IF_EMULATED();
    const Machine machine("[cuda]\ninit_result=3\n" + cuda_gpu(t4));
    EXPECT_THAT(finding(machine.json({"list"}), "cuda-init-failed").dump(),
                AllOf(HasSubstr("error 3"), Not(HasSubstr("fork"))));
    EXPECT_THAT(finding(machine.json({"list", "--in-process"}), "cuda-init-failed")["message"],
                HasSubstr("likely cause is that this process was forked"));
}

TEST(Findings, WarnOfAListOfDevicesThatEndsEarly) {
    std::string eight;
    for (int i = 0; i < 8; i++) eight += cuda_gpu(h100);
    const auto with = [&](const char *list) {
        return doctor(eight, {{"CUDA_VISIBLE_DEVICES", list}});
    };
    EXPECT_THAT(with("4,5,9,7"), AllOf(HasSubstr("warning cuda-visible-devices-cut-short"),
                                       HasSubstr("ends at '9'"), HasSubstr("'7' is lost")));
    EXPECT_THAT(with("0 1"), HasSubstr("reads as 0 alone"));
    for (const char *whole : {"4,5,7", "4, 5,", "4,-1,7"})
        EXPECT_THAT(with(whole), Not(HasSubstr("cut-short"))) << whole;
}

TEST(Findings, NameTheVariableThatLeftALoaderWithNoDriver) {
    Machine machine("");
    machine.variables["VK_DRIVER_FILES"] = "";
    machine.variables["VK_ICD_FILENAMES"] = "/nonexistent";
    const Json snapshot = machine.json({"list", "--backends", "vulkan"});
    if (snapshot["backends"].back()["library"].is_null())
        GTEST_SKIP() << "there is no Vulkan loader";
    EXPECT_THAT(finding(snapshot, "backend-missing")["message"],
                HasSubstr("VK_ICD_FILENAMES='/nonexistent'"));
}

TEST(Doctor, GivesWhatSupportAsksFirst) {
    const std::string checklist = doctor(cuda_gpu(t4));
    EXPECT_THAT(checklist, HasSubstr("vectors up to "));
    if (on_windows) {
        EXPECT_THAT(checklist, AllOf(HasSubstr("Windows 10 (Wine "), HasSubstr("version 10.0.")));
    }
    if (emulated() || on_windows) return;
    EXPECT_THAT(
        checklist,
        HasSubstr(run({"sh", "-c",
                       R"sh(. /etc/os-release; printf %s "$PRETTY_NAME, kernel $(uname -r)")sh"})
                      .out));
}

TEST(Findings, SayWhenTheCpuIsLimited) {
    const auto system = system_of(
        {recorded(t4), Json{{"id", "cpu:0"}, {"compute_units", 2}, {"machine_compute_units", 96}}});
    EXPECT_EQ(system.findings().at(0).code, "cpu-limited");
    EXPECT_THAT(system.findings().at(0).message, HasSubstr("2 of the machine's 96 threads"));
}

TEST(Findings, SayWhenTheEndUsersChoiceNamesNoDevice) {
    Machine machine(cuda_gpu(t4));
    machine.variables["ACCEL_DEVICE"] = "cuda:3";
    EXPECT_THAT(finding(machine.json({"list"}), "device-choice-invalid")["message"],
                HasSubstr("cuda:3"));
}

}  // namespace
}  // namespace test::diagnosis_evidence
