#include <algorithm>

#include <fmt/core.h>

#include "icsim/core/schema.hpp"
#include "icsim/core/values.hpp"
#include "icsim/platform/fabrics.hpp"
#include "icsim/platform/flow_control.hpp"

namespace icsim {
namespace {

struct Plan {
  bool by_rail = false;
  std::size_t ports = 64;
  /// These are a leaf's links down for each link up, and then those of a pod's spine.
  std::array<double, 2> oversubscription{1, 1};
  std::size_t nodes_per_leaf = 0;
  std::size_t leaves_per_pod = 0;
  Hashing hashing;
  bool has_dcqcn = false;
  Device switch_model{.kind = DeviceKind::packet_switch};
  std::shared_ptr<const LinkSpec> spec;
  Location at;
};

std::array<double, 2> read_oversubscription(const Node& node) {
  const std::span<const Node> tiers = node.is_scalar() ? std::span(&node, 1) : std::span(node.items());
  if (tiers.empty() || tiers.size() > 2)
    reject(node.at, "oversubscription: give the leaves' ratio, or the leaves' and the spines' like [2, 3]");
  std::array<double, 2> ratios{1, 1};
  for (std::size_t tier = 0; tier < tiers.size(); ++tier) {
    if ((ratios.at(tier) = read_positive_number(tiers[tier])) < 1)
      reject(tiers[tier].at, "oversubscription is at least 1; write 3 for 3:1");
  }
  return ratios;
}

Plan read_plan(const Hardware& hardware, const Node& map, const Scale& scale) {
  static constexpr std::array<std::string_view, 2> topologies{"fat_tree", "rail"};
  static const Schema<Plan> schema(
      "a fat-tree network",
      {{"topology", "rail or fat_tree",
        [](const Node& node, Plan& plan) { plan.by_rail = read_choice(node, topologies) == 1; }},
       {"type", "the name of one of link_types"},
       {"ports", "of each switch", &Plan::ports, whole_number(2, 1'000'000)},
       {"preset", "infiniband, roce, efa or slingshot: framing, flow control, routing and latencies"},
       {"oversubscription", "a leaf's links down for each link up, or a list of that and the spines' ratio",
        &Plan::oversubscription, read_oversubscription},
       {"leaves_per_pod", "with more leaves than this, the tree has three levels", &Plan::leaves_per_pod,
        whole_number(1, 1'000'000)},
       {"queue_pairs", "of each connection; a switch that hashes sends each its own way",
        [](const Node& node, Plan& plan) { plan.hashing.queue_pairs = read_whole_number(node, 1, 128); }},
       {"seed", "of the hash, of spraying and of the marking of packets",
        [](const Node& node, Plan& plan) { plan.hashing.seed = read_whole_number(node, 0, UINT32_MAX); }},
       {"congestion_control", "none or dcqcn",
        [](const Node& node, Plan& plan) {
          plan.has_dcqcn = read_choice(node, std::array<std::string_view, 2>{"none", "dcqcn"}) == 1;
        }},
       {"dcqcn", "its parameters; those of its paper, scaled to the link's rate, unless given"},
       {"nodes_per_leaf", "as many as its ports allow unless given", &Plan::nodes_per_leaf,
        whole_number(1, 1'000'000)},
       {"switch", "the keys of every switch", &Plan::switch_model, read_switch}});
  Plan plan = schema.read(map, {.at = map.at});
  if (!plan.switch_model.port_limits.empty())
    reject(plan.switch_model.at, "give 'ports' beside 'topology', not inside 'switch'");
  plan.switch_model.port_limits = {{"", plan.ports}};
  plan.switch_model.at = map.at;
  scale.apply(plan.switch_model);
  LinkSpec spec = generated_link_type(hardware, map, "a network");
  const DcqcnSpec dcqcn = read_dcqcn(map.find("dcqcn"), spec.bandwidth);
  if (plan.has_dcqcn) spec.dcqcn = std::make_shared<const DcqcnSpec>(dcqcn);
  plan.spec = std::make_shared<const LinkSpec>(std::move(spec));
  return plan;
}

/// Warns of keys that have no effect. They are no error, since a sweep may combine them with every value of
/// the keys that they depend on.
void warn_of_idle_keys(const Node& map, const Plan& plan, bool has_pods, Hardware& hardware) {
  std::vector<std::string>& warnings = hardware.warnings;
  const auto some_switch = [&](Multipath kind) {
    return plan.switch_model.multipath == kind ||
           std::ranges::count(hardware.devices.all(), kind, &Device::multipath) > 0;
  };
  const bool draws = some_switch(Multipath::hash) || some_switch(Multipath::spray) || plan.has_dcqcn;
  if (plan.hashing.queue_pairs > 1 && !some_switch(Multipath::hash))
    warnings.emplace_back("'queue_pairs' has no effect unless the switches have 'multipath: hash'");
  if (plan.hashing.seed > 0 && !draws)
    warnings.emplace_back("'seed' has no effect unless the switches hash, spray or mark packets");
  if (map.find("dcqcn") != nullptr && !plan.has_dcqcn)
    warnings.emplace_back("'dcqcn' has no effect without 'congestion_control: dcqcn'");
  if (plan.oversubscription[1] > 1 && !has_pods)
    warnings.emplace_back(
        "the spines' oversubscription has no effect on a tree of two levels; set 'leaves_per_pod'");
}

/// A Shape says how many switches and cables each level of a fat tree has. A *pod* is a group of leaves and
/// the spines that join them, in a tree of three levels.
struct Shape {
  Shape(const Plan& plan, std::size_t nodes, std::size_t rails) : down(links_down(plan, nodes, rails)) {
    const std::size_t in_row = plan.by_rail ? nodes : nodes * rails;
    leaves = (in_row + down - 1) / down * (plan.by_rail ? rails : 1);
    up = links_up(std::min(down, in_row), plan.oversubscription[0]);
    in_pod = plan.leaves_per_pod > 0 ? plan.leaves_per_pod : ports_down(plan, plan.oversubscription[1]);
    if (leaves > in_pod * plan.ports) {
      reject(plan.at, fmt::format("three levels of {}-port switches cannot join {} leaves; raise 'ports'",
                                  plan.ports, leaves));
    }
    if (leaves > (plan.leaves_per_pod > 0 ? std::min(in_pod, plan.ports) : plan.ports))
      pods = (leaves + in_pod - 1) / in_pod;
    const std::size_t below = pods > 0 ? pods : leaves;
    const std::size_t from_each = pods > 0 ? links_up(in_pod, plan.oversubscription[1]) : up;
    // The top level has the fewest switches that can share the links of each switch below equally.
    while (from_each % tops != 0 || below * (from_each / tops) > plan.ports) ++tops;
    cables = from_each / tops;
  }

