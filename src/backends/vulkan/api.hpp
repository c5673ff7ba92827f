#pragma once

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

#include <algorithm>
#include <cstddef>
#include <string_view>
#include <vector>

#include "model/report.hpp"

// Vulkan's declarations, and its conventions for lists, strings and chains.
namespace libaccel::vulkan {

// What follows is newer than the oldest header that we build with, 1.3.239.
inline constexpr std::int32_t bfloat16_features_type = 1000141000;
inline constexpr std::int32_t matrix_features_type = 1000506000;
inline constexpr std::int32_t matrix_shape_type = 1000506001;
inline constexpr std::int32_t float8_features_type = 1000567000;

inline constexpr std::int32_t component_bfloat16 = 1000141000;
inline constexpr std::int32_t component_float8_e4m3 = 1000491002;
inline constexpr std::int32_t component_float8_e5m2 = 1000491003;

struct MatrixFeatures {
    std::int32_t sType;
    void *pNext;
    VkBool32 cooperativeMatrix, cooperativeMatrixRobustBufferAccess;
};

struct MatrixShape {
    std::int32_t sType;
    void *pNext;
    std::uint32_t MSize, NSize, KSize;
    std::int32_t AType, BType, CType, ResultType;
    VkBool32 saturatingAccumulation;
    std::int32_t scope;
};

struct Bfloat16Features {
    std::int32_t sType;
    void *pNext;
    VkBool32 shaderBFloat16Type, shaderBFloat16DotProduct, shaderBFloat16CooperativeMatrix;
};

struct Float8Features {
    std::int32_t sType;
    void *pNext;
    VkBool32 shaderFloat8, shaderFloat8CooperativeMatrix;
};

#if defined(VK_KHR_cooperative_matrix) && defined(VK_KHR_shader_bfloat16) && \
    defined(VK_EXT_shader_float8)
static_assert(bfloat16_features_type ==
              VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_BFLOAT16_FEATURES_KHR);
static_assert(matrix_features_type ==
              VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COOPERATIVE_MATRIX_FEATURES_KHR);
static_assert(matrix_shape_type == VK_STRUCTURE_TYPE_COOPERATIVE_MATRIX_PROPERTIES_KHR);
static_assert(float8_features_type == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_FLOAT8_FEATURES_EXT);
static_assert(component_bfloat16 == VK_COMPONENT_TYPE_BFLOAT16_KHR);
static_assert(component_float8_e4m3 == VK_COMPONENT_TYPE_FLOAT8_E4M3_EXT);
static_assert(component_float8_e5m2 == VK_COMPONENT_TYPE_FLOAT8_E5M2_EXT);
static_assert(sizeof(MatrixFeatures) == sizeof(VkPhysicalDeviceCooperativeMatrixFeaturesKHR));
static_assert(sizeof(MatrixShape) == sizeof(VkCooperativeMatrixPropertiesKHR));
static_assert(offsetof(MatrixShape, AType) == offsetof(VkCooperativeMatrixPropertiesKHR, AType));
static_assert(sizeof(Bfloat16Features) == sizeof(VkPhysicalDeviceShaderBfloat16FeaturesKHR));
static_assert(sizeof(Float8Features) == sizeof(VkPhysicalDeviceShaderFloat8FeaturesEXT));
#endif

// A struct for the driver to fill.
template <class T>
T blank(decltype(T::sType) type) {
    T value{};
    value.sType = type;
    return value;
}

// Has the driver fill `part` too when it fills `head`.
template <class Head, class Part>
void chain(Head &head, Part &part, decltype(Part::sType) type) {
    part.sType = type;
    part.pNext = head.pNext;
    head.pNext = &part;
}

// Asks for the count, then for the items. A list that is cut short is still a good one.
template <class T, class Query>
VkResult enumerate(std::vector<T> &items, Query query, const T &empty = {}) {
    std::uint32_t count = 0;
    VkResult result = query(&count, nullptr);
    if (result >= VK_SUCCESS && count != 0) {
        count = std::min<std::uint32_t>(count, max_devices);
        items = std::vector<T>(count, empty);
        result = query(&count, items.data());
    }
    while (items.size() > (result < VK_SUCCESS ? 0 : count)) items.pop_back();
    return std::min(result, VK_SUCCESS);
}

// A fixed-size string, which a driver may fill to its end.
template <std::size_t size>
std::string_view view(const char (&characters)[size]) {
    const std::string_view all(characters, size);
    return all.substr(0, all.find('\0'));
}

using Extensions = std::vector<VkExtensionProperties>;

inline bool lists(const Extensions &extensions, std::string_view name) {
    return std::any_of(extensions.begin(), extensions.end(), [&](const VkExtensionProperties &one) {
        return view(one.extensionName) == name;
    });
}

}  // namespace libaccel::vulkan
