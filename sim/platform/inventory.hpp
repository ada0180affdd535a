#pragma once

#include <string>
#include <vector>

#include "icsim/platform/platform.hpp"

// These functions summarise a platform in a few rows, by counting like things instead of listing them.
namespace icsim {

/// A ChannelClass stands for the channels that have the same rates, packets, round trip and buffer.
struct ChannelClass {
  ChannelId example = 0;
  /// The class has this many sub-links. The two directions of a cable count separately.
  std::size_t sub_links = 0;
};
std::vector<ChannelClass> channel_classes(const Platform& platform);

/// A PortUse adds up a device's links of one type. Rates are for one direction.
struct PortUse {
  std::string type;
  std::size_t links = 0;
  /// This is the device's limit for this type, or else its limit for all links together.
  std::optional<std::size_t> ports;
  Rate raw;
  Rate one_way;
  Rate payload;

  auto operator<=>(const PortUse&) const = default;
};
std::vector<PortUse> port_use(const Platform& platform, DeviceId id);

/// Gives the total size of a device's receive buffers, or nothing if one of them is unbounded.
std::optional<Bytes> buffer_memory(const Platform& platform, DeviceId id);

/// A DeviceClass holds devices with the same kind, ports and buffers.
struct DeviceClass {
  std::vector<DeviceId> members;
  std::vector<PortUse> ports;
  std::optional<Bytes> buffer_memory;
};
std::vector<DeviceClass> device_classes(const Platform& platform);

/// Names devices briefly, as a range like "gpu0..gpu7" or else by the first few names.
std::string name_devices(const Platform& platform, const std::vector<DeviceId>& ids);

}  // namespace icsim
