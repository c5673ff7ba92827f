#include <filesystem>

#include "support/mock.hpp"

namespace test::formats_snapshot {
namespace {

std::string refusal(const std::string &json) {
    return error_of([&] { return accel::System::parse_snapshot(json); });
}
std::string refusal_of_device(const std::string &device) {
    return refusal(R"({"format": 1, "devices": [{"id": "cuda:0"}, )" + device + "]}");
}

TEST(Snapshot, AMockNeedsOnlyAFewKeys) {
    const auto system = accel::System::parse_snapshot(
        "\xef\xbb\xbf{\"format\": 1, \"later\": {\"key\": []},\r\n\"devices\": [{\"backend\": "
        "\"CUDA\", \"compute_capability\": 9.0, \"total_memory\": 24e9}]}\r\n");
    const accel_device_properties gpu = system.select().properties();
    EXPECT_STREQ(gpu.id, "cuda:0");
    EXPECT_STREQ(gpu.generation, "Hopper");
    EXPECT_EQ(gpu.total_memory, 24'000'000'000U);
    EXPECT_TRUE(system.cuda_available());
    EXPECT_EQ(system.host().level(accel::Dtype::fp16), accel::Level::slow);
    EXPECT_EQ(system.origin(), accel::Origin::snapshot);
}

TEST(Snapshot, WorksOutAgainWhatWasNotReported) {
    const auto system = system_of({recorded(t4, {{"cores", 1},
                                                 {"generation", "Stale"},
                                                 {"peak_bandwidth", 1},
                                                 {"dtypes", {{"bf16", "matrix"}}}})});
    EXPECT_EQ(system.select().properties().cores, 2560U);
    EXPECT_STREQ(system.select().properties().generation, "Turing");
    EXPECT_FALSE(system.select().supports_bf16());
}

TEST(Snapshot, AnErrorNamesThePlace) {
    EXPECT_THAT(refusal("{\n\"format\": 1,\n}"),
                AllOf(HasSubstr("malformed"), HasSubstr("line 3")));
    EXPECT_THAT(refusal("{}"), HasSubstr("needs \"format\""));
    EXPECT_THAT(refusal("[]"), HasSubstr("the top level: expected an object"));
    EXPECT_THAT(refusal(R"({"format": 2})"), HasSubstr("reads format 1, not 2"));
    EXPECT_THAT(refusal(std::string("{\0}\0", 4)), HasSubstr("byte order mark"));
    EXPECT_THAT(refusal(std::string("\xff\xfe{\0}", 5)), HasSubstr("ends within a character"));
    EXPECT_THAT(refusal_of_device(R"({"id": "cuda:1", "total_memory": "24GB"})"),
                HasSubstr("devices[1].total_memory"));
    EXPECT_THAT(refusal_of_device(R"({"id": "cuda:1", "total_memory": -1})"),
                HasSubstr("devices[1].total_memory"));
    EXPECT_THAT(refusal_of_device(R"({"id": "cuda:1", "limits": {"local_memory": 1.5}})"),
                HasSubstr("devices[1].limits.local_memory"));
    EXPECT_THAT(refusal_of_device(R"({"id": "cuda:1", "compute_capability": "new"})"),
                HasSubstr("devices[1].compute_capability"));
    EXPECT_THAT(refusal_of_device(R"({"backend": "cdua"})"), HasSubstr("did you mean 'cuda'"));
    EXPECT_THAT(refusal_of_device(R"({"id": "vulcan:0"})"), HasSubstr("did you mean 'vulkan'"));
    EXPECT_THAT(refusal_of_device(R"({"id": "cuda:1", "type": "gpus"})"),
                HasSubstr("did you mean 'gpu'"));
    EXPECT_THAT(refusal_of_device(R"({"id": "gpu:0"})"), HasSubstr("not an id like cuda:0"));
    EXPECT_THAT(refusal_of_device(R"({"id": "cuda:0"})"), HasSubstr("cuda:0 is listed twice"));
    EXPECT_THAT(refusal_of_device(R"({"id": "cuda:1", "index": 2})"), HasSubstr("devices[1].id"));
    EXPECT_THAT(refusal_of_device(R"({"id": "cpu:1"})"), HasSubstr("devices[1]"));
    EXPECT_THAT(error_of([] { return accel::System::load_snapshot("/no/such.json"); }),
                HasSubstr("io: cannot read '/no/such.json'"));
}

TEST(Snapshot, AnErrorNamesWhatWentWrongInCopyingIt) {
    const std::string json = "{\n  \"format\": 1\n}\n";
    const Variables causes{
        {"", "it is empty"},
        {"\xef\xbb\xbf\r\n", "it is empty"},
        {"```json\n" + json + "```\n", "line 1, column 1: this is a Markdown code fence"},
        {json + "```\n", "line 4, column 1: this is a Markdown code fence"},
        {"$ accel list --json\n" + json,
         "'$ accel list --json' is not JSON; delete any shell prompt"},
        {"[ann@node ~]$ accel list --json\n" + json, "shell prompt"},
        {"nora@node:~$ accel list --json\n" + json, "shell prompt"},
        {json + "ann@node:~$ ", "'ann@node:~$' follows the JSON; delete any shell prompt"},
        {"ID      NAME\ncuda:0  Tesla T4\n", "save the output of --json"},
        {json.substr(0, 8), "ends too soon"},
        {"{\n\xc2\xa0\"format\": 1}", "no-break space"},
        {"{\xe2\x80\x9c"
         "format\xe2\x80\x9d: 1}",
         "curly quote"},
        {"\x1b[1;39m" + json, "colour code"}};
    for (const auto &[pasted, cause] : causes)
        EXPECT_THAT(refusal(pasted), AllOf(HasSubstr("malformed"), HasSubstr(cause)));
}

// Opens a later release's snapshot, whose finding must hold these words and survive being saved.
accel::System open_later(const std::string &members, const std::vector<std::string> &words) {
    auto system = accel::System::parse_snapshot(R"({"format": 1, )" + members + '}');
    const std::string said = finding(Json::parse(system.json()), "snapshot-incomplete").dump();
    for (const std::string &word : words) EXPECT_THAT(said, HasSubstr(word));
    EXPECT_EQ(accel::System::parse_snapshot(system.json()).json(), system.json());
    return system;
}

TEST(Snapshot, ALaterBackendIsLeftOutWithItsDevices) {
    const auto system = open_later(
        R"("findings": [], "backends": [{"name": "metal", "driver_version": "3.x"}, {"name": "opengl"}],
           "devices": [{"id": "metal:0", "backend": "metal", "index": 0}, {"id": "opengl:0"},
                       {"id": "cuda:0"}])",
        {"the backend 'metal' and its devices; the backend 'opengl'"});
    EXPECT_THAT(ids(system.devices()), ElementsAre("cuda:0", "cpu:0"));
}

TEST(Snapshot, ALaterStatusOrTypeLeavesNoDeviceToSelect) {
    const auto throttled = open_later(
        R"("backends": [{"name": "cuda", "status": "throttled"}], "devices": [{"id": "cuda:0"}])",
        {"'throttled', and with it cuda and its devices"});
    EXPECT_THAT(ids(throttled.devices()), ElementsAre("cpu:0"));
    EXPECT_EQ(throttled.findings().size(), 1U);

    const auto typed =
        open_later(R"("devices": [{"backend": "opencl", "type": "fpga"}, {"backend": "opencl"}])",
                   {"the device type 'fpga'"});
    EXPECT_THAT(ids(typed.devices()), ElementsAre("cpu:0", "opencl:1"));
}

TEST(Snapshot, ALaterComputeModeMakesItsDeviceUnusable) {
    const auto system = open_later(R"("devices": [{"id": "cuda:0", "compute_mode": "rationed"}])",
                                   {"the compute mode 'rationed'"});
    EXPECT_FALSE(system.cuda_available());
    EXPECT_EQ(system.count(accel::Backend::cuda), 1U);
}

TEST(Snapshot, LaterFeaturesDtypesAndLevelsAreUnknownAndTheRestIsRead) {
    const auto system = open_later(
        R"("devices": [{"id": "vulkan:0", "features": ["warp-drive", "tensor-cors"],
             "dtypes": {"ternary": "matrix", "fp16": "quantum", "fp32": "native"},
             "limits": {"max_rays": 4, "local_memory": 65536}}])",
        {"the feature 'warp-drive'", "did you mean 'tensor-cores'", "the dtype 'ternary'",
         "the level 'quantum'", "the property 'max_rays'"});
    const accel::Device gpu = system.find("vulkan:0");
    EXPECT_EQ(gpu.level(accel::Dtype::fp16), accel::Level::unknown);
    EXPECT_EQ(gpu.level(accel::Dtype::fp32), accel::Level::native);
    EXPECT_EQ(gpu.property(accel::Property::local_memory), 65536U);
}

