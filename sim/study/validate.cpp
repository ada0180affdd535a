#include "icsim/study/validate.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "icsim/core/text.hpp"
#include "icsim/core/yaml.hpp"
#include "icsim/platform/platform_file.hpp"
#include "icsim/scenario/scenario.hpp"
#include "icsim/study/device_tests.hpp"

namespace icsim {
namespace {

void place(Curve& curve, const Node& platform) {
  const Node one{.kind = Node::Kind::scalar, .text = "1", .key = "nodes"};
  const bool is_torus = platform.find("cluster") != nullptr && read_platform(platform).torus();
  const Platform node = read_platform(platform, is_torus ? nullptr : &one);
  const std::size_t gpus = std::max<std::size_t>(1, node.gpus().size() / node.nodes());
  const std::size_t least_nodes = (curve.ranks + gpus - 1) / gpus;
  if (curve.nodes == 0 && least_nodes > 1)
    curve.notes.push_back(fmt::format("assumed {} of {}; --nodes says otherwise",
                                      counted(least_nodes, "node"), counted(gpus, "GPU")));
  if (curve.nodes == 0 && least_nodes == 1 && curve.ranks > 1)
    curve.notes.emplace_back("assumed one node; --nodes says otherwise");
  if (curve.nodes == 0) curve.nodes = least_nodes;
  if (curve.nodes < least_nodes || curve.nodes > curve.ranks) {
    reject(
        curve.at,
        fmt::format(
            "this test has {} on {}, and a node of {} has {}; choose another platform, or give --nodes",
            counted(curve.ranks, "rank"), counted(curve.nodes, "node"), node.name(), counted(gpus, "GPU")));
  }
  const std::optional<Generation> generation = generation_of(curve.gpu);
  if (generation && generation != node.software().generation)
    curve.notes.push_back(fmt::format("it ran on {}, and the platform's GPUs are {}", curve.gpu,
                                      name_of(node.software().generation)));
}

Node scenario_for(const Curve& curve, const Predictor& predictor) {
  std::string sizes;
  for (const Curve::Point& point : curve.points) sizes += fmt::format("{},", point.size.value());
  const Op op = curve.op.value_or(Op::all_reduce);
  // NCCL's variables leave alone the operations that they do not fit.
  const bool is_forced = !curve.algorithm.empty() &&
                         (op == Op::all_reduce ||
                          (curve.algorithm == "nvls" && (op == Op::all_gather || op == Op::reduce_scatter)) ||
                          (curve.algorithm != "tree" && !curve.algorithm.starts_with("nvls") &&
                           op != Op::all_to_all && op != Op::send_recv));
  const bool has_protocol = curve.protocol && op != Op::all_to_all && op != Op::send_recv;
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

void complete(Curve& curve, const Curve& given, const Node& platform) {
  if (curve.test != Test::collective) return;
  if (given.op) curve.op = given.op;
  if (given.ranks > 0) curve.ranks = given.ranks;
  if (given.nodes > 0) curve.nodes = given.nodes;
  if (given.launch) curve.launch = given.launch;
  if (given.stack) curve.stack = given.stack;
  if (!given.algorithm.empty()) curve.algorithm = given.algorithm;
  if (given.protocol) curve.protocol = given.protocol;
  if (!curve.op || curve.ranks == 0) {
    reject(curve.at,
           !curve.op && curve.ranks == 0
               ? "cannot tell the operation or the number of ranks; add flags like --op all_reduce --ranks 8"
           : !curve.op ? "cannot tell which operation this is; add a flag like --op all_gather"
                       : "cannot tell how many ranks ran; add a flag like --ranks 8");
  }
  if (!curve.launch && curve.stack != Stack::vllm)
    curve.notes.emplace_back("assumed one process a GPU; --launch says otherwise");
  if (!curve.launch) curve.launch = curve.stack == Stack::vllm ? Launch::graph : Launch::process;
  if (!curve.stack) curve.stack = Stack::nccl;
  place(curve, platform);
}

Comparison Predictor::compare(const Curve& curve) const {
  if (curve.test != Test::collective) return compare_device_test(curve, *this);
  const Scenario scenario = read_scenario(scenario_for(curve, *this));
  Comparison::Prediction paths;
  const Seconds alpha =
      find_paths(*scenario.platform, scenario.programs.front().groups.front(), curve.at, paths);
  Comparison comparison{curve};
  for (RunResult& run : run_scenario(scenario, {.workers = workers, .textbook = false})) {
    Comparison::Prediction& prediction = comparison.predictions.emplace_back(paths);
    prediction.time = run.time;
    prediction.how = std::move(run.collective).value_or(CollectiveResult());
    prediction.latency = run.split[Activity::startup];
    prediction.moving = run.time - prediction.latency;
    // With no α to count them by, the rounds of a ring.
    prediction.rounds =
        alpha > Seconds() ? prediction.latency / alpha : 2 * static_cast<double>(curve.ranks - 1);
  }
  return comparison;
}

}  // namespace icsim
