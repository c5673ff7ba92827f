#include <filesystem>

#include "support/mock.hpp"

namespace test {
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
    EXPECT_THAT(refusal(std::string("\xff\xfe{\0}\0", 6)), HasSubstr("UTF-16"));
    EXPECT_THAT(refusal_of_device(R"({"id": "cuda:1", "total_memory": "24GB"})"),
                HasSubstr("devices[1].total_memory"));
    EXPECT_THAT(refusal_of_device(R"({"id": "cuda:1", "total_memory": -1})"),
                HasSubstr("devices[1].total_memory"));
    EXPECT_THAT(refusal_of_device(R"({"id": "cuda:1", "limits": {"local_memory": 1.5}})"),
                HasSubstr("devices[1].limits.local_memory"));
    EXPECT_THAT(refusal_of_device(R"({"id": "cuda:1", "compute_capability": "new"})"),
                HasSubstr("devices[1].compute_capability"));
    EXPECT_THAT(refusal_of_device(R"({"backend": "cdua"})"), HasSubstr("did you mean 'cuda'"));
    EXPECT_THAT(refusal_of_device(R"({"id": "cuda:0"})"), HasSubstr("cuda:0 is listed twice"));
    EXPECT_THAT(refusal_of_device(R"({"id": "cuda:1", "index": 2})"), HasSubstr("devices[1].id"));
    EXPECT_THAT(refusal_of_device(R"({"id": "cpu:1"})"), HasSubstr("devices[1]"));
    EXPECT_THAT(error_of([] { return accel::System::load_snapshot("/no/such.json"); }),
                HasSubstr("io: cannot read '/no/such.json'"));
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
        expect_kept(Json::parse(read_file(entry.path())),
                    Machine("").json({"doctor", "--from", entry.path()}), entry.path());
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
}  // namespace test
