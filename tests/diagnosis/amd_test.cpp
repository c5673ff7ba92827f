#include <filesystem>
#include <random>
#include <set>

#include "diagnosis/diagnosed.hpp"
#include "vendors/amd/evidence.hpp"

namespace test::diagnosis_amd {
namespace {

using libaccel::Severity;

// A desktop with an RX 6600, in which all is well. The second GPU is there only if it is changed.
const Json radeon_desktop = Json::parse(R"({"format": 1,
  "backends": [{"name": "hip", "nodes": [{"number": 0, "gpu": false},
    {"number": 1, "gpu": true, "gfx_target": "gfx1032", "pci": "0000:03:00.0", "render_node": "/dev/dri/renderD128"}]}],
  "diagnosis": {"pci_gpus": [{"address": "0000:03:00.0", "vendor_id": 4098, "device_id": 29695, "kernel_driver": "amdgpu"}],
    "device_nodes": [{"path": "/dev/kfd", "accessible": true, "mode": "0660", "group": "render"},
                     {"path": "/dev/dri/renderD128", "accessible": true, "mode": "0660", "group": "video"}]}})");

// `changes` has members for the places below, and for the diagnosis.
Json radeon_with(const std::string &changes) {
    const Variables places{{"hip", "/backends/0"},
                           {"other", "/backends/1"},
                           {"node", "/backends/0/nodes/1"},
                           {"second", "/backends/0/nodes/2"},
                           {"card", "/diagnosis/pci_gpus/0"},
                           {"second_card", "/diagnosis/pci_gpus/1"},
                           {"env", "/environment"},
                           {"devices", "/devices"},
                           {"diagnosis", "/diagnosis"}};
    Json machine = radeon_desktop;
    const Json members = Json::parse('{' + changes + '}');
    for (const auto &[key, value] : members.items())
        machine[Json::json_pointer(places.contains(key) ? places.at(key) : "/diagnosis/" + key)]
            .merge_patch(value);
    return machine;
}

std::string second(const std::string &target, const std::string &more = "") {
    return R"("second": {"number": 2, "gpu": true, "pci": "0000:0c:00.0", "render_node": "/dev/dri/renderD129", "gfx_target": ")" +
           target + '"' + more + "}, ";
}

std::string env(const std::string &name, const std::string &value) {
    return R"("env": )" + Json{{name, value}}.dump();
}

std::string kfd(const std::string &error) {
    return R"("hip": {"open_errors": {"/dev/kfd": ")" + error + R"("}})";
}

const std::string override_all = "HSA_OVERRIDE_GFX_VERSION";
const std::string no_module =
    R"("hip": {"status": "missing", "nodes": null}, "device_nodes": [], )";
const std::string cpu_only = R"("hip": {"nodes": [{"number": 0}]})";
const std::string denied_node =
    R"("node": {"error": "EPERM", "gfx_target": null, "pci": null, "render_node": null})";
const std::string under_wsl = R"("wsl": true, "pci_gpus": [], )";
const std::string with_dxg = R"("device_nodes": [{"path": "/dev/dxg", "accessible": true}], )";
const std::string no_device =
    R"("hip": {"nodes": null, "init_result": 100, "library": "/opt/rocm/lib/libamdhip64.so.7", "runtime_version": "7.2"})";
const std::string geforce = R"("devices": [{"id": "cuda:0", "compute_capability": "8.9"}], )";
const std::string in_vulkan =
    R"("devices": [{"id": "vulkan:0", "vendor": "amd", "pci": "0000:03:00.0"}], )";

struct Fault {
    std::string rule, changes, code;
    Severity severity;
    std::string says;
};