TEST(Snapshot, TheListOfWhatWasLeftOutStaysShort) {
    std::string names;
    for (int i = 0; i < 1000; i++) names += "\"later-" + std::to_string(i) + "\",";
    const auto system = open_later(
        R"("devices": [{"id": "vulkan:0", "features": [)" + names + R"("avx"]}])", {"and more"});
    EXPECT_LT(system.findings().at(0).message.size(), 2000U);
}

TEST(Snapshot, IsRefusedOnlyPastItsLimits) {
    const auto nested = [](std::size_t depth) {
        return R"({"format": 1, "x": "[[", "y": )" + std::string(depth - 1, '[') +
               std::string(depth - 1, ']') + '}';
    };
    EXPECT_EQ(refusal(nested(32)), "no error");
    EXPECT_THAT(refusal(nested(33)), HasSubstr("32 levels"));

    std::string padded = R"({"format": 1})";
    padded.resize(16U << 20U, ' ');
    EXPECT_EQ(refusal(padded), "no error");
    EXPECT_THAT(refusal(padded + ' '), HasSubstr("16 MiB"));
    EXPECT_THAT(error_of([] { return accel::System::load_snapshot("/dev/zero"); }),
                HasSubstr("16 MiB"));

    EXPECT_EQ(
        accel::System::parse_snapshot(system_of(std::vector(4096, recorded(t4))).json()).count(),
        4097U);
    for (const std::size_t count : {4097U, 100'000U}) {
        EXPECT_THAT(refusal(snapshot_of(std::vector(count, Json{{"backend", "cuda"}})).dump()),
                    HasSubstr("4096 devices"));
    }
}

std::string with_links(const std::string &links) {
    return R"({"format": 1, "devices": [
        {"id": "cuda:0", "pci": "0000:01:00.0", "numa_node": 1, "local_cpus": "0-3, 8 - 11,16"},
        {"id": "cuda:1"}, {"id": "hip:0"}, {"id": "vulkan:0", "pci": "0000:01:00.0"}],
        "links": [)" +
           links + "]}";
}

TEST(Snapshot, LinksJoinFirstHandlesAndSurviveBeingSaved) {
    const std::string mock = with_links(R"(
        {"a": "cuda:1", "b": "cuda:0", "kind": "host-bridge"},
        {"a": "CUDA: 1", "b": "vulkan:0", "kind": "NVLink", "bandwidth": 50e9},
        {"a": "cuda:0", "b": "vulkan:0", "kind": "nvlink"},
        {"a": "cuda:1", "b": "hip:0", "kind": null},
        {"a": "cuda:0", "b": "hip:0", "kind": "cross_node", "bandwidth": 0})");
    const auto system = accel::System::parse_snapshot(mock);
    EXPECT_EQ(Json::parse(system.json())["links"], Json::parse(R"([
        {"a": "cuda:1", "b": "cuda:0", "kind": "nvlink", "bandwidth": 50000000000},
        {"a": "cuda:0", "b": "hip:0", "kind": "cross-node", "bandwidth": null}])"));
    EXPECT_EQ(system.links().at(0).b, system.find("cuda:0"));
    EXPECT_EQ(system.find("vulkan:0").local_cpus(), "0-3,8-11,16");
    EXPECT_EQ(system.find("vulkan:0").property(accel::Property::numa_node), 1U);
    EXPECT_EQ(accel::System::parse_snapshot(system.json()).json(), system.json());
    EXPECT_EQ(
        accel::System::parse_snapshot(mock, {.backends = {accel::Backend::cuda}}).links().size(),
        1U);
}

TEST(Snapshot, ABadLinkOrListOfCpusIsNamed) {
    const Variables causes{
        {R"(["cuda:0", "cuda:1"])", "links[1]: expected an object"},
        {R"({"a": "cuda:0", "kind": "nvlink"})", R"(links[1]: a link needs "a" and "b")"},
        {R"({"a": "cuda:0", "b": "hip:0", "type": "xgmi"})", R"(links[1]: a link needs a "kind")"},
        {R"({"a": 0, "b": 1, "kind": "nvlink"})", "links[1].a: expected a string"},
        {R"({"a": "gpu:0", "b": "hip:0", "kind": "xgmi"})", "links[1].a: 'gpu:0' is not an id"},
        {R"({"a": "cuda:0", "b": "cuda:2", "kind": "xgmi"})", "'cuda:2' is not among the devices"},
        {R"({"a": "cuda:0", "b": "cpu:0", "kind": "xgmi"})", "links[1].b: links join GPUs"},
        {R"({"a": "cuda:0", "b": "cuda:0", "kind": "nvlink"})", "joins cuda:0 to itself"},
        {R"({"a": "cuda:1", "b": "cuda:0", "kind": "nvlink"})", "and cuda:0 is listed twice"},
        {R"({"a": "cuda:0", "b": "hip:0", "kind": "nvlnik"})", "did you mean 'nvlink'"},
        {R"({"a": "cuda:0", "b": "hip:0", "kind": "xgmi", "bandwidth": "50GB"})",
         "links[1].bandwidth"}};
    for (const auto &[link, cause] : causes) {
        EXPECT_THAT(
            refusal(with_links(R"({"a": "cuda:0", "b": "cuda:1", "kind": "nvlink"},)" + link)),
            AllOf(HasSubstr("malformed"), HasSubstr(cause)));
    }
    for (const std::string cpus : {"", "all", "3-1", "0-", "-1", "0-3 8", "0;1"}) {
        EXPECT_THAT(refusal_of_device(R"({"id": "cuda:1", "local_cpus": ")" + cpus + "\"}"),
                    HasSubstr("devices[1].local_cpus: '" + cpus + "' is not a list like"));
    }
}

TEST(Snapshot, ALaterKindOrDeviceCostsOnlyItsLinks) {
    const auto system = open_later(
        R"("findings": [], "devices": [{"id": "cuda:0"}, {"id": "cuda:1"}, {"id": "cuda:2"},
             {"id": "cuda:3", "type": "fpga"}, {"id": "metal:0"}],
           "links": [{"a": "cuda:0", "b": "cuda:1", "kind": "ualink"},
                     {"a": "cuda:0", "b": "cuda:2", "kind": "nvlink"},
                     {"a": "cuda:0", "b": "cuda:3", "kind": "nvlink"},
                     {"a": "metal:0", "b": "cuda:2", "kind": "host-bridge"}])",
        {"the link kind 'ualink' and its links"});
    ASSERT_EQ(system.links().size(), 1U);
    EXPECT_EQ(system.links()[0].b.id(), "cuda:2");
}

