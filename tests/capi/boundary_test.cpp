#include <cstring>
#include <regex>
#include <set>

#include "support/mock.hpp"

namespace test::capi_boundary {
namespace {

using accel::detail::sized;

accel_build listed_build(const char *name, const char *architectures,
                         uint32_t size = sizeof(accel_build)) {
    accel_build build{};
    build.struct_size = size;
    build.name = name;
    build.architectures = architectures;
    return build;
}

// Calls a function with each mix of zeros and good values, which it makes by their types.
class EveryMix : public testing::Test {
protected:
    EveryMix() {
        accel_parse_snapshot(json_.data(), json_.size(), nullptr, &system_, nullptr);
        accel_selection_create(system_, nullptr, &selection_, nullptr);
        accel_check_system(system_, &build_, 0, &check_, nullptr);
        accel_pick_create(system_, &build_, 1, nullptr, &pick_, nullptr);
    }
    ~EveryMix() override {
        accel_pick_free(pick_);
        accel_check_free(check_);
        accel_selection_free(selection_);
        accel_system_free(system_);
    }

    template <class Result, class... Args>
    void call(const char *name, Result (*function)(Args...)) {
        called.insert(name);
        for (unsigned mix = 0; mix < 1U << sizeof...(Args); mix++) {
            [[maybe_unused]] auto next_is_good = [rest = mix << 1U]() mutable {
                return ((rest >>= 1U) & 1U) != 0;
            };
            const std::tuple<Args...> arguments{(next_is_good() ? good<Args>() : Args{})...};
            if constexpr (std::is_same_v<Result, accel_status>) {
                const accel_status status = std::apply(function, arguments);
                EXPECT_NE(status, ACCEL_ERROR_INTERNAL) << name;
                if (error_ != nullptr) {
                    EXPECT_STRNE(accel_error_message(error_), "") << name;
                }
                // A level and an origin have the same type as a status.
                if (mix == 0 && !std::string_view(name).ends_with("level") &&
                    !std::string_view(name).ends_with("origin")) {
                    EXPECT_EQ(status, ACCEL_ERROR_INVALID_ARGUMENT) << name;
                }
            } else {
                std::apply(function, arguments);
            }
            free_outputs();
        }
    }

    std::set<std::string> called;

private:
    template <class T>
    T good() {
        using Pointee = std::remove_pointer_t<T>;
        const auto known =
            std::tuple<const accel_system *, const accel_device *, const accel_selection *,
                       const accel_check *, const accel_pick *, const accel_build *, const char *,
                       accel_error **, char **, accel_system **, accel_selection **, accel_check **,
                       accel_pick **>(system_, accel_device_at(system_, 0), selection_, check_,
                                      pick_, &build_, "/no/such", &error_, &new_string_,
                                      &new_system_, &new_selection_, &new_check_, &new_pick_);
        if constexpr (!std::is_pointer_v<T>) {
            return 1;
        } else if constexpr (holds<T>(decltype(&known){})) {
            return std::get<T>(known);
        } else if constexpr (requires(Pointee value) { value.struct_size; }) {
            static auto value = sized<std::remove_const_t<Pointee>>();
            return &value;
        } else if constexpr (std::is_scalar_v<Pointee> && !std::is_same_v<Pointee, char>) {
            static std::remove_const_t<Pointee> value{};
            return &value;
        } else {
            return nullptr;  // what a free takes
        }
    }

    template <class T, class... Types>
    static constexpr bool holds(const std::tuple<Types...> * /*tag*/) {
        return (std::is_same_v<T, Types> || ...);
    }

    void free_outputs() {
        accel_error_free(std::exchange(error_, nullptr));
        accel_string_free(std::exchange(new_string_, nullptr));
        accel_system_free(std::exchange(new_system_, nullptr));
        accel_selection_free(std::exchange(new_selection_, nullptr));
        accel_check_free(std::exchange(new_check_, nullptr));
        accel_pick_free(std::exchange(new_pick_, nullptr));
    }