// One fault for each rule. 26545 is the PCI id of an R9 290.
const std::vector<Fault> amd_faults{
    {"no-gpu", no_module + R"("pci_gpus": [])", "backend-missing", Severity::info, "no AMD GPU"},
    {"gpu-too-old", no_module + R"("card": {"kernel_driver": "radeon", "device_id": 26545})",
     "backend-missing", Severity::info, "radeon driver"},
    {"gpu-lost", cpu_only + R"(, "card": {"responds": false})", "hip-no-device", Severity::error,
     "fallen off the bus"},
    {"no-bar", no_module + R"("card": {"kernel_driver": null, "memory_assigned": false})",
     "hip-no-device", Severity::error, "Above 4G"},
    {"held-by-vfio", no_module + R"("card": {"kernel_driver": "vfio-pci"})", "hip-no-device",
     Severity::warning, "virtual machine"},
    {"held-by-another", no_module + R"("card": {"kernel_driver": "gim"})", "hip-no-device",
     Severity::error, "held by gim"},
    {"module-refuses", cpu_only + R"(, "card": {"kernel_driver": null})", "hip-no-device",
     Severity::error, "linux-firmware"},
    {"module-not-loaded", no_module + R"("card": {"kernel_driver": null})", "hip-no-device",
     Severity::error, "modprobe amdgpu"},
    {"no-topology", no_module + R"("wsl": false)", "hip-no-device", Severity::error,
     "CONFIG_HSA_AMD"},
    {"no-node", cpu_only, "hip-no-device", Severity::error, "atomics"},
    {"node-unreadable", R"("node": {"error": "garbled", "pci": null})", "hip-node-unreadable",
     Severity::error, "nodes/1/properties"},
    {"kfd-denied", kfd("EACCES"), "hip-no-device", Severity::error, "usermod -aG render"},
    {"render-node-denied", second("gfx1100") + R"("node": {"render_error": "EACCES"})",
     "hip-no-device", Severity::error, "usermod -aG video"},
    {"file-does-not-open", kfd("ENXIO"), "hip-no-device", Severity::error,
     "/dev/kfd fails with ENXIO"},
    {"file-missing", kfd("ENOENT"), "hip-no-device", Severity::error, "private /dev"},
    {"container-without-gpu", kfd("ENOENT") + R"(, "container": true)", "hip-no-device",
     Severity::error, "--device /dev/kfd --device /dev/dri/renderD128"},
    {"job-without-gpu", denied_node + ',' + env("SLURM_JOB_ID", "7"), "hip-no-device",
     Severity::warning, "--gres=gpu:1"},
    {"gpu-not-granted", denied_node, "hip-node-unreadable", Severity::error, "device cgroup"},
    {"wsl-without-rocm", under_wsl + with_dxg + R"("hip": {"status": "missing", "nodes": null})",
     "backend-missing", Severity::info, "librocdxg"},
    {"wsl-without-dxg", under_wsl + no_device, "hip-no-device", Severity::error, "/dev/dxg"},
    {"dxg-denied",
     under_wsl + no_device + R"(, "device_nodes": [{"path": "/dev/dxg", "error": "EPERM"}])",
     "hip-no-device", Severity::error, "DeviceAllow"},
    {"runtime-unloadable",
     under_wsl + with_dxg +
         R"("hip": {"status": "unloadable", "nodes": null, "detail": "no libhsa"})",
     "hip-runtime-unloadable", Severity::error, "no libhsa"},
    {"wsl-without-rocdxg", under_wsl + with_dxg + no_device, "hip-no-device", Severity::error,
     "HSA_ENABLE_DXG_DETECTION=1"},
    {"runtime-error", no_device + R"(, "diagnosis": null)", "hip-no-device", Severity::error,
     "error 100"},
    {"override-misspelt", env(override_all, "gfx1030"), "hip-override-invalid", Severity::error,
     "=10.3.0"},
    {"override-unknown", env(override_all, "10.9.0"), "hip-override-invalid", Severity::error,
     "as gfx1090"},
    {"two-filters",
     second("gfx1032") + R"("env": {"ROCR_VISIBLE_DEVICES": "1", "HIP_VISIBLE_DEVICES": "1"})",
     "hip-devices-hidden", Severity::warning, "unset HIP_VISIBLE_DEVICES"},
    {"filter-hides-all", env("HIP_VISIBLE_DEVICES", "1"), "hip-devices-hidden", Severity::warning,
     "only 0"},
    {"filter-suspected", under_wsl + with_dxg + no_device + ',' + env("HIP_VISIBLE_DEVICES", "1"),
     "hip-devices-hidden", Severity::warning, "likely cause"},
    {"override-unsafe", second("gfx1100") + env(override_all, "10.3.0"), "hip-override-unsafe",
     Severity::warning, "HSA_OVERRIDE_GFX_VERSION_1=10.3.0"},
    {"override-names-no-gpu", env(override_all + "_0", "10.3.0"), "hip-override-invalid",
     Severity::warning, "1 for hip:0"},
    {"override-in-effect", env(override_all, "10.3.0"), "hip-override-in-effect", Severity::info,
     "hip:0 (gfx1032) as gfx1030"},
    {"filter-cut-short", second("gfx1032") + env("HIP_VISIBLE_DEVICES", "0, 1"),
     "hip-visible-devices-cut-short", Severity::warning, "' 1'"},
    {"integrated-beside-discrete", second("gfx1100") + R"("node": {"gfx_target": "gfx1036"})",
     "hip-integrated-visible", Severity::warning, "HIP_VISIBLE_DEVICES=1 "},
    {"order-differs", second("gfx1032", R"(, "pci": "0000:01:00.0")") + R"("wsl": false)",
     "hip-order-differs", Severity::info, "hip:1 is at 0000:01:00.0"},
};

