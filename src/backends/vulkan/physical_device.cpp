#include "backends/vulkan/physical_device.hpp"

namespace libaccel::vulkan {

template <class Answer>
bool PhysicalDevice::ask(const std::string &function, Answer &answer) const {
    using Query = void(VKAPI_PTR *)(VkPhysicalDevice, Answer *);
    const auto query = instance_.find<Query>(function.c_str());
    if (query != nullptr) query(handle_, &answer);
    return query != nullptr;
}

template <class Chain, class Plain>
void PhysicalDevice::ask_with_chain(const std::string &function, Chain &whole, Plain &plain) const {
    if (at_least(VK_API_VERSION_1_1) && ask(function + "2", whole)) return;
    const bool extended = instance_.has(VK_KHR_GET_PHYSICAL_DEVICE_PROPERTIES_2_EXTENSION_NAME);
    if (extended && ask(function + "2KHR", whole)) return;
    ask(function, plain);
}

PhysicalDevice::PhysicalDevice(const Instance &instance, VkPhysicalDevice handle)
    : instance_(instance), handle_(handle) {
    ask("vkGetPhysicalDeviceProperties", basics_);
    version_ = std::min(basics_.apiVersion, instance.version());
    const auto get_extensions = instance.find<PFN_vkEnumerateDeviceExtensionProperties>(
        "vkEnumerateDeviceExtensionProperties");
    extensions_result_ =
        enumerate(extensions_, [&](std::uint32_t *count, VkExtensionProperties *into) {
            return get_extensions(handle, nullptr, count, into);
        });
}

bool PhysicalDevice::has_compute_queue() const {
    const auto get_families = instance_.find<PFN_vkGetPhysicalDeviceQueueFamilyProperties>(
        "vkGetPhysicalDeviceQueueFamilyProperties");
    std::vector<VkQueueFamilyProperties> families;
    enumerate(families, [&](std::uint32_t *count, VkQueueFamilyProperties *into) {
        get_families(handle_, count, into);
        return VK_SUCCESS;
    });
    return std::any_of(families.begin(), families.end(), [](const VkQueueFamilyProperties &family) {
        return (family.queueFlags & VK_QUEUE_COMPUTE_BIT) != 0 && family.queueCount != 0;
    });
}

bool PhysicalDevice::has(std::string_view extension) const { return lists(extensions_, extension); }

bool PhysicalDevice::has(std::string_view extension, std::uint32_t core_since) const {
    return at_least(core_since) || has(extension);
}

bool PhysicalDevice::has_uuid() const {
    return at_least(VK_API_VERSION_1_1) ||
           instance_.has(VK_KHR_EXTERNAL_MEMORY_CAPABILITIES_EXTENSION_NAME);
}

void PhysicalDevice::fill(VkPhysicalDeviceProperties2 &properties) const {
    ask_with_chain("vkGetPhysicalDeviceProperties", properties, properties.properties);
}

void PhysicalDevice::fill(VkPhysicalDeviceFeatures2 &features) const {
    ask_with_chain("vkGetPhysicalDeviceFeatures", features, features.features);
}

void PhysicalDevice::fill(VkPhysicalDeviceMemoryProperties2 &memory) const {
    ask_with_chain("vkGetPhysicalDeviceMemoryProperties", memory, memory.memoryProperties);
}

}  // namespace libaccel::vulkan
