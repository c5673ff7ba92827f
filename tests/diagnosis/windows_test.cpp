// A report from Windows is read in Windows' terms, on whichever system reads it.
#include <filesystem>
#include <regex>

#include "support/mock.hpp"

namespace test::diagnosis_windows {
namespace {

Json card(std::uint64_t vendor, std::uint64_t id, const Json &changes = Json::object()) {
    Json gpu{{"address", "0000:01:00.0"},
             {"vendor_id", vendor},
             {"device_id", id},
             {"kernel_driver", "its-own"},
             {"problem_code", 0}};
    gpu.update(changes);
    return gpu;
}
Json geforce(const Json &changes = Json::object()) { return card(0x10de, 0x2684, changes); }
Json radeon(const Json &changes = Json::object()) { return card(0x1002, 0x744c, changes); }

Json failed(const char *api, int error) {
    return {{"name", api}, {"status", "failed"}, {"init_result", error}};
}
Json missing(const char *api) { return {{"name", api}, {"status", "missing"}}; }

Json report(const std::vector<Json> &backends, const std::vector<Json> &cards,
            const Json &more = Json::object()) {
    Json snapshot{{"format", 1},
                  {"os", "windows"},
                  {"backends", backends},
                  {"diagnosis", {{"pci_gpus", cards}}}};
    snapshot.update(more);
    return snapshot;
}

// "severity code: message remedy" for each finding.
std::string told(const Json &snapshot) {
    std::string all;
    for (const accel::Finding &finding :
         accel::System::parse_snapshot(snapshot.dump()).findings()) {
        all += std::string(accel::name(finding.severity)) + ' ' + finding.code + ": " +
               finding.message + ' ' + finding.remedy + '\n';
    }
    return all;
}

// The meanings and steps are those of Microsoft's "Device Manager error messages".
TEST(WindowsDiagnosis, EachProblemCodeHasItsMeaningAndStepForEveryVendor) {
    const std::map<int, std::pair<const char *, const char *>> codes{
        {10, {"failed to start", "reinstall"}},
        {12, {"free resources", "Above 4G"}},
        {14, {"restarted", "restart Windows"}},
        {22, {"disabled", "Enable device"}},
        {28, {"has no driver", "install"}},
        {29, {"firmware", "firmware's settings"}},
        {31, {"cannot load its driver", "reinstall"}},
        {43, {"stopped", "restart Windows"}},
        {48, {"blocks its driver", "install"}},
        {52, {"signature", "reinstall"}},
        {54, {"code 54 for the GPU at 0000:01:00.0.", "restart Windows"}}};
    for (const auto &[code, words] : codes) {
        const Json fault{{"problem_code", code}};
        for (const Json &snapshot : {report({failed("cuda", 100)}, {geforce(fault)}),
                                     report({missing("cuda")}, {geforce(fault)}),
                                     report({failed("hip", 100)}, {radeon(fault)}),
                                     report({missing("vulkan")}, {card(0x8086, 0x56a0, fault)})}) {
            const std::string all = told(snapshot);
            EXPECT_THAT(all.substr(0, all.find('\n')),
                        AllOf(HasSubstr("code " + std::to_string(code)), HasSubstr(words.first),
                              HasSubstr(words.second), Not(testing::StartsWith("info"))));
        }
    }
}

TEST(WindowsDiagnosis, ACardOnTheBasicDriverNeedsItsMakersWhateverItsCode) {
    for (const int code : {0, 31}) {
        const Json basic{{"kernel_driver", "BasicDisplay"}, {"problem_code", code}};
        EXPECT_THAT(
            told(report({missing("cuda")}, {geforce(basic)})),
            AllOf(testing::StartsWith("error cuda-driver-missing"),
                  HasSubstr("basic display driver"), HasSubstr("install NVIDIA's current driver")));
        EXPECT_THAT(told(report({missing("hip")}, {radeon(basic)})), HasSubstr("Adrenalin"));
    }
    // A GTX 1080 Ti, which the branch 580 is the last to support.
    EXPECT_THAT(
        told(report({missing("cuda")}, {card(0x10de, 0x1b06, {{"kernel_driver", nullptr}})})),
        AllOf(HasSubstr("has no driver."), HasSubstr("branch 580")));
}

TEST(WindowsDiagnosis, AStoppedCardIsToldOfBesideOneThatWorksAndIsNotBlamedForIt) {
    const std::vector<Json> cards{
        geforce({{"device_id", 0x2b85}, {"address", "0000:02:00.0"}, {"problem_code", 43}}),
        geforce()};
    EXPECT_THAT(
        told(report({}, cards, {{"devices", {recorded(rtx4090, {{"pci", "0000:01:00.0"}})}}})),
        AllOf(testing::StartsWith("warning gpu-not-reached"),
              HasSubstr("code 43 for the GPU at 0000:02")));
    EXPECT_THAT(told(report({failed("cuda", 100)}, cards,
                            {{"environment", {{"CUDA_VISIBLE_DEVICES", "-1"}}}})),
                testing::StartsWith("warning cuda-devices-hidden"));
}

TEST(WindowsDiagnosis, ARuntimeThatWasLeftBehindIsNoFault) {
    EXPECT_THAT(told(report({failed("hip", 100), failed("cuda", 100)}, {})),
                AllOf(testing::StartsWith("info cuda-no-device"), HasSubstr("no NVIDIA GPU"),
                      HasSubstr("\ninfo backend-missing: The PCI bus has no AMD GPU")));
}

TEST(WindowsDiagnosis, HipIsMissingOrDoesNotListAWorkingCard) {
    EXPECT_THAT(told(report({missing("hip")}, {radeon()})),
                HasSubstr("no HIP runtime in System32"));
    const Json ignored{
        {"environment", {{"HSA_OVERRIDE_GFX_VERSION", "gfx1030"}, {"ROCR_VISIBLE_DEVICES", "-1"}}}};
    EXPECT_THAT(told(report({failed("hip", 100)}, {radeon()}, ignored)),
                AllOf(HasSubstr("likely cause is that this release of HIP does not support it"),
                      Not(HasSubstr("HSA_")), Not(HasSubstr("ROCR_"))));
    EXPECT_THAT(told(report({failed("hip", 100)}, {radeon()},
                            {{"environment", {{"HIP_VISIBLE_DEVICES", "-1"}}}})),
                testing::StartsWith("warning hip-devices-hidden"));
}

TEST(WindowsDiagnosis, ALayerIsBlamedOnlyWhileAGpuIsMissing) {
    const Json vulkan{{"name", "vulkan"}, {"layers", {"VK_LAYER_AMD_switchable_graphics"}}};
    const auto with = [&](const std::vector<Json> &devices) {
        return told(report({vulkan}, {}, {{"devices", devices}}));
    };
    const Json integrated{{"id", "vulkan:0"}};
    EXPECT_EQ(with({integrated}), "");
    EXPECT_EQ(with({integrated, recorded(a100, {{"driver_model", "tcc"}})}), "");
    EXPECT_THAT(with({integrated, recorded(rtx4090)}),
                HasSubstr("DISABLE_LAYER_AMD_SWITCHABLE_GRAPHICS_1=1"));
}

void expect_no_word_of_linux(const Json &snapshot) {
    static const std::regex linux_word(
        R"(sudo|dmesg|\.so\b|[Aa]s root|LD_|/dev/|/etc/|ulimit|modprobe|systemctl|kernel module|ldconfig|)"
        R"(libcuda|libvulkan|ocl-icd|mesa-|amdgpu|nvidia_uvm|nvidia-gridd|library path|container)");
    for (const accel::Finding &finding :
         accel::System::parse_snapshot(snapshot.dump()).findings()) {
        EXPECT_FALSE(std::regex_search(finding.remedy, linux_word)) << finding.remedy;
        EXPECT_FALSE(finding.remedy.empty()) << finding.message;
    }
}

TEST(WindowsDiagnosis, OnlyError803IsStatedToBeAMismatch) {
    EXPECT_THAT(told(report({failed("cuda", 803)}, {geforce()})), HasSubstr("does not belong"));
    EXPECT_THAT(told(report({failed("cuda", 804)}, {geforce()})),
                AllOf(HasSubstr("804"), Not(HasSubstr("does not belong"))));
}

TEST(WindowsDiagnosis, NoRemedyIsLinuxs) {
    const std::vector<std::vector<Json>> buses{{}, {geforce(), radeon(), card(0x8086, 0x56a0)}};
    for (const char *api : {"cuda", "hip", "opencl", "vulkan"}) {
        std::vector<Json> failures;
        for (const char *status :
             {"ok", "missing", "unloadable", "timeout", "crashed", "not-built"})
            failures.push_back({{"name", api}, {"status", status}, {"problems", {"a part"}}});
        for (const int error : {1,   2,   3,   4,   34,  36,  46,  100, 101, 102,
                                304, 500, 800, 801, 802, 803, 804, 805, 999, 12345})
            failures.push_back(failed(api, error));
        for (const Json &failure : failures) {
            for (const auto &bus : buses) expect_no_word_of_linux(report({failure}, bus));
            expect_no_word_of_linux(report({failure}, {}, {{"diagnosis", nullptr}}));
        }
    }
    expect_no_word_of_linux(
        report({{{"name", "cuda"}, {"driver_version", "12.0"}, {"runtime_version", "13.0"}}}, {},
               {{"devices",
                 {recorded(t4, {{"error", "lost"}}), recorded(t4, {{"compute_mode", "prohibited"}}),
                  Json{{"id", "hip:0"}},
                  Json{{"id", "cpu:0"}, {"compute_units", 1}, {"machine_compute_units", 2}}}}}));
}

// They hold every kind of evidence that the rules know.
TEST(WindowsDiagnosis, NorIsItForLinuxsReportsIfTheyWereFromWindows) {
    int reports = 0;
    for (const char *folder : {"tests/data/field", "tests/data/field-amd"}) {
        for (const auto &entry : std::filesystem::directory_iterator(source(folder))) {
            Json snapshot = Json::parse(read_file(entry.path().string()));
            snapshot["os"] = "windows";
            expect_no_word_of_linux(snapshot);
            reports++;
        }
    }
    EXPECT_GT(reports, 80);
}

TEST(WindowsSnapshot, IsReadAsPowerShellSavesIt) {
    const std::u16string saved =
        u"\ufeff{\r\n \"format\": 1, \"devices\": [{\"id\": \"cuda:0\", \"name\": "
        u"\"é語🙂\"}]}\r\n";
    for (const bool little_endian : {true, false}) {
        std::string bytes;
        for (const char16_t unit : saved) {
            for (const int shift : {little_endian ? 0 : 8, little_endian ? 8 : 0})
                bytes += static_cast<char>(unit >> shift);
        }
        Machine machine("");
        EXPECT_EQ(machine.json(
                      {"show", "cuda:0", "--from", machine.scratch.write("m.json", bytes)})["name"],
                  "é語🙂");
    }
}

TEST(WindowsSnapshot, ThatNamesNoSystemIsLinuxsAndALaterSystemIsNoted) {
    EXPECT_EQ(Json::parse(system_of({}).json())["os"], "linux");
    EXPECT_THAT(told({{"format", 1}, {"os", "macos"}}), HasSubstr("the operating system 'macos'"));
}

}  // namespace
}  // namespace test::diagnosis_windows