libaccel::System interpreted(const Json &machine) {
    return libaccel::interpret(libaccel::read_snapshot(machine.dump()));
}

std::string told(const libaccel::Finding &finding) {
    return finding.message + ' ' + finding.remedy;
}

// "severity code" for each finding.
std::vector<std::string> verdicts(const std::string &changes) {
    std::vector<std::string> lines;
    for (const auto &finding : interpreted(radeon_with(changes)).findings)
        lines.push_back(std::string(name_of(finding.severity)) + ' ' + name_of(finding.code));
    return lines;
}

TEST(AmdRules, EachNamesItsFault) {
    EXPECT_THAT(verdicts(""), ElementsAre());
    std::set<std::string_view> tried;
    for (const Fault &fault : amd_faults) {
        const libaccel::Finding found = diagnosed(radeon_with(fault.changes));
        SCOPED_TRACE(told(found));
        EXPECT_EQ(found.rule, fault.rule);
        EXPECT_EQ(name_of(found.code), fault.code);
        EXPECT_EQ(found.severity, fault.severity);
        EXPECT_THAT(told(found), HasSubstr(fault.says));
        tried.insert(fault.rule);
    }
    using namespace libaccel::amd;
    for (const auto table :
         {kernel_rules(), access_rules(), runtime_rules(), variable_rules(), setting_rules()}) {
        for (const AmdRule &rule : table) EXPECT_TRUE(tried.contains(rule.name)) << rule.name;
    }
}

TEST(AmdRules, WorkWithoutADiagnosis) {
    const std::string bare = R"(, "diagnosis": null)";
    EXPECT_THAT(told(diagnosed(radeon_with(kfd("EACCES") + bare))),
                AllOf(HasSubstr("/dev/kfd"), HasSubstr("likely cause")));
    EXPECT_THAT(told(diagnosed(radeon_with(kfd("ENOENT") + ',' + denied_node + bare))),
                HasSubstr("--device /dev/kfd"));
    EXPECT_THAT(verdicts(no_module + bare.substr(1)), ElementsAre("info backend-missing"));
}

TEST(AmdRules, GiveTheOverrideThatWasMeant) {
    const Variables spellings{{"gfx1103", "11.0.3"},    {"GFX90A", "9.0.10"},
                              {"\"10.3.0\"", "10.3.0"}, {"'11.0.0'", "11.0.0"},
                              {"10.3", "10.3.0"},       {"1030", "10.3.0"},
                              {"10.3.0\r", "10.3.0"},   {"10,3,0", "10.3.0"}};
    for (const auto &[typed, meant] : spellings) {
        EXPECT_THAT(diagnosed(radeon_with(env(override_all, typed))).remedy,
                    HasSubstr("Write HSA_OVERRIDE_GFX_VERSION=" + meant + ','))
            << typed;
    }
    EXPECT_THAT(told(diagnosed(radeon_with(env(override_all, "")))), HasSubstr("empty. Unset it"));
    EXPECT_THAT(verdicts(kfd("EACCES") + ',' + env(override_all, "gfx1030")),
                ElementsAre("error hip-no-device", "error hip-override-invalid"));
}