    std::string json_ = snapshot_of({recorded(a100)}).dump();
    ScopedVariable mock_{"ACCEL_SNAPSHOT", source("docs/examples/workstation.json")};
    accel_build build_ = listed_build("build", "8.0");
    accel_system *system_ = nullptr, *new_system_ = nullptr;
    accel_selection *selection_ = nullptr, *new_selection_ = nullptr;
    accel_check *check_ = nullptr, *new_check_ = nullptr;
    accel_pick *pick_ = nullptr, *new_pick_ = nullptr;
    accel_error *error_ = nullptr;
    char *new_string_ = nullptr;
};

std::string header() { return read_file(source("include/accel/accel.h")); }

TEST_F(EveryMix, OfNullArgumentsIsSurvivedByEveryFunction) {
#define CALL(function) call(#function, function)
    // In a child, or this program would be the helper of every later test.
    EXPECT_EXIT((CALL(accel_helper_main), std::_Exit(0)), testing::ExitedWithCode(0), "");
    called.insert("accel_helper_main");
    CALL(accel_arch_at_least);
    CALL(accel_arch_describe);
    CALL(accel_arch_dtype_level);
    CALL(accel_arch_get_properties);
    CALL(accel_arch_has_feature);
    CALL(accel_arch_is_model);
    CALL(accel_arch_named_dtype_level);
    CALL(accel_arch_named_has_feature);
    CALL(accel_arch_supports_toolkit);
    CALL(accel_backends_named);
    CALL(accel_check_architectures);
    CALL(accel_check_capabilities);
    CALL(accel_check_file_at);
    CALL(accel_check_free);
    CALL(accel_check_get_result);
    CALL(accel_check_get_summary);
    CALL(accel_check_get_target);
    CALL(accel_check_note_at);
    CALL(accel_check_system);
    CALL(accel_check_to_json);
    CALL(accel_cuda_available);
    CALL(accel_cuda_driver_version);
    CALL(accel_cuda_via_nvml);
    CALL(accel_cuda_via_reason);
    CALL(accel_current_cuda_device);
    CALL(accel_default_device);
    CALL(accel_default_system);
    CALL(accel_default_system_with);
    CALL(accel_device_at);
    CALL(accel_device_at_by_backend);
    CALL(accel_device_at_by_type);
    CALL(accel_device_choose_dtype);
    CALL(accel_device_count);
    CALL(accel_device_count_by_backend);
    CALL(accel_device_count_by_type);
    CALL(accel_device_dtype_caveat);
    CALL(accel_device_dtype_level);
    CALL(accel_device_get_properties);
    CALL(accel_device_get_property);
    CALL(accel_device_has_feature);
    CALL(accel_device_supports_bf16);
    CALL(accel_device_supports_fp16);
    CALL(accel_device_supports_fp64);
    CALL(accel_device_supports_fp8);
    CALL(accel_device_supports_int8_tensor_cores);
    CALL(accel_device_supports_sub_group_size);
    CALL(accel_device_to_json);
    CALL(accel_discover);
    CALL(accel_discover_for);
    CALL(accel_enum_name);
    CALL(accel_enum_parse);
    CALL(accel_error_code);
    CALL(accel_error_free);
    CALL(accel_error_message);
    CALL(accel_feature_name);
    CALL(accel_find_device);
    CALL(accel_finding_count);
    CALL(accel_host_device);
    CALL(accel_link_count);
    CALL(accel_load_snapshot);
    CALL(accel_parse_compute_capability);
    CALL(accel_parse_cuda_version);
    CALL(accel_parse_size);
    CALL(accel_parse_snapshot);
    CALL(accel_pick_build);
    CALL(accel_pick_create);
    CALL(accel_pick_device_at);
    CALL(accel_pick_device_count);
    CALL(accel_pick_free);
    CALL(accel_pick_get_candidate);
    CALL(accel_pick_selection);
    CALL(accel_pick_system);
    CALL(accel_pick_to_json);
    CALL(accel_query_cuda_runtime);
    CALL(accel_query_triton);
    CALL(accel_require);
    CALL(accel_select);
    CALL(accel_selection_candidate_count);
    CALL(accel_selection_create);
    CALL(accel_selection_device_at);
    CALL(accel_selection_device_count);
    CALL(accel_selection_free);
    CALL(accel_selection_get_candidate);
    CALL(accel_selection_get_variable);
    CALL(accel_selection_note_at);
    CALL(accel_selection_share_at);
    CALL(accel_selection_to_json);
    CALL(accel_string_free);
    CALL(accel_system_free);
    CALL(accel_system_get_finding);
    CALL(accel_system_get_link);
    CALL(accel_system_origin);
    CALL(accel_system_to_json);
    CALL(accel_version);
    CALL(accel_version_at_least);
    const std::string text = header();
    const std::regex declaration(R"(\nACCEL_API [^(]*\b(accel_\w+)\()");
    std::set<std::string> declared;
    for (std::sregex_iterator it(text.begin(), text.end(), declaration), end; it != end; ++it)
        declared.insert(it->str(1));
    EXPECT_EQ(called, declared);
}

// Gives `get` a struct of each size, with guard bytes after it.
template <class T, class Get>
void expect_writes_only_its_size(Get get) {
    auto whole = sized<T>();
    ASSERT_EQ(get(&whole), ACCEL_OK);
    for (uint32_t size = 0; size <= sizeof(T) + 16;
         size += size > 256 && size + 512 < sizeof(T) ? 256 : 4) {
        struct {
            T value;
            char more[32];
        } space;
        auto *bytes = reinterpret_cast<char *>(&space);
        std::memset(bytes, '#', sizeof space);
        space.value.struct_size = size;
        ASSERT_EQ(get(&space.value), size == 0 ? ACCEL_ERROR_INVALID_ARGUMENT : ACCEL_OK);
        std::string expected(reinterpret_cast<char *>(&whole), sizeof whole);
        expected.resize(std::max(size, 4U), '\0');
        expected.resize(sizeof space, '#');
        std::memcpy(expected.data(), &size, sizeof size);
        ASSERT_EQ(std::string(bytes, sizeof space), expected) << size;
    }
}

TEST(Structs, AnOutputGetsNoMoreThanItsSizeAndAZeroTail) {
    const auto mock = system_of({recorded(a100, {{"compute_mode", "prohibited"}})});
    const accel_system *system = mock.handle();
    const accel_build build = listed_build("a", "8.0");
    accel_selection *selection = nullptr;
    accel_check *check = nullptr;
    accel_pick *pick = nullptr;
    accel_selection_create(system, nullptr, &selection, nullptr);
    accel_check_system(system, &build, 0, &check, nullptr);
    accel_pick_create(system, &build, 1, nullptr, &pick, nullptr);

    expect_writes_only_its_size<accel_device_properties>(
        [&](auto *p) { return accel_device_get_properties(accel_device_at(system, 0), p); });
    expect_writes_only_its_size<accel_finding>(
        [&](auto *p) { return accel_system_get_finding(system, 0, p); });
    expect_writes_only_its_size<accel_arch_properties>(
        [&](auto *p) { return accel_arch_get_properties(89, p); });
    expect_writes_only_its_size<accel_candidate>(
        [&](auto *p) { return accel_selection_get_candidate(selection, 0, p); });
    expect_writes_only_its_size<accel_candidate>(
        [&](auto *p) { return accel_pick_get_candidate(pick, 0, p); });
    expect_writes_only_its_size<accel_variable>(
        [&](auto *p) { return accel_selection_get_variable(selection, 0, p); });
    expect_writes_only_its_size<accel_check_summary>(
        [&](auto *p) { return accel_check_get_summary(check, p); });
    expect_writes_only_its_size<accel_target>(
        [&](auto *p) { return accel_check_get_target(check, 0, p); });
    expect_writes_only_its_size<accel_check_result>(
        [&](auto *p) { return accel_check_get_result(check, 0, p); });
    expect_writes_only_its_size<accel_cuda_runtime>(
        [&](auto *p) { return accel_query_cuda_runtime(p, nullptr); });
    expect_writes_only_its_size<accel_triton>(
        [&](auto *p) { return accel_query_triton(system, nullptr, 0, p, nullptr); });
    accel_pick_free(pick);
    accel_check_free(check);
    accel_selection_free(selection);
}

template <class T, class Use>
void expect_reads_only_its_size(T value, Use use) {
    struct {
        T value;
        uint64_t more;
    } space{value, 0};
    space.value.struct_size = sizeof space;
    EXPECT_EQ(use(&space.value), ACCEL_OK);
    space.more = 1;
    EXPECT_EQ(use(&space.value), ACCEL_ERROR_INVALID_ARGUMENT);

    // The last field would crash it or be refused, if it were read.
    std::memset(reinterpret_cast<char *>(&space.more) - 8, 0x11, 8);
    space.value.struct_size = sizeof value - 8;
    EXPECT_EQ(use(&space.value), ACCEL_OK);
    for (const uint32_t size : {0U, 3U, static_cast<uint32_t>(sizeof value - 4), 0xdeadbeecU}) {
        space.value.struct_size = size;
        EXPECT_EQ(use(&space.value), ACCEL_ERROR_INVALID_ARGUMENT) << size;
    }
}

TEST(Structs, AnInputMayBeShorterOrLongerWithAZeroTail) {
    const auto mock = system_of({recorded(a100)});
    expect_reads_only_its_size(accel_requirements{}, [&](const auto *needs) {
        const accel_device *device = nullptr;
        return accel_select(mock.handle(), needs, &device, nullptr);
    });
    expect_reads_only_its_size(accel_options{}, [](const auto *options) {
        accel_system *system = nullptr;
        const accel_status status =
            accel_parse_snapshot(R"({"format":1})", 12, options, &system, nullptr);
        accel_system_free(system);
        return status;
    });
    expect_reads_only_its_size(listed_build("a", "8.0"), [&](const auto *build) {
        accel_check *check = nullptr;
        const accel_status status = accel_check_system(mock.handle(), build, 0, &check, nullptr);
        accel_check_free(check);
        return status;
    });
}

TEST(Structs, AnArrayOfLongerBuildsIsWalkedByTheCallersSize) {
    struct Longer {
        accel_build build;
        uint64_t more;
    };
    const Longer builds[] = {{listed_build("turing", "7.5", sizeof(Longer)), 0},
                             {listed_build("ampere", "8.0", sizeof(Longer)), 0}};
    const auto mock = system_of({recorded(a100)});
    accel_pick *pick = nullptr;
    ASSERT_EQ(accel_pick_create(mock.handle(), &builds[0].build, 2, nullptr, &pick, nullptr),
              ACCEL_OK);
    EXPECT_STREQ(accel_pick_build(pick), "ampere");
    accel_pick_free(pick);
}

TEST(Enumerations, EachConstantOfTheHeaderHasItsOwnName) {
    const std::map<std::string, accel_enum> prefixes{{"ERROR", ACCEL_ENUM_STATUS},
                                                     {"BACKEND", ACCEL_ENUM_BACKEND},
                                                     {"DEVICE_TYPE", ACCEL_ENUM_DEVICE_TYPE},
                                                     {"DTYPE", ACCEL_ENUM_DTYPE},
                                                     {"LEVEL", ACCEL_ENUM_LEVEL},
                                                     {"PROPERTY", ACCEL_ENUM_PROPERTY},
                                                     {"ISOLATION", ACCEL_ENUM_ISOLATION},
                                                     {"ORIGIN", ACCEL_ENUM_ORIGIN},
                                                     {"SEVERITY", ACCEL_ENUM_SEVERITY},
                                                     {"PREFERENCE", ACCEL_ENUM_PREFERENCE},
                                                     {"VERDICT", ACCEL_ENUM_VERDICT},
                                                     {"LINK_KIND", ACCEL_ENUM_LINK_KIND}};
    const std::string text = header();
    for (const auto &[prefix, enumeration] : prefixes) {
        const std::regex constant("ACCEL_" + prefix + R"(_(\w+) = (\d+))");
        int32_t last = 0;
        for (std::sregex_iterator it(text.begin(), text.end(), constant), end; it != end; ++it) {
            accel_enum_parse(enumeration, it->str(1).c_str(), &last, nullptr);
            EXPECT_EQ(last, std::stoi(it->str(2))) << it->str();
        }
        EXPECT_NE(last, 0) << prefix;
        EXPECT_EQ(accel_enum_name(enumeration, last + 1), nullptr) << prefix;
        EXPECT_EQ(accel_enum_name(enumeration, -1), nullptr) << prefix;
    }
}

TEST(Enumerations, AnUnknownValueIsRefusedOrCountsNothing) {
    const auto system = system_of({recorded(a100)});
    EXPECT_EQ(accel_device_count_by_type(system.handle(), 99), 0U);
    EXPECT_EQ(accel_device_at_by_backend(system.handle(), -1, 0), nullptr);
    EXPECT_EQ(system.host().property(accel::Property{999}), std::nullopt);
    EXPECT_THAT(error_of([&] { return system.select({.dtype = accel::Dtype{99}}); }),
                HasSubstr("99 is not a dtype"));
    EXPECT_THAT(error_of([&] { return system.select({.min_compute_capability = accel::Arch{8}}); }),
                HasSubstr("8.9 is 89"));
    EXPECT_THAT(error_of([] { return accel::System::discover({.backends = {accel::Backend{0}}}); }),
                HasSubstr("ACCEL_BACKEND_BIT"));
}

TEST(Devices, AreCountedListedAndDescribed) {
    const auto system =
        system_of({recorded(t4), recorded(rtx4090, {{"sub_group_sizes", {32}}})}, "12.8");
    EXPECT_THAT(ids(system.devices()), ElementsAre("cuda:0", "cuda:1", "cpu:0"));
    EXPECT_THAT(ids(system.devices(accel::DeviceType::cpu)), ElementsAre("cpu:0"));
    EXPECT_EQ(system.count(accel::Backend::cuda), 2U);
    EXPECT_EQ(system.count(accel::DeviceType::accelerator), 0U);
    EXPECT_EQ(system.cuda_driver_version()->number, 12080U);
    EXPECT_EQ(system.current_cuda_device().id(), "cuda:0");
    EXPECT_EQ(system.host().properties().compute_capability, 0U);

    const accel::Device gpu = system.default_device();
    const accel_device_properties p = gpu.properties();
    EXPECT_EQ(std::tuple(p.type_index, p.compute_capability, p.compute_capability_major,
                         p.compute_capability_minor),
              std::tuple(1U, 89U, 8U, 9U));
    EXPECT_EQ(std::tuple(p.cores, p.tensor_cores, p.peak_fp32_flops, p.peak_bandwidth),
              std::tuple(16384U, 512U, 82575360000000U, 1008096000000U));
    EXPECT_EQ(gpu.property(accel::Property::global_memory), 25250627584U);
    EXPECT_EQ(gpu.property(accel::Property::local_memory), std::nullopt);
    EXPECT_TRUE(gpu.supports_sub_group_size(32) && gpu.supports_fp8() && gpu.supports_fp64() &&
                gpu.supports_fp16());
    EXPECT_FALSE(gpu.supports_sub_group_size(64) || system.host().supports_fp16());
    EXPECT_THAT(error_of([] { return system_of({}).current_cuda_device(); }),
                HasSubstr("not-found"));
}

TEST(Version, SaysWhetherTheLibraryIsNewEnough) {
    EXPECT_TRUE(accel_version_at_least(ACCEL_VERSION));
    EXPECT_FALSE(accel_version_at_least(ACCEL_VERSION + 1));
}

}  // namespace
}  // namespace test::capi_boundary
