#include <algorithm>

#include <fmt/core.h>

#include "icsim/core/schema.hpp"
#include "icsim/core/values.hpp"
#include "icsim/platform/fabrics.hpp"

namespace icsim {
namespace {

struct Plan {
  bool by_rail = false;
  std::size_t ports = 64;
  double oversubscription = 1;
  std::size_t nodes_per_leaf = 0;
  Device switch_model{.kind = DeviceKind::packet_switch};
  std::shared_ptr<const LinkSpec> spec;
  Location at;
};

Plan read_plan(const Hardware& hardware, const Node& map, const Scale& scale) {
  static constexpr std::array<std::string_view, 2> topologies{"fat_tree", "rail"};
  static const Schema<Plan> schema(
      "a fat-tree network",
      {{"topology", "rail or fat_tree",
        [](const Node& node, Plan& plan) { plan.by_rail = read_choice(node, topologies) == 1; }},
       {"type", "the name of one of link_types"},
       {"ports", "of each switch", &Plan::ports, whole_number(2, 1'000'000)},
       {"oversubscription", "a leaf's links down for each link up", &Plan::oversubscription,
        read_positive_number},
       {"nodes_per_leaf", "as many as its ports allow unless given", &Plan::nodes_per_leaf,
        whole_number(1, 1'000'000)},
       {"switch", "the keys of every switch", &Plan::switch_model, read_switch}});
  Plan plan = schema.read(map, {.at = map.at});
  if (!plan.switch_model.port_limits.empty())
    reject(plan.switch_model.at, "give 'ports' beside 'topology', not inside 'switch'");
  if (plan.oversubscription < 1)
    reject(map.location_of("oversubscription"), "oversubscription is at least 1; write 3 for 3:1");
  plan.switch_model.port_limits = {{"", plan.ports}};
  plan.switch_model.at = map.at;
  scale.apply(plan.switch_model);
  plan.spec = std::make_shared<const LinkSpec>(generated_link_type(hardware, map, "a network"));
  return plan;
}

class Builder {
 public:
  Builder(Hardware& hardware, Plan plan) : hardware_(hardware), plan_(std::move(plan)) {}

  /// `rails[r]` has every node's r-th endpoint.
  void build(const std::vector<std::vector<DeviceId>>& rails) {
    const std::size_t nodes = rails.front().size();
    const std::size_t per_node = plan_.by_rail ? 1 : rails.size();
    const std::size_t down = links_down(nodes, rails.size());
    std::vector<DeviceId> leaves;
    if (plan_.by_rail) {
      for (std::size_t first = 0; first < nodes; first += down) {
        for (const std::vector<DeviceId>& rail : rails) {
          leaves.push_back(add_switch("leaf"));
          for (std::size_t node = first; node < std::min(first + down, nodes); ++node)
            join(rail[node], leaves.back(), 1);
        }
      }
    } else {
      for (std::size_t i = 0; i < nodes * per_node; ++i) {
        if (i % down == 0) leaves.push_back(add_switch("leaf"));
        join(rails[i % per_node][i / per_node], leaves.back(), 1);
      }
    }
    const double used = static_cast<double>(std::min(down, nodes * per_node));
    add_upper_levels(leaves, static_cast<std::size_t>(std::ceil(used / plan_.oversubscription - 1e-9)));
  }

 private:
  std::size_t links_down(std::size_t nodes, std::size_t rails) const {
    if (plan_.nodes_per_leaf > 0) return plan_.nodes_per_leaf * (plan_.by_rail ? 1 : rails);
    if ((!plan_.by_rail || rails == 1) && nodes * rails <= plan_.ports) return plan_.ports;
    const double share = plan_.oversubscription / (1 + plan_.oversubscription);
    return std::max<std::size_t>(1,
                                 static_cast<std::size_t>(static_cast<double>(plan_.ports) * share + 1e-9));
  }

  void add_upper_levels(const std::vector<DeviceId>& leaves, std::size_t up) {
    if (leaves.size() == 1) return;
    if (leaves.size() <= plan_.ports) return add_top_level("spine", leaves, up);
    const std::size_t half = plan_.ports / 2;
    if (leaves.size() > half * plan_.ports) {
      reject(plan_.at, fmt::format("three levels of {}-port switches cannot join {} leaves; raise 'ports'",
                                   plan_.ports, leaves.size()));
    }
    std::vector<std::vector<DeviceId>> planes(up);
    for (std::size_t first = 0; first < leaves.size(); first += half) {
      for (std::vector<DeviceId>& plane : planes) {
        plane.push_back(add_switch("spine"));
        for (std::size_t i = first; i < std::min(first + half, leaves.size()); ++i)
          join(leaves[i], plane.back(), 1);
      }
    }
    for (const std::vector<DeviceId>& plane : planes) add_top_level("core", plane, half);
  }

  /// The fewest switches that take `up` links from each one below, the same number each.
  void add_top_level(const std::string& name, const std::vector<DeviceId>& below, std::size_t up) {
    std::size_t switches = 1;
    while (up % switches != 0 || below.size() * (up / switches) > plan_.ports) ++switches;
    for (std::size_t i = 0; i < switches; ++i) {
      const DeviceId top = add_switch(name);
      for (const DeviceId lower : below) join(lower, top, up / switches);
    }
  }

  DeviceId add_switch(const std::string& level) {
    Device device = plan_.switch_model;
    device.name = level + std::to_string(made_[level]++);
    return hardware_.devices.add(std::move(device));
  }

  /// A hash picks one cable, so its cables must not be ganged.
  void join(DeviceId lower, DeviceId upper, std::size_t cables) {
    const std::size_t ganged = plan_.switch_model.multipath == Multipath::hash ? 1 : cables;
    for (std::size_t i = 0; i < cables; i += ganged)
      hardware_.links.push_back({lower, upper, ganged, plan_.spec, plan_.at});
  }

  Hardware& hardware_;
  Plan plan_;
  std::map<std::string, std::size_t> made_;
};

}  // namespace

void add_fat_tree(Hardware& hardware, const NodeDevices& nodes, const Node& map, const Scale& scale) {
  Plan plan = read_plan(hardware, map, scale);
  std::vector<std::vector<DeviceId>> rails;
  for (const DeviceKind kind : {DeviceKind::nic, DeviceKind::gpu}) {
    for (const DeviceId id : nodes.front()) {
      if (hardware.devices.all()[id].kind != kind) continue;
      std::vector<DeviceId>& rail = rails.emplace_back();
      for (const std::vector<DeviceId>& node : nodes) rail.push_back(node[id]);
    }
    if (!rails.empty()) break;
  }
  if (rails.empty())
    reject(map.at, "a network joins the nodes' NICs, or else their GPUs, and this node has neither");
  if (nodes.size() > 1) Builder(hardware, std::move(plan)).build(rails);
}

}  // namespace icsim
