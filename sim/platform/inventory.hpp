#pragma once

#include <string>
#include <vector>

#include "icsim/platform/platform.hpp"

// A platform in a few rows: like things are counted, not listed.
namespace icsim {

/// Channels with the same rates, packets, round trip and buffer.
struct ChannelClass {
  ChannelId example = 0;
  /// In one direction each.
  std::size_t sub_links = 0;
};
std::vector<ChannelClass> channel_classes(const Platform& platform);

/// A device's links of one type, added up. Rates are for one direction.
struct PortUse {
  std::string type;
  std::size_t links = 0;
  /// The limit for this type, or else for all links together.
  std::optional<std::size_t> ports;
  Rate raw;
  Rate one_way;
  Rate payload;

  auto operator<=>(const PortUse&) const = default;
};
std::vector<PortUse> port_use(const Platform& platform, DeviceId id);

/// The receive buffers of a device together; nothing if one is unbounded.
std::optional<Bytes> buffer_memory(const Platform& platform, DeviceId id);

/// Devices with the same kind, ports and buffers.
struct DeviceClass {
  std::vector<DeviceId> members;
  std::vector<PortUse> ports;
  std::optional<Bytes> buffer_memory;
};
std::vector<DeviceClass> device_classes(const Platform& platform);

/// "gpu0..gpu7", or the first few names.
std::string name_devices(const Platform& platform, const std::vector<DeviceId>& ids);

}  // namespace icsim