TEST(Snapshot, HoldsALinkForEachPairOf362Gpus) {
    const auto linked = [](std::size_t count) {
        std::string json = snapshot_of(std::vector(count, recorded(h100))).dump();
        json.back() = ',';
        json += R"("links": [)";
        for (std::size_t a = 0; a < count; a++) {
            for (std::size_t b = 0; b < a; b++) {
                json += R"({"a": "cuda:)" + std::to_string(a) + R"(", "b": "cuda:)" +
                        std::to_string(b) + R"(", "kind": "nvlink", "bandwidth": 450000000000},)";
            }
        }
        json.back() = ']';
        return json + '}';
    };
    const std::string saved = accel::System::parse_snapshot(linked(362)).json();
    EXPECT_EQ(accel::System::parse_snapshot(saved).links().size(), 362U * 361 / 2);
    EXPECT_THAT(refusal(linked(363)), HasSubstr("links: it has more than 65536 entries"));
}

TEST(Snapshot, AbsurdFiguresGiveUnknownPeaks) {
    const auto system =
        system_of({recorded(t4, {{"compute_units", UINT64_MAX}, {"bus_bits", UINT64_MAX}})});
    EXPECT_EQ(system.select().properties().peak_fp32_flops, 0U);
    EXPECT_EQ(system.select().properties().peak_bandwidth, 0U);
}

