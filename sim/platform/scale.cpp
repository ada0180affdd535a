#include "icsim/platform/scale.hpp"

#include <fmt/core.h>

#include "icsim/core/schema.hpp"
#include "icsim/core/values.hpp"
#include "icsim/platform/link_list.hpp"

namespace icsim {
namespace {

double factor_for(const Scale::ByLinkType& factors, const LinkSpec& spec) {
  const auto found = factors.find(spec.type);
  return found != factors.end() ? found->second : 1;
}

template <class T>
void multiply(std::optional<T>& value, double factor) {
  if (value) value = *value * factor;
}

Bytes times(Bytes size, double factor) {
  return Bytes(std::llround(std::min(size.real() * factor, max_size.real())));
}

}  // namespace

void Scale::apply(LinkSpec& spec) const {
  spec.raw_rate = spec.raw_rate * factor_for(bandwidth, spec);
  spec.bandwidth = spec.bandwidth * factor_for(bandwidth, spec);
  multiply(spec.duplex_bandwidth, factor_for(bandwidth, spec));
  spec.latency = spec.latency * (alpha * factor_for(latency, spec));
  spec.software_overhead = spec.software_overhead * alpha;
  multiply(spec.load_overhead, alpha);
  spec.buffer_scale = factor_for(buffer, spec);
}

void Scale::apply(Device& device) const {
  device.latency = device.latency * alpha;
  device.staging_latency = device.staging_latency * alpha;
  multiply(device.doorbell, alpha);
  multiply(device.memory_bandwidth, memory_bandwidth);
  multiply(device.flops_16bit, flops);
  multiply(device.flops_8bit, flops);
  multiply(device.flops_4bit, flops);
  multiply(device.kv_memory_bandwidth, memory_bandwidth);
  multiply(device.drain_rate, drain_rate);
  device.buffer_pool = times(device.buffer_pool, buffer_pool);
  if (device.memory) device.memory = times(*device.memory, memory);
  if (device.kv_memory) device.kv_memory = times(*device.kv_memory, memory);
}

void Scale::apply(Costs& costs) const {
  costs.scale_latencies(alpha);
  costs.scale_channels(channels);
  for (Seconds* fixed : {&costs.gemm.kernel, &costs.attention.kernel, &costs.elementwise.kernel,
                         &costs.kernel_launch, &costs.host_step, &costs.host_sequence, &costs.experts.launch,
                         &costs.serving.layer, &costs.serving.latent_layer})
    *fixed = *fixed * kernels;
}

std::string scale_assignment(std::string_view key, double given, double more) {
  return fmt::format("platform.scale.{}={}", key, given * more);
}

std::string scale_assignment(std::string_view key, const Scale::ByLinkType& given, const std::string& type,
                             double more) {
  const double now = factor_for(given, {.type = type});
  if (type.find_first_of(".= ") == std::string::npos)
    return scale_assignment(fmt::format("{}.{}", key, type), now, more);
  // Such a name cannot be part of a dotted path, so it becomes the quoted key of a map.
  std::string quoted;
  for (const char letter : type) quoted.append(letter == '\'' ? 2 : 1, letter);
  return fmt::format("platform.scale.{}={{'{}': {}}}", key, quoted, now * more);
}

Scale read_scale(const Node& map, const Node& link_types) {
  const auto by_link_type = [&](const Node& node) {
    Scale::ByLinkType factors;
    for (const Node& entry : node.entries()) {
      link_type_named(link_types, entry.key, entry.key_at);
      factors[entry.key] = read_positive_number(entry);
    }
    return factors;
  };
  return Schema<Scale>(
             "scale",
             {{"alpha", "factor on software overhead and every latency", &Scale::alpha, read_positive_number},
              {"memory_bandwidth", "factor for every GPU", &Scale::memory_bandwidth, read_positive_number},
              {"flops", "factor for every GPU", &Scale::flops, read_positive_number},
              {"bandwidth", "factors by link type", &Scale::bandwidth, by_link_type},
              {"latency", "factors by link type", &Scale::latency, by_link_type},
              {"buffer", "factors by link type", &Scale::buffer, by_link_type},
              {"channels", "factor on the rate of each of NCCL's channels", &Scale::channels,
               read_positive_number},
              {"kernels", "factor on the fixed costs of compute kernels and their host", &Scale::kernels,
               read_positive_number},
              {"memory", "factor on the capacity of every GPU", &Scale::memory, read_positive_number},
              {"drain_rate", "factor for every endpoint that has one, and for the memory of CPUs",
               &Scale::drain_rate, read_positive_number},
              {"buffer_pool", "factor for every switch that has one", &Scale::buffer_pool,
               read_positive_number}})
      .read(map);
}

}  // namespace icsim