  static std::size_t links_down(const Plan& plan, std::size_t nodes, std::size_t rails) {
    if (plan.nodes_per_leaf > 0) return plan.nodes_per_leaf * (plan.by_rail ? 1 : rails);
    if ((!plan.by_rail || rails == 1) && nodes * rails <= plan.ports) return plan.ports;
    return ports_down(plan, plan.oversubscription[0]);
  }
  static std::size_t ports_down(const Plan& plan, double ratio) {
    return std::max<std::size_t>(
        1, static_cast<std::size_t>(static_cast<double>(plan.ports) * (ratio / (1 + ratio)) + 1e-9));
  }
  static std::size_t links_up(std::size_t links, double ratio) {
    return std::max<std::size_t>(
        1, static_cast<std::size_t>(std::ceil(static_cast<double>(links) / ratio - 1e-9)));
  }

  /// A leaf has this many links down and up.
  std::size_t down;
  std::size_t up = 0;
  std::size_t leaves = 0;
  /// A pod has this many leaves, and a tree of two levels has no pods.
  std::size_t in_pod = 0;
  std::size_t pods = 0;
  /// The top level has `tops` switches, in each plane if there are pods. Each has `cables` cables to each
  /// switch below it. A *plane* is the spines that have the same place in each pod.
  std::size_t tops = 1;
  std::size_t cables = 0;
};

/// Gives the devices of a node that the network joins. They are its NICs, or its GPUs if it has none.
std::vector<DeviceId> endpoints_of(const Hardware& hardware, std::size_t devices, const Node& map) {
  for (const DeviceKind kind : {DeviceKind::nic, DeviceKind::gpu}) {
    std::vector<DeviceId> endpoints;
    for (DeviceId id = 0; id < devices; ++id) {
      if (hardware.devices.all()[id].kind == kind) endpoints.push_back(id);
    }
    if (!endpoints.empty()) return endpoints;
  }
  reject(map.at, "a network joins the nodes' NICs, or else their GPUs, and this node has neither");
}

class Builder {
 public:
  Builder(Hardware& hardware, Plan plan) : hardware_(hardware), plan_(std::move(plan)) {}

