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
/// A switch uses equally short ways in turn, by a hash of each queue pair, at random, or by their loads.
enum class Multipath { stripe, hash, spray, adaptive };

/// An input with PFC may take this many times the free part of its switch's pool, unless the switch says
/// otherwise.
inline constexpr double usual_dynamic_threshold = 0.125;

/// The initiator is the party that starts a NIC's transfers.
enum class Initiator { nic, gpu, cpu_proxy };
inline constexpr std::array<std::string_view, 3> initiator_names{"nic", "gpu", "cpu_proxy"};
/// Gives how many times control messages cross the bus to the NIC before data moves. A GPU sends a doorbell
/// and the request. With a CPU proxy, the NIC must also ask for the request.
inline std::size_t control_crossings(Initiator initiator) {
  return initiator == Initiator::nic ? 0 : initiator == Initiator::gpu ? 2 : 3;
}

/// A PortLimit says how many links of one type a device can take. If `type` is empty, it limits all links
/// together.
struct PortLimit {
  std::string type;
  std::size_t ports = 0;
};

struct Device {
  std::string name;
  DeviceKind kind = DeviceKind::gpu;
  std::vector<PortLimit> port_limits;
  /// A packet takes this long to pass through the device.
  Seconds latency;
  /// If they are set, these three replace the link's own values on every channel that this device receives
  /// on.
  std::optional<BufferSpec> buffer;
  std::optional<Bytes> credit_unit;
  std::optional<Seconds> credit_delay;
  std::optional<Rate> drain_rate;

  Queueing queueing = Queueing::voq;
  Multipath multipath = Multipath::stripe;
  Bytes buffer_pool;
  bool reduces = true;

  bool forwards = false;
  bool peer_access = true;
  bool gpudirect = true;
  Seconds staging_latency;

  std::optional<Bytes> memory;
  Bytes workspace;
  std::optional<Rate> memory_bandwidth;
  std::optional<FlopRate> flops_16bit;
  std::optional<FlopRate> flops_8bit;

  /// These number the device's host and its NVLink domain. A device that several of them share has the number
  /// of the first.
  std::size_t node = 0;
  std::size_t domain = 0;
  std::vector<std::string> assumed;
  Location at;

  std::optional<FlopRate> flops_4bit;
  /// This is 0 if the count is unknown. Collectives then take no multiprocessors from compute kernels.
  std::size_t multiprocessors = 0;
  /// A GPU may have a second memory, which holds only the KV cache.
  std::optional<Bytes> kv_memory;
  std::optional<Rate> kv_memory_bandwidth;

  std::optional<Initiator> initiator;
  /// The first control crossing (see `control_crossings`) takes this long, if it differs from the others.
  std::optional<Seconds> doorbell;

  /// This is a GPU's product, or the name that NCCL_IB_HCA knows a NIC by. It may be empty.
  std::string known_as;
  /// This is true for a CPU whose `drain_rate` comes from its memory bandwidth.
  bool drains_to_memory = false;
  /// An input may take this many times the free part of the switch's pool.
  std::optional<double> dynamic_threshold;
  /// The switch is in a domain's second level, and can merge what the first level has merged.
  bool reduces_for_switches = false;

  /// Gives the peak rate for numbers of this width. Numbers that the GPU has no rate for are widened to 16
  /// bits.
  std::optional<FlopRate> peak_flops(unsigned bits) const {
    return bits == 4 && flops_4bit ? flops_4bit : bits == 8 && flops_8bit ? flops_8bit : flops_16bit;
  }
};

/// Reads the keys of one device, or of every member of a group.
Device read_device(const Node& map);
/// Reads the keys of a switch that a generator makes, which has no `kind` or `count`.
Device read_switch(const Node& map);

}  // namespace icsim
