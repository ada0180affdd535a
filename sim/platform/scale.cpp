#include "icsim/platform/scale.hpp"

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

}  // namespace

void Scale::apply(LinkSpec& spec) const {
  spec.raw_rate = spec.raw_rate * factor_for(bandwidth, spec);
  spec.bandwidth = spec.bandwidth * factor_for(bandwidth, spec);
  multiply(spec.duplex_bandwidth, factor_for(bandwidth, spec));
  spec.latency = spec.latency * (alpha * factor_for(latency, spec));
  spec.software_overhead = spec.software_overhead * alpha;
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
              {"buffer", "factors by link type", &Scale::buffer, by_link_type}})
      .read(map);
}

}  // namespace icsim
