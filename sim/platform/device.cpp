#include "icsim/platform/device.hpp"

#include "icsim/core/schema.hpp"
#include "icsim/core/values.hpp"

namespace icsim {
namespace {

constexpr std::array<std::string_view, 2> queueing_names{"voq", "fifo"};
constexpr KeyInfo kind_key{"kind", "gpu, switch, cpu or nic"};

std::vector<PortLimit> read_port_limits(const Node& node) {
  const auto read_ports = whole_number(1, 1'000'000);
  if (!node.is_map()) return {{"", read_ports(node)}};
  std::vector<PortLimit> limits;
  for (const Node& entry : node.children) limits.push_back({entry.key, read_ports(entry)});
  return limits;
}

const Schema<Device>& schema_for(DeviceKind kind) {
  static const Schema<Device> any(
      "a device",
      {{kind_key.name, kind_key.help},
       {"count", "makes a numbered group of like devices"},
       {"ports", "most links in all, or by link type", &Device::port_limits, read_port_limits},
       {"latency", "time for a packet to pass through", &Device::latency, read_time},
       {"buffer", "replaces the buffer of every link that it receives on", &Device::buffer, read_buffer},
       {"assumed", "the keys whose values are guesses"}});
  static const Schema<Device> packet_switch = any.with(
      "a switch", {{"queueing", "voq or fifo", &Device::queueing, one_of<Queueing>(queueing_names)}});
  static const Schema<Device> endpoint =
      any.with("a cpu or nic",
               {{"drain_rate", "how fast it takes data from all its links", &Device::drain_rate, read_rate}});
  static const Schema<Device> gpu = endpoint.with(
      "a gpu", {{"memory", "capacity", &Device::memory, read_size},
                {"workspace", "memory that the model cannot use", &Device::workspace, read_size},
                {"memory_bandwidth", "peak rate of its memory", &Device::memory_bandwidth, read_rate},
                {"flops_16bit", "dense peak for bf16 and fp16", &Device::flops_16bit, read_flop_rate},
                {"flops_8bit", "dense peak for fp8", &Device::flops_8bit, read_flop_rate}});
  if (kind == DeviceKind::gpu) return gpu;
  return kind == DeviceKind::packet_switch ? packet_switch : endpoint;
}

}  // namespace

Device read_device(const Node& map) {
  const DeviceKind kind = one_of<DeviceKind>(device_kind_names)(require_key(map, "a device", kind_key));
  Device device = schema_for(kind).read(map, {.kind = kind, .at = map.key_at});
  device.assumed = read_assumed(map);
  return device;
}

}  // namespace icsim