TEST(Snapshot, TheVariableMocksDiscoveryUnlessTheHostRefusesIt) {
    const ScopedVariable variable("ACCEL_SNAPSHOT", source("docs/examples/workstation.json"));
    EXPECT_EQ(accel::System::discover().select().name(), rtx4090);
    EXPECT_EQ(accel::System::discover({.backends = {accel::Backend::cpu}}).count(), 1U);
    EXPECT_EQ(
        accel::System::discover({.backends = {accel::Backend::cpu}, .ignore_environment = true})
            .origin(),
        accel::Origin::live);
}

TEST(Snapshot, HoldsNoEnvironmentBeyondTheGpuVariables) {
    Machine machine(cuda_gpu(t4));
    machine.variables["CUDA_VISIBLE_DEVICES"] = "0";
    machine.variables["CUDA_SECRET"] = machine.variables["HOSTNAME"] = "hunter2";
    const Json snapshot = machine.json({"list"});
    EXPECT_EQ(snapshot["environment"]["CUDA_VISIBLE_DEVICES"], "0");
    EXPECT_THAT(snapshot.dump(), Not(HasSubstr("hunter2")));
}

// Every key that was saved with a value must still have it, but for the sentences.
void expect_kept(const Json &saved, const Json &opened, const std::string &file) {
    const Json now = opened.flatten();
    const Json before = saved.flatten();
    for (const auto &[place, value] : before.items()) {
        if (value.is_null() || place.ends_with("/message") || place.ends_with("/remedy")) continue;
        EXPECT_EQ(now.value(place, Json()), value) << file << place;
    }
}

TEST(Snapshot, ThoseSavedOnRealHardwareOpenWhole) {
    int files = 0;
    for (const auto &entry : std::filesystem::directory_iterator(source("tests/data/snapshots"))) {
        expect_kept(Json::parse(read_file(entry.path().string())),
                    Machine("").json({"doctor", "--from", entry.path().string()}),
                    entry.path().string());
        files++;
    }
    EXPECT_GT(files, 0);
}

TEST(Snapshot, TheRealH200IsOneGpuWithItsDatasheetsPeaks) {
    const auto system = accel::System::load_snapshot(source("tests/data/snapshots/h200.json"));
    EXPECT_THAT(ids(system.devices(accel::DeviceType::gpu)), ElementsAre("cuda:0"));
    EXPECT_EQ(system.find("vulkan:0").same_as(), system.find("cuda:0"));
    EXPECT_EQ(system.find("opencl:1").same_as(), system.find("cuda:0"));
    EXPECT_NEAR(static_cast<double>(system.select().properties().peak_fp32_flops), 67e12, 0.5e12);
    EXPECT_NEAR(static_cast<double>(system.select().properties().peak_bandwidth), 4.8e12, 0.05e12);
}

}  // namespace
}  // namespace test::formats_snapshot
