#include <algorithm>

#include <fmt/core.h>

#include "icsim/core/schema.hpp"
#include "icsim/core/values.hpp"
#include "icsim/platform/fabrics.hpp"

namespace icsim {
namespace {

/// A switch's links in the node as written.
struct Downlinks {
  std::size_t count = 0;
  std::shared_ptr<const LinkSpec> spec;
};

Downlinks downlinks_of(const Hardware& hardware, DeviceId id) {
  Downlinks down;
  for (const Link& link : hardware.links) {
    const Device& other = hardware.devices.all()[link.a == id ? link.b : link.a];
    if ((link.a == id || link.b == id) && other.kind == DeviceKind::gpu && other.node == 0)
      down = {down.count + link.count, link.spec};
  }
  return down;
}

}  // namespace

Domain read_domain(const Hardware& node, const Node& map) {
  using Keys = Schema<Domain>;
  static const Keys schema(
      "a domain", {Keys::required({"switches", "the node's NVLink switches"}),
                   {"nodes", "how many nodes a domain has", &Domain::nodes, whole_number(1, 131'072)},
                   {"taper", "links towards the GPUs for each link to the second level", &Domain::taper,
                    read_positive_number}});
  Domain domain = schema.read(map, {.at = map.at});
  const Node& names = *map.find("switches");
  domain.switches = node.devices.select(names);
  domain.nodes_per_set = domain.nodes;
  for (const DeviceId id : domain.switches) {
    const Device& device = node.devices.all()[id];
    const std::size_t links = downlinks_of(node, id).count;
    if (device.kind != DeviceKind::packet_switch || links == 0) {
      reject(names.at, fmt::format("'{}' is not a switch with links to GPUs", device.name));
    }
    if (device.port_limits.empty() && map.find("taper") != nullptr) domain.nodes_per_set = 1;
    for (const PortLimit& limit : device.port_limits)
      domain.nodes_per_set = std::clamp<std::size_t>(limit.ports / links, 1, domain.nodes_per_set);
  }
  return domain;
}

void join_domains(Hardware& hardware, const NodeDevices& nodes, const Domain& domain) {
  std::vector<Downlinks> planes;
  planes.reserve(domain.switches.size());
  for (const DeviceId id : domain.switches) planes.push_back(downlinks_of(hardware, id));
  std::size_t made = 0;
  for (std::size_t first = 0; first < nodes.size(); first += domain.nodes) {
    const std::size_t end = std::min(first + domain.nodes, nodes.size());
    for (std::size_t plane = 0; plane < planes.size() && end - first > domain.nodes_per_set; ++plane) {
      Device upper = hardware.devices.all()[nodes[first][domain.switches[plane]]];
      upper.name = fmt::format("domain_switch{}", made++);
      upper.port_limits.clear();
      const DeviceId upper_id = hardware.devices.add(std::move(upper));
      for (std::size_t node = first; node < end; node += domain.nodes_per_set) {
        const auto down =
            static_cast<double>(planes[plane].count * std::min(domain.nodes_per_set, end - node));
        const auto up = static_cast<std::size_t>(std::clamp(std::round(down / domain.taper), 1.0, 4096.0));
        const DeviceId lower = nodes[node][domain.switches[plane]];
        hardware.links.push_back({lower, upper_id, up, planes[plane].spec, domain.at});
        // A domain of any size is a what-if, so the chip gets the ports that it needs, and says so.
        for (PortLimit& limit : hardware.devices[lower].port_limits) {
          const auto needed = static_cast<std::size_t>(down) + up;
          if (needed > limit.ports) hardware.devices[lower].assumed.emplace_back("ports");
          limit.ports = std::max(limit.ports, needed);
        }
      }
    }
  }
}

}  // namespace icsim
