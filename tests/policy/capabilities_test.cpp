#include "support/mock.hpp"

namespace test::policy_capabilities {
namespace {

using accel::Arch;
using accel::Dtype;
using accel::Level;

// The capabilities from 3.0 to 12.1 for which something holds.
template <class Holds>
std::string those(Holds holds) {
    std::string list;
    for (const uint32_t cc : {30U, 32U, 35U, 37U, 50U, 52U, 53U,  60U,  61U,  62U,  70U,  72U, 75U,
                              80U, 86U, 87U, 88U, 89U, 90U, 100U, 103U, 107U, 110U, 120U, 121U}) {
        if (holds(Arch{cc})) list += (list.empty() ? "" : " ") + std::to_string(cc);
    }
    return list;
}

std::string at_level(Dtype dtype, Level level) {
    return those([&](Arch a) { return a.level(dtype) == level; });
}
std::string with(const char *feature) {
    return those([&](Arch a) { return a.has_feature(feature); });
}
std::string from(uint32_t first) {
    return those([&](Arch a) { return a.number >= first; });
}

TEST(Architecture, NamesEachGeneration) {
    const Variables members{
        {"Kepler", "30 32 35 37"}, {"Maxwell", "50 52 53"}, {"Pascal", "60 61 62"},
        {"Volta", "70 72"},        {"Turing", "75"},        {"Ampere", "80 86 87 88"},
        {"Ada Lovelace", "89"},    {"Hopper", "90"},        {"Blackwell", "100 103 110 120 121"},
        {"Rubin", "107"}};
    for (const auto &generation : members) {
        EXPECT_EQ(those([&](Arch a) { return a.properties().generation == generation.first; }),
                  generation.second);
    }
    EXPECT_EQ(those([](Arch a) { return a.properties().tegra != 0; }), "32 53 62 72 87 110");
    EXPECT_EQ(those([](Arch a) { return a.properties().tensor_cores_per_sm == 8; }), "70 72 75");
    EXPECT_STREQ(Arch{121}.properties().name, "sm_121");
}

TEST(Architecture, GivesEachDtypesLevel) {
    EXPECT_EQ(at_level(Dtype::fp64, Level::native), "35 37 60 70 80 90 100 107");
    EXPECT_EQ(at_level(Dtype::fp16, Level::none), "30 32 35 37 50 52");
    EXPECT_EQ(at_level(Dtype::fp16, Level::native), "53 60 62");
    EXPECT_EQ(at_level(Dtype::fp16, Level::slow), "61");
    EXPECT_EQ(at_level(Dtype::bf16, Level::matrix), from(80));
    EXPECT_EQ(at_level(Dtype::tf32, Level::matrix), from(80));
    EXPECT_EQ(at_level(Dtype::fp8, Level::matrix), from(89));
    EXPECT_EQ(at_level(Dtype::fp4, Level::matrix), from(100));
    EXPECT_EQ(at_level(Dtype::int8, Level::native), "61 70");
    EXPECT_EQ(at_level(Dtype::int8, Level::matrix), from(72));
    EXPECT_EQ(at_level(Dtype::int4, Level::matrix), "75 80 86 87 88 89");
    EXPECT_EQ(at_level(Dtype::int4, Level::slow), from(90));
}

TEST(Architecture, ALaterOneDoesNotHaveEveryEarlierFeature) {
    EXPECT_EQ(with("wgmma"), "90");
    EXPECT_EQ(with("tcgen05"), "100 103 107 110");  // 10.7 by ThunderKittens#208
    EXPECT_EQ(with("dynamic-parallelism"), from(35));
    EXPECT_EQ(with("cooperative-groups"), from(60));
    EXPECT_EQ(with(" Tensor_Cores "), from(70));
    EXPECT_EQ(with("cuda-13"), from(75));
    EXPECT_EQ(with("async-copy"), from(80));
    EXPECT_EQ(with("thread-block-clusters"), from(90));
    EXPECT_EQ(with("no-such-feature"), "");
}

TEST(Architecture, ComparesCapabilitiesAsPairs) {
    EXPECT_TRUE(Arch{90}.at_least(8, 9));
    EXPECT_TRUE(Arch{100}.at_least(9, 0));
    EXPECT_FALSE(Arch{86}.at_least(8, 9));
}

TEST(Architecture, KnowsWhichToolkitsTargetIt) {
    // What nvcc --list-gpu-code prints in each; 12.9 calls 11.0 sm_101.
    EXPECT_EQ(those([](Arch a) { return a.supports_toolkit({13000}); }),
              "75 80 86 87 88 89 90 100 103 110 120 121");
    EXPECT_EQ(those([](Arch a) { return a.supports_toolkit({12090}); }),
              "50 52 53 60 61 62 70 72 75 80 86 87 89 90 100 103 110 120 121");
    EXPECT_FALSE(Arch{120}.supports_toolkit({12060}));
    // nvcc 13.3 does not list it (horsicq/Formats#9), and 13.4 builds for it (flashinfer#4577).
    EXPECT_FALSE(Arch{107}.supports_toolkit({13030}));
    EXPECT_TRUE(Arch{107}.supports_toolkit({13040}));
}

TEST(Architecture, TellsModelsWithLikeNamesApart) {
    EXPECT_TRUE(Arch{89}.is_model("NVIDIA RTX 2000 Ada Generation Laptop GPU", "rtx 2000 ada"));
    EXPECT_TRUE(Arch{89}.is_model(rtx4090, "RTX4090"));
    EXPECT_TRUE(Arch{80}.is_model(a100, "A100"));
    EXPECT_FALSE(Arch{75}.is_model("GeForce RTX 2080", "RTX 2000 Ada"));
    EXPECT_FALSE(Arch{86}.is_model("NVIDIA RTX A2000", "RTX 2000 Ada"));
    EXPECT_FALSE(Arch{86}.is_model("NVIDIA RTX 2000 Ada Generation", "RTX 2000 Ada"));
    EXPECT_FALSE(Arch{75}.is_model("GeForce RTX 2080 Ti", "RTX 2080"));
    EXPECT_FALSE(Arch{80}.is_model(a100, "A10"));
    EXPECT_FALSE(Arch{80}.is_model(a100, ""));
}

TEST(Architecture, ANewerOneIsUsableWithItsFiguresUnknown) {
    const auto system = system_of({recorded(h100, {{"compute_capability", "14.0"}})});
    const accel::Device gpu = system.select();
    EXPECT_EQ(gpu.id(), "cuda:0");
    EXPECT_EQ(gpu.properties().generation, nullptr);
    EXPECT_EQ(gpu.properties().cores, 0U);
    EXPECT_TRUE(gpu.supports_bf16() && gpu.has_feature("async-copy"));
    EXPECT_FALSE(gpu.has_feature("tcgen05"));
    EXPECT_EQ(system.findings().at(0).code, "unknown-architecture");
}

TEST(Features, OnlyTheDriversAreTakenFromASnapshot) {
    const auto system = system_of({recorded(t4), recorded(t4, {{"features", {"wgmma", "graphs"}}}),
                                   recorded(t4, {{"features", {"wgmma", "memory-pools"}}})});
    for (const accel::Device gpu : system.devices(accel::DeviceType::gpu)) {
        const bool was_asked = gpu.id() == "cuda:2";
        EXPECT_EQ(gpu.has_feature("memory-pools"), was_asked);
        EXPECT_EQ(gpu.has_feature("cooperative-groups"), !was_asked);
        EXPECT_FALSE(gpu.has_feature("cooperative-launch") || gpu.has_feature("managed-memory"));
        EXPECT_FALSE(gpu.has_feature("wgmma"));
        EXPECT_TRUE(gpu.has_feature("tensor-cores"));
    }
    EXPECT_EQ(accel::System::parse_snapshot(system.json()).json(), system.json());
}

// lshqqytiger/ZLUDA#108, ZLUDA's older suffix, and the example in SCALE's manual.
TEST(TranslationLayer, GetsNoneOfNvidiasFigures) {
    const std::map<std::string, Json> makers{
        {"AMD Radeon RX 6600 [ZLUDA]", "amd"},
        {"Intel(R) UHD Graphics 630 [github.com/vosen/ZLUDA]", "intel"},
        {"AMD Radeon Pro W6800", "amd"},
        {"gfx1032 [ZLUDA]", nullptr}};
    for (const auto &[name, maker] : makers) {
        SCOPED_TRACE(name);
        // With the keys that release 1.0.0 would have saved.
        const auto system = system_of({recorded(rtx3090, {{"name", name},
                                                          {"vendor", "nvidia"},
                                                          {"cores", 1792},
                                                          {"features", {"tensor-cores"}},
                                                          {"dtypes", {{"bf16", "matrix"}}}})});
        const Json gpu = Json::parse(system.select({.min_compute_capability = Arch{80}}).json());
        EXPECT_EQ(gpu["id"], "cuda:0");
        EXPECT_EQ(gpu["vendor"], maker);
        for (const char *key :
             {"generation", "cores", "tensor_cores", "peak_fp32_flops", "peak_bandwidth"})
            EXPECT_EQ(gpu[key], nullptr) << key;
        EXPECT_EQ(gpu["features"], Json::array());
        EXPECT_EQ(gpu["dtypes"]["bf16"], nullptr);
        EXPECT_EQ(system.find("gpu").choose_dtype(Dtype::bf16), Dtype::fp32);
    }
}

std::string chosen(const Json &gpu, const char *preferred, bool keep_range = false,
                   const char *driver = "13.0") {
    return std::string(accel::name(system_of({gpu}, driver)
                                       .find("cuda")
                                       .choose_dtype(accel::parse<Dtype>(preferred), keep_range)));
}

TEST(DtypeChoice, StepsAlongTheChainToTheFirstFastOne) {
    EXPECT_EQ(chosen(recorded(t4), "bf16"), "fp16");
    EXPECT_EQ(chosen(recorded(t4), "bf16", true), "fp32");
    EXPECT_EQ(chosen(recorded(t4), "fp4", true), "fp32");
    EXPECT_EQ(chosen(recorded(t4), "tf32"), "fp32");
    EXPECT_EQ(chosen(recorded(gtx1650), "bf16"), "fp32");
    EXPECT_EQ(chosen(recorded(gtx1650), "int4"), "int8");
    EXPECT_EQ(chosen(recorded(gtx1080ti), "bf16"), "fp32");
    EXPECT_EQ(chosen(recorded(rtx4090), "fp4"), "fp8");
    EXPECT_EQ(chosen(recorded(a100), "fp8"), "bf16");
    EXPECT_EQ(chosen(recorded(h100), "int4"), "int8");
    EXPECT_EQ(chosen(recorded("Tesla P100-PCIE-16GB"), "int8"), "fp16");
}

TEST(DtypeChoice, NeverNarrowsFp64) {
    EXPECT_EQ(chosen(recorded(t4), "double"), "fp64");
    const auto system =
        system_of({Json{{"id", "opencl:0"}, {"dtypes", {{"fp64", "none"}, {"fp32", "native"}}}}});
    EXPECT_THAT(error_of([&] { return system.find("gpu").choose_dtype(Dtype::fp64); }),
                HasSubstr("unsupported: opencl:0"));
    EXPECT_EQ(system.default_device().id(), "opencl:0");
    EXPECT_EQ(system.default_device(Dtype::fp64), system.host());
}

TEST(DtypeChoice, Bf16NeedsADriverOfCuda11) {
    EXPECT_EQ(chosen(recorded(a100), "bf16", false, "10.2"), "fp16");
    EXPECT_EQ(chosen(recorded(a100), "bf16", false, "11.0"), "bf16");
}

TEST(DtypeChoice, TheDriversRatioDecidesFp64) {
    EXPECT_EQ(system_of({recorded(t4, {{"fp64_ratio", 4}})}).find("gpu").level(Dtype::fp64),
              Level::native);
    EXPECT_EQ(system_of({recorded(a100, {{"fp64_ratio", 24}})}).find("gpu").level(Dtype::fp64),
              Level::slow);
}

TEST(DtypeChoice, ModelsWithoutTensorCoresAreSlowInFp16) {
    const std::map<std::string, bool> faulty{{"GeForce GTX 1660 SUPER", true},
                                             {"NVIDIA GeForce GTX 1650 Ti with Max-Q Design", true},
                                             {"NVIDIA GeForce GTX 1630", true},
                                             {"NVIDIA GeForce MX450", true},
                                             {"NVIDIA T400 4GB", true},
                                             {"NVIDIA T400E", true},
                                             {"Quadro T1000", true},
                                             {"NVIDIA T1200 Laptop GPU", true},
                                             {"NVIDIA CMP 30HX", true},
                                             {"Tesla T4", false},
                                             {"Tesla T40", false},
                                             {"Quadro RTX 4000", false},
                                             {"NVIDIA CMP 40HX", false},
                                             {"GeForce RTX 2060", false}};
    for (const auto &[name, is_faulty] : faulty) {
        const auto system = system_of({recorded(t4, {{"name", name}})});
        const accel::Device gpu = system.find("gpu");
        SCOPED_TRACE(name);
        EXPECT_EQ(gpu.level(Dtype::fp16), is_faulty ? Level::slow : Level::matrix);
        EXPECT_EQ(gpu.caveat(Dtype::fp16).find("NaN") != std::string::npos, is_faulty);
        EXPECT_EQ(gpu.supports_int8_tensor_cores(), !is_faulty);
        EXPECT_EQ(gpu.has_feature("tensor-cores"), !is_faulty);
    }
}

TEST(DtypeChoice, ReadsTheFrameworksSpellings) {
    const Variables spellings{
        {" Half", "fp16"},      {"torch.bfloat16", "bf16"},     {"FLOAT32", "fp32"},
        {"complex128", "fp64"}, {"torch.float8_e4m3fn", "fp8"}, {"np.int8\r\n", "int8"}};
    for (const auto &[typed, name] : spellings)
        EXPECT_EQ(accel::name(accel::parse<Dtype>(typed)), name);
    EXPECT_THAT(error_of([] { return accel::parse<Dtype>("bflaot16"); }),
                HasSubstr("did you mean 'bfloat16'"));
}

}  // namespace
}  // namespace test::policy_capabilities
