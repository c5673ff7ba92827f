// How Windows' adapters are told apart, and what a child is given there.
#include "support/mock.hpp"

namespace test::policy_adapters {
namespace {

accel::System windows_with(const std::vector<Json> &devices, const Json &more = Json::object()) {
    Json snapshot{{"format", 1}, {"os", "windows"}, {"devices", devices}};
    snapshot.update(more);
    return accel::System::parse_snapshot(snapshot.dump());
}

Json handle(const char *id, const char *driver, Json facts) {
    facts.update({{"id", id}, {"driver", driver}});
    return facts;
}

std::vector<std::string> cards_of(const accel::System &system) {
    return ids(system.devices(accel::DeviceType::gpu));
}

const Json arc{{"vendor", "intel"}, {"pci_device_id", 0x56a0}};

TEST(Adapters, OneLuidIsOneCardAndTheLayeredHandleIsNeverItsFirst) {
    const accel::System system = windows_with(
        {handle("opencl:0", "OpenCLOn12 1.1.0", {{"luid", 5}}),
         handle("vulkan:0", "Intel", {{"luid", 6}}), handle("vulkan:1", "Intel", {{"luid", 5}})});
    EXPECT_THAT(cards_of(system), ElementsAre("vulkan:0", "vulkan:1"));
    EXPECT_EQ(system.find("opencl:0").same_as()->id(), "vulkan:1");
    EXPECT_EQ(system.find("opencl:0").properties().type_index, 1U);
}

TEST(Adapters, LinkedCardsShareALuidAndStayTwo) {
    const accel::System system =
        windows_with({recorded(t4, {{"luid", 5}}), recorded(t4, {{"luid", 5}}),
                      handle("vulkan:0", "NVIDIA", {{"luid", 5}})});
    EXPECT_FALSE(system.find("cuda:1").same_as());
    EXPECT_FALSE(system.find("vulkan:0").same_as());
}

TEST(Adapters, AModelJoinsOnlyALayeredHandleToAnOnlyCard) {
    const Json native = handle("vulkan:0", "Intel", arc);
    const Json dozen = handle("vulkan:2", "Dozen Mesa 24.0", arc);
    EXPECT_THAT(cards_of(windows_with({native, dozen})), ElementsAre("vulkan:0"));
    EXPECT_THAT(cards_of(windows_with({native, handle("vulkan:1", "Other", arc)})),
                ElementsAre("vulkan:0", "vulkan:1"));
    // Two cards that only Dozen drives.
    EXPECT_THAT(cards_of(windows_with({handle("vulkan:1", "Dozen Mesa 24.0", arc), dozen})),
                ElementsAre("vulkan:1", "vulkan:2"));
}

TEST(Adapters, TheLuidAndTheDriverModelReachTheInterface) {
    const accel::System system =
        windows_with({recorded(t4, {{"luid", 0x10000d1e7}, {"driver_model", "WDDM"}})});
    EXPECT_EQ(system.find("cuda:0").driver_model(), "wddm");
    EXPECT_EQ(system.find("cuda:0").property(accel::Property::luid), 0x10000d1e7U);
    EXPECT_EQ(system.host().properties().driver_model, nullptr);
}

TEST(Adapters, AChildOnTheCpuGetsWindowsSettingsAndNotesOnWhatTheyMiss) {
    const accel::Selection selection = windows_with({recorded(t4), handle("opencl:0", "Intel", arc),
                                                     handle("vulkan:0", "Intel", arc)})
                                           .selection({.type = accel::DeviceType::cpu});
    Variables settings;
    for (const auto &[name, value] : selection.environment)
        settings[name] = value.value_or("unset");
    EXPECT_EQ(settings, (Variables{{"CUDA_VISIBLE_DEVICES", "-1"},
                                   {"HIP_VISIBLE_DEVICES", "-1"},
                                   {"VK_DRIVER_FILES", "NUL"},
                                   {"VK_ICD_FILENAMES", "NUL"}}));
    EXPECT_THAT(selection.notes, testing::Contains(HasSubstr("no variable hides OpenCL's GPUs")));
    EXPECT_THAT(selection.notes, testing::Contains(HasSubstr("run as an administrator")));
}

TEST(Adapters, AChildOnHipIsNotLeftEveryCudaDeviceByAnEmptyVariable) {
    const accel::Selection selection =
        windows_with({recorded(t4), Json{{"id", "hip:0"}, {"gfx_target", "gfx1100"}}},
                     {{"environment", {{"CUDA_VISIBLE_DEVICES", "0"}}}})
            .selection({.among = "hip:0"});
    ASSERT_EQ(selection.environment.size(), 2U);
    EXPECT_EQ(selection.environment[1].value, "-1");
}

}  // namespace
}  // namespace test::policy_adapters
