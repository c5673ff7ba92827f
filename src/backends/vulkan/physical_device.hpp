#pragma once

#include "backends/vulkan/instance.hpp"

namespace libaccel::vulkan {

// Asks one device, by whichever functions its version and the instance's allow. Where those
// take no chain, the chained structs stay zero.
class PhysicalDevice {
public:
    PhysicalDevice(const Instance &instance, VkPhysicalDevice handle);

    [[nodiscard]] const VkPhysicalDeviceProperties &basics() const { return basics_; }
    [[nodiscard]] VkResult extensions_result() const { return extensions_result_; }
    [[nodiscard]] bool has_compute_queue() const;

    [[nodiscard]] bool at_least(std::uint32_t version) const { return version_ >= version; }
    [[nodiscard]] bool has(std::string_view extension) const;
    // Also true from the version that made the extension a part of the core.
    [[nodiscard]] bool has(std::string_view extension, std::uint32_t core_since) const;
    [[nodiscard]] bool has_uuid() const;

    void fill(VkPhysicalDeviceProperties2 &properties) const;
    void fill(VkPhysicalDeviceFeatures2 &features) const;
    void fill(VkPhysicalDeviceMemoryProperties2 &memory) const;

    // Empty if the function is absent or fails.
    template <class Item>
    [[nodiscard]] std::vector<Item> list(const char *function, const Item &empty) const {
        using Query = VkResult(VKAPI_PTR *)(VkPhysicalDevice, std::uint32_t *, Item *);
        std::vector<Item> items;
        if (const auto query = instance_.find<Query>(function)) {
            const auto ask = [&](std::uint32_t *count, Item *into) {
                return query(handle_, count, into);
            };
            enumerate(items, ask, empty);
        }
        return items;
    }

private:
    template <class Answer>
    bool ask(const std::string &function, Answer &answer) const;
    template <class Chain, class Plain>
    void ask_with_chain(const std::string &function, Chain &whole, Plain &plain) const;

    const Instance &instance_;
    VkPhysicalDevice handle_;
    VkPhysicalDeviceProperties basics_{};
    std::uint32_t version_ = 0;
    Extensions extensions_;
    VkResult extensions_result_ = VK_SUCCESS;
};

}  // namespace libaccel::vulkan
