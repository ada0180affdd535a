#include "icsim/study/validate.hpp"

#include <algorithm>
#include <map>

#include <fmt/format.h>

#include "icsim/collective/algorithms.hpp"
#include "icsim/core/text.hpp"
#include "icsim/core/yaml.hpp"
#include "icsim/scenario/scenario.hpp"
#include "icsim/study/curve_placement.hpp"
#include "icsim/study/device_tests.hpp"

namespace icsim {
namespace {

/// Names the GPUs that ran and takes down the NICs that did not, in every node.
void add_devices(const Curve& curve, const Node& platform, Node& scenario) {
  const std::vector<std::size_t> unused =
      curve.hcas.empty() ? std::vector<std::size_t>() : unused_nics(curve, nodes_of(platform, 1));
  if (curve.devices.empty() && unused.empty()) return;
  const Platform cluster = nodes_of(platform, curve.nodes);
  const auto named = [&](DeviceKind kind, const std::vector<std::size_t>& places) {
    std::map<std::size_t, std::vector<std::string>> by_node;
    for (const Device& device : cluster.devices()) {
      if (device.kind == kind) by_node[device.node].push_back(device.name);
    }
    Node list{.kind = Node::Kind::list, .at = curve.at};
    for (const auto& [node, names] : by_node) {
      for (const std::size_t place : places)
        list.children.push_back({.kind = Node::Kind::scalar, .text = names.at(place), .at = curve.at});
    }
    return list;
  };
  if (!curve.devices.empty()) {
    scenario.find("workload")->erase("ranks");
    set_at_path(scenario, "workload.gpus", named(DeviceKind::gpu, curve.devices));
  }
  if (unused.empty()) return;
  set_at_path(scenario, "events", parse_yaml_argument("[{state: down}]", curve.at));
  set_at_path(scenario, "events.0.device", named(DeviceKind::nic, unused));
}

/// Says whether a run's busiest channel is the way into a host's memory.
bool is_bound_by_host_memory(const Platform& platform, const RunResult& run) {
  if (run.channels.empty()) return false;
  const Channel& busiest =
      platform.channel(std::ranges::max_element(run.channels, {}, &ChannelUse::busy)->channel);
  return busiest.is_drain() && platform.device(busiest.to).drains_to_memory;
}

Node scenario_for(const Curve& curve, const Predictor& predictor) {
  std::string sizes;
  for (const Curve::Point& point : curve.points) sizes += fmt::format("{},", point.size.value());
  const Op op = curve.op.value_or(Op::all_reduce);
  // NCCL ignores a forced algorithm or protocol for an operation that it does not fit.
  const auto has_kernel = [&](const Algorithm& each) {
    return each.name == curve.algorithm && each.kernels.contains(op);
  };
  const bool is_forced =
      !curve.algorithm.empty() && (op == Op::all_reduce || std::ranges::any_of(all_algorithms(), has_kernel));
  const bool has_protocol = curve.protocol && !is_exchange(op);
  Node scenario = parse_yaml_argument(
      fmt::format("{{nodes: {}, fidelity: {}, stack: {}, launch: {}, workload: {{kind: collective, op: {}, "
                  "ranks: {}, protocol: {}, size: [{}]}}}}",
                  curve.nodes, fidelity_names.at(static_cast<std::size_t>(predictor.fidelity)),
                  name_of(curve.stack.value_or(Stack::nccl)), name_of(curve.launch.value_or(Launch::process)),
                  name_of(op), curve.ranks, has_protocol ? name_of(*curve.protocol) : "auto", sizes),
      curve.at);
  if (is_forced)
    set_at_path(scenario, "workload.algorithm",
                {.kind = Node::Kind::scalar, .text = curve.algorithm, .at = curve.at});
  add_devices(curve, predictor.platform, scenario);
  scenario.children.push_back(predictor.platform);
  scenario.children.back().key = "platform";
  return scenario;
}

/// Notes which link types a group's times depend on, and returns the α of its slowest kind of path.
Seconds find_paths(const Platform& platform, const std::vector<DeviceId>& gpus, const Location& where,
                   Comparison::Prediction& paths) {
  Router router(platform);
  const auto is_local = [&](DeviceId id) {
    return platform.device(id).domain == platform.device(gpus.front()).domain;
  };
  const auto remote = std::ranges::find_if_not(gpus, is_local);
  const Route* route = nullptr;
  if (remote - gpus.begin() > 1) {
    route = &main_route(platform, router, {gpus[0], gpus[1]}, where);
    // Over PCIe a ring is as slow as its longest hop.
    if (exit_type(platform, *route) == "pcie")
      route = &main_route(platform, router, {gpus[0], *(remote - 1)}, where);
    paths.local = governing_types(platform, *route);
  }
  if (remote != gpus.end()) {
    route = &main_route(platform, router, {gpus[0], *remote}, where);
    paths.network = governing_types(platform, *route);
  }
  return route != nullptr ? route->latency + route->software_overhead : Seconds();
}

}  // namespace

Comparison Predictor::compare(const Curve& curve) const {
  if (curve.test != Test::collective) return compare_device_test(curve, *this);
  const Scenario scenario = read_scenario(scenario_for(curve, *this));
  Comparison::Prediction paths;
  const Seconds alpha =
      find_paths(*scenario.platform, scenario.programs.front().groups.front(), curve.at, paths);
  Comparison comparison{.curve = curve, .other_gpu = describe_other_gpu(curve, *scenario.platform)};
  for (RunResult& run : run_scenario(scenario, {.workers = workers, .textbook = false})) {
    Comparison::Prediction& prediction = comparison.predictions.emplace_back(paths);
    prediction.time = run.time;
    if (is_bound_by_host_memory(*scenario.platform, run)) prediction.local.of_rate = host_memory_type;
    prediction.how = std::move(run.collective).value_or(CollectiveResult());
    prediction.latency = run.split[Activity::startup];
    prediction.moving = run.time - prediction.latency;
    // The rounds are counted as latency over α. Without an α, they are taken to be those of a ring.
    prediction.rounds =
        alpha > Seconds() ? prediction.latency / alpha : 2 * static_cast<double>(curve.ranks - 1);
  }
  return comparison;
}

}  // namespace icsim