// A user who does as the remedy says must be left without the fault.
TEST(AmdRules, TheValuesInRemediesMendTheMachine) {
    const std::string unlike = second("gfx1032") + R"("node": {"gfx_target": "gfx1100"}, )";
    EXPECT_THAT(diagnosed(radeon_with(unlike + env(override_all, "10.3.0"))).remedy,
                HasSubstr("HSA_OVERRIDE_GFX_VERSION_2=10.3.0"));
    EXPECT_THAT(verdicts(unlike + env(override_all + "_2", "10.3.0")),
                ElementsAre("info hip-override-in-effect"));

    const std::string reversed = second("gfx1036") + R"("env": {"ROCR_VISIBLE_DEVICES": "1,0")";
    EXPECT_THAT(diagnosed(radeon_with(reversed + '}')).remedy, HasSubstr("HIP_VISIBLE_DEVICES=1 "));
    EXPECT_THAT(verdicts(reversed + R"(, "HIP_VISIBLE_DEVICES": "1"})"), ElementsAre());
}

TEST(AmdRules, ANodeThatCannotBeReadCostsThatGpuAlone) {
    const std::string garbled = second("gfx1100") + R"("node": {"error": "garbled", "pci": null})";
    EXPECT_EQ(interpreted(radeon_with(garbled)).by_backend[libaccel::Backend::hip].size(), 1U);
    EXPECT_THAT(verdicts(garbled), ElementsAre("warning hip-node-unreadable"));
    EXPECT_THAT(verdicts(second("gfx1100") + denied_node), ElementsAre("info hip-node-unreadable"));
    EXPECT_THAT(
        verdicts(
            R"("second_card": {"address": "0000:0c:00.0", "vendor_id": 4098, "device_id": 29772, "kernel_driver": "amdgpu"})"),
        ElementsAre("warning gpu-not-reached"));
}

TEST(AmdRules, AGpuThatIsLeftOutOnPurposeIsNoFault) {
    EXPECT_THAT(verdicts(second("gfx1100") + env("HIP_VISIBLE_DEVICES", "1")), ElementsAre());
    EXPECT_THAT(verdicts(second("gfx1100") + env("ROCR_VISIBLE_DEVICES", "0,-1")), ElementsAre());
    EXPECT_THAT(
        verdicts(second("gfx1100", R"(, "render_error": "ENOENT")") + R"("container": true)"),
        ElementsAre());
    EXPECT_THAT(verdicts(env(override_all, "10.3.2")), ElementsAre());
}

TEST(AmdRules, DoNotNagAMachineThatHasNoUseForHip) {
    const std::string ryzen = R"("node": {"gfx_target": "gfx1036"}, )";
    EXPECT_THAT(verdicts(geforce + no_module + R"("pci_gpus": [])"), ElementsAre());
    EXPECT_THAT(verdicts(geforce + ryzen + kfd("EACCES")), ElementsAre());
    EXPECT_THAT(verdicts(geforce + ryzen + kfd("ENOENT") + R"(, "container": true)"),
                ElementsAre());
    const std::string two_geforces = R"("devices": [{"id": "cuda:0"}, {"id": "cuda:1"}], )";
    for (const char *list : {"1,0", "0,1", "GPU-1,GPU-2"})
        EXPECT_THAT(verdicts(two_geforces + ryzen + env("CUDA_VISIBLE_DEVICES", list)),
                    ElementsAre())
            << list;
    EXPECT_THAT(verdicts(geforce + env("CUDA_VISIBLE_DEVICES", "1")),
                ElementsAre("info hip-devices-hidden"));
    EXPECT_THAT(verdicts(geforce + kfd("EACCES")), ElementsAre("warning hip-no-device"));
    EXPECT_THAT(verdicts(in_vulkan + kfd("EACCES")), ElementsAre("warning hip-no-device"));
    EXPECT_THAT(verdicts(in_vulkan + ryzen + kfd("EACCES")), ElementsAre("info hip-no-device"));
    EXPECT_THAT(verdicts(geforce + R"("hip": {"status": "crashed", "nodes": null})"),
                ElementsAre("warning probe-crashed"));
    EXPECT_THAT(
        verdicts(
            under_wsl + with_dxg +
            R"("hip": {"nodes": null, "init_result": 100, "library": "/lib/x86_64-linux-gnu/libamdhip64.so.5"})"),
        ElementsAre("info backend-missing"));
}

