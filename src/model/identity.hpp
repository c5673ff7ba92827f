#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

// One spelling for what identifies a device, whichever API reported it.
namespace libaccel {

inline constexpr std::uint32_t nvidia_vendor_id = 0x10de;

// From a PCI or Khronos vendor id.
std::optional<std::string> vendor_name(std::uint64_t vendor_id);

// Nothing for all zeros, which is how drivers say that they have none.
std::optional<std::string> format_uuid(std::span<const std::uint8_t, 16> bytes);

std::string format_pci(std::uint32_t domain, std::uint32_t bus, std::uint32_t device,
                       std::uint32_t function);

}  // namespace libaccel
