#include "icsim/platform/device.hpp"

#include "icsim/core/schema.hpp"
#include "icsim/core/values.hpp"

namespace icsim {
namespace {

constexpr std::array<std::string_view, 2> queueing_names{"voq", "fifo"};
constexpr std::array<std::string_view, 4> multipath_names{"stripe", "hash", "spray", "adaptive"};
constexpr KeyInfo kind_key{"kind", "gpu, switch, cpu or nic"};

std::vector<PortLimit> read_port_limits(const Node& node) {
  const auto read_ports = whole_number(1, 1'000'000);
  if (!node.is_map()) return {{"", read_ports(node)}};
  std::vector<PortLimit> limits;
  for (const Node& entry : node.children) limits.push_back({entry.key, read_ports(entry)});
  return limits;
}

Bytes read_pool(const Node& node) {
  const Bytes size = read_size(node);
  if (size == Bytes())
    reject(node.at, "buffer_pool: give a size above 0, or leave the key out for inputs that share nothing");
  return size;
}

/// Limits a CPU's drain by its memory bandwidth. What is written to host memory is read again, so it can come
/// in at half of the bandwidth.
void read_host_memory(const Node& node, Device& cpu) {
  const Rate inflow = read_rate(node) / 2;
  cpu.drains_to_memory = !cpu.drain_rate || inflow < *cpu.drain_rate;
  if (cpu.drains_to_memory) cpu.drain_rate = inflow;
}

const Schema<Device>& schema_for(DeviceKind kind) {
  static const Schema<Device> any(
      "a device",
      {{"ports", "most links in all, or by link type", &Device::port_limits, read_port_limits},
       {"latency", "time for a packet to pass through", &Device::latency, read_time},
       {"buffer", "replaces the buffer of every link that it receives on", &Device::buffer, read_buffer},
       {"credit_unit", "replaces that of every link that it receives on", &Device::credit_unit,
        read_credit_unit},
       {"credit_delay", "replaces that of every link that it receives on", &Device::credit_delay, read_time},
       {"assumed", "the keys whose values are guesses"}});
  static const Schema<Device> packet_switch = any.with(
      "a switch",
      {{"queueing", "voq or fifo", &Device::queueing, one_of<Queueing>(queueing_names)},
       {"multipath", "stripe, hash, spray or adaptive", &Device::multipath,
        one_of<Multipath>(multipath_names)},
       {"buffer_pool", "memory that all its inputs share, beyond their own buffers", &Device::buffer_pool,
        read_pool},
       {"dynamic_threshold", "an input may take this many times the free part of the pool; 0.125 with PFC",
        &Device::dynamic_threshold, read_positive_number},
       {"reduces", "whether it can merge and multicast", &Device::reduces, read_flag}});
  static const Schema<Device> endpoint =
      any.with("an endpoint",
               {{"drain_rate", "how fast it takes data from all its links", &Device::drain_rate, read_rate}});
  static const Schema<Device> cpu = endpoint.with(
      "a cpu",
      {{"staging_latency", "what a stop in its memory adds", &Device::staging_latency, read_time},
       {"memory_bandwidth", "what its memory sustains, reads and writes together", read_host_memory}});
  static const Schema<Device> nic = endpoint.with(
      "a nic",
      {{"gpudirect", "whether it reaches GPU memory without the host's", &Device::gpudirect, read_flag},
       {"initiator", "who starts its transfers: cpu_proxy, gpu or nic", &Device::initiator,
        one_of<Initiator>(initiator_names)},
       {"hca", "its name in NCCL_IB_HCA, like mlx5_0", &Device::known_as, read_name},
       {"doorbell", "time of the first control crossing", &Device::doorbell, read_time}});
  static const Schema<Device> gpu = endpoint.with(
      "a gpu",
      {{"product", "its key in the catalogue of GPUs, or its name; measurements are checked against it",
        &Device::known_as, read_name},
       {"forwards", "whether it routes other GPUs' packets like a switch", &Device::forwards, read_flag},
       {"peer_access", "whether it reaches the node's other GPUs without host memory", &Device::peer_access,
        read_flag},
       {"memory", "capacity", &Device::memory, read_size},
       {"workspace", "memory that the model cannot use", &Device::workspace, read_size},
       {"memory_bandwidth", "peak rate of its memory", &Device::memory_bandwidth, read_rate},
       {"flops_16bit", "dense peak for bf16 and fp16", &Device::flops_16bit, read_flop_rate},
       {"flops_8bit", "dense peak for fp8", &Device::flops_8bit, read_flop_rate},
       {"flops_4bit", "dense peak for fp4", &Device::flops_4bit, read_flop_rate},
       {"multiprocessors", "which NCCL's channels share with compute", &Device::multiprocessors,
        whole_number(1, 1'000'000)},
       {"kv_memory", "capacity of a second memory, for the KV cache", &Device::kv_memory, read_size},
       {"kv_memory_bandwidth", "its peak rate", &Device::kv_memory_bandwidth, read_rate}});
  static const std::array by_kind{&gpu, &packet_switch, &cpu, &nic};
  return *by_kind.at(static_cast<std::size_t>(kind));
}

Device read_with(const Schema<Device>& schema, DeviceKind kind, const Node& map) {
  Device device = schema.read(map, {.kind = kind, .at = map.key_at});
  if (device.dynamic_threshold && device.buffer_pool == Bytes())
    reject(map.location_of("dynamic_threshold"),
           "'dynamic_threshold' has no effect without a 'buffer_pool'; give one");
  device.assumed = read_assumed(map);
  return device;
}

}  // namespace

Device read_device(const Node& map) {
  const DeviceKind kind = one_of<DeviceKind>(device_kind_names)(require_key(map, "a device", kind_key));
  const Schema<Device>& schema = schema_for(kind);
  return read_with(schema.with(schema.noun(), {{kind_key.name, kind_key.help},
                                               {"count", "makes a numbered group of like devices"}}),
                   kind, map);
}

Device read_switch(const Node& map) {
  return read_with(schema_for(DeviceKind::packet_switch), DeviceKind::packet_switch, map);
}

}  // namespace icsim