TEST(AmdRules, ACardThatIsTooOldIsStillExplainedForTheOtherApis) {
    const std::string hawaii = cpu_only + R"(, "card": {"device_id": 26545}, )";
    EXPECT_THAT(verdicts(hawaii + in_vulkan + R"("wsl": false)"),
                ElementsAre("info backend-missing"));
    const libaccel::Finding found =
        diagnosed(radeon_with(hawaii + R"("other": {"name": "vulkan"})"));
    EXPECT_EQ(found.rule, "driver-not-installed");
    EXPECT_THAT(found.remedy, AllOf(HasSubstr("mesa-vulkan-drivers"), Not(HasSubstr("hip"))));
}

TEST(AmdRules, ATargetNewerThanTheTableIsOnlyMentioned) {
    EXPECT_THAT(verdicts(R"("node": {"gfx_target": "gfx1400"})"),
                ElementsAre("info unknown-architecture"));
}

TEST(AmdRules, AMachineWithoutAGpuIsToldWhyWhateverItsFaults) {
    std::mt19937 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp): the test must repeat
    for (int round = 0; round < 300; round++) {
        std::string changes = amd_faults[random() % amd_faults.size()].changes;
        for (int more = 0; more < 2; more++)
            changes += ',' + amd_faults[random() % amd_faults.size()].changes;
        Json machine = radeon_with(changes);
        // A change to a node has no place in a machine that another change left without nodes.
        Json &nodes = machine["backends"][0]["nodes"];
        if (std::count(nodes.begin(), nodes.end(), Json()) > 0) continue;
        const libaccel::System system = interpreted(machine);
        SCOPED_TRACE(changes);
        const bool usable = system.available.has(libaccel::Backend::hip);
        EXPECT_TRUE(usable || !system.findings.empty());
        for (const libaccel::Finding &finding : system.findings) {
            EXPECT_FALSE(finding.message.empty() || finding.remedy.empty());
            EXPECT_FALSE(usable && finding.severity == Severity::error) << finding.message;
        }
    }
}

TEST(AmdDoctor, ShowsTheTargetTheAddressAndTheUuid) {
    Machine machine("");
    const auto doctor = [&](const std::string &changes) {
        return machine.accel(
            {"doctor", "--from", machine.scratch.write("m.json", radeon_with(changes).dump())});
    };
    const Outcome healthy =
        doctor(R"("node": {"uuid": "GPU-0123456789abcdef"}, )" + env(override_all, "10.3.0"));
    EXPECT_EQ(healthy.status, 0);
    EXPECT_THAT(
        healthy.out,
        AllOf(HasSubstr("1 GPU in the kernel's topology"),
              HasSubstr("gfx1032 relabelled as gfx1030, 0000:03:00.0, GPU-0123456789abcdef")));
    EXPECT_EQ(doctor(kfd("EACCES")).status, 1);
}

// Machines put together from public reports; see tests/data/README.md.
TEST(AmdFieldReports, GetTheirRealCause) {
    int reports = 0;
    for (const auto &entry : std::filesystem::directory_iterator(source("tests/data/field-amd"))) {
        const Json machine = Json::parse(read_file(entry.path().string()));
        const Json &report = machine.at("field_report");
        const libaccel::Finding found = diagnosed(machine);
        SCOPED_TRACE(entry.path().filename().string() + ": " + told(found));
        reports++;
        EXPECT_EQ(found.rule, report.at("rule").get<std::string>());
        for (const std::string words : report.at("says"))
            EXPECT_THAT(told(found), HasSubstr(words));
    }
    EXPECT_GE(reports, 10);
}

}  // namespace
}  // namespace test::diagnosis_amd