  /// Builds the tree. `rails[r]` has every node's r-th endpoint.
  void build(const std::vector<std::vector<DeviceId>>& rails) {
    const std::size_t nodes = rails.front().size();
    const std::size_t per_node = plan_.by_rail ? 1 : rails.size();
    const Shape shape(plan_, nodes, rails.size());
    const std::size_t down = shape.down;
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
    add_upper_levels(leaves, shape);
  }

 private:
  void add_upper_levels(const std::vector<DeviceId>& leaves, const Shape& shape) {
    if (leaves.size() == 1) return;
    if (shape.pods == 0) return add_top_level("spine", leaves, shape);
    std::vector<std::vector<DeviceId>> planes(shape.up);
    for (std::size_t first = 0; first < leaves.size(); first += shape.in_pod) {
      for (std::vector<DeviceId>& plane : planes) {
        plane.push_back(add_switch("spine"));
        for (std::size_t i = first; i < std::min(first + shape.in_pod, leaves.size()); ++i)
          join(leaves[i], plane.back(), 1);
      }
    }
    for (const std::vector<DeviceId>& plane : planes) add_top_level("core", plane, shape);
  }

  void add_top_level(const std::string& name, const std::vector<DeviceId>& below, const Shape& shape) {
    for (std::size_t i = 0; i < shape.tops; ++i) {
      const DeviceId top = add_switch(name);
      for (const DeviceId lower : below) join(lower, top, shape.cables);
    }
  }

  DeviceId add_switch(const std::string& level) {
    Device device = plan_.switch_model;
    device.name = level + std::to_string(made_[level]++);
    return hardware_.devices.add(std::move(device));
  }

  void join(DeviceId lower, DeviceId upper, std::size_t cables) {
    hardware_.links.push_back({lower, upper, cables, plan_.spec, plan_.at});
  }

  Hardware& hardware_;
  Plan plan_;
  std::map<std::string, std::size_t> made_;
};

}  // namespace

FabricSize size_of_fat_tree(const Hardware& node, std::size_t nodes, const Node& map) {
  const Plan plan = read_plan(node, map, {});
  const std::size_t rails = endpoints_of(node, node.devices.all().size(), map).size();
  if (nodes == 1) return {};
  const Shape shape(plan, nodes, rails);
  const FabricSize lowest{shape.leaves, nodes * rails};
  if (shape.leaves == 1) return lowest;
  const std::size_t to_top = shape.tops * (plan.switch_model.multipath == Multipath::hash ? shape.cables : 1);
  if (shape.pods == 0) return {lowest.switches + shape.tops, lowest.links + shape.leaves * to_top};
  return {lowest.switches + shape.up * (shape.pods + shape.tops),
          lowest.links + shape.up * (shape.leaves + shape.pods * to_top)};
}

void add_fat_tree(Hardware& hardware, const NodeDevices& nodes, const Node& map, const Scale& scale) {
  Plan plan = read_plan(hardware, map, scale);
  std::vector<std::vector<DeviceId>> rails;
  for (const DeviceId id : endpoints_of(hardware, nodes.front().size(), map)) {
    std::vector<DeviceId>& rail = rails.emplace_back();
    for (const std::vector<DeviceId>& node : nodes) rail.push_back(node[id]);
  }
  if (nodes.size() == 1) return;
  hardware.hashing = plan.hashing;
  warn_of_idle_keys(map, plan, Shape(plan, nodes.size(), rails.size()).pods > 0, hardware);
  Builder(hardware, std::move(plan)).build(rails);
}

}  // namespace icsim
