#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "icsim/platform/link_spec.hpp"

namespace icsim {

using DeviceId = std::size_t;

enum class DeviceKind { gpu, packet_switch, cpu, nic };
inline constexpr std::array<std::string_view, 4> device_kind_names{"gpu", "switch", "cpu", "nic"};

enum class Queueing { voq, fifo };

/// How many links a device can take: of one type, or of all together if `type` is empty.
struct PortLimit {
  std::string type;
  std::size_t ports = 0;
};

struct Device {
  std::string name;
  DeviceKind kind = DeviceKind::gpu;
  std::vector<PortLimit> port_limits;
  /// Time for a packet to pass through.
  Seconds latency;
  Queueing queueing = Queueing::voq;
  /// Replaces the link's buffer on everything that this device receives.
  std::optional<BufferSpec> buffer;
  std::optional<Rate> drain_rate;

  std::optional<Bytes> memory;
  Bytes workspace;
  std::optional<Rate> memory_bandwidth;
  std::optional<FlopRate> flops_16bit;
  std::optional<FlopRate> flops_8bit;

  std::vector<std::string> assumed;
  Location at;
};

/// Reads the keys of one device, or of every member of a group.
Device read_device(const Node& map);

}  // namespace icsim
