#include "engine/seeded_cases.hpp"

#include <fmt/core.h>

namespace icsim::test {
namespace {

// Each draw is a statement of its own, because compilers order a call's arguments differently.

std::string fat_tree(Dice& dice, int payload, int nodes, const std::string& network) {
  const int latency = dice.pick({250, 400, 1000});
  const char* buffer = dice.pick({"", "", "buffer: 0.3xBDP", "buffer: 0.7xBDP", "buffer: 1.2xBDP",
                                  "buffer: 2xBDP", "buffer: 2xBDP", "buffer: 4xBDP", "buffer: 16xBDP"});
  return fmt::format(R"(
platform:
  link_types: {{wire: {{bandwidth: 25GB/s, latency: {}ns, payload: {}, header: 32B, {}}}}}
  devices: {{gpu0: {{kind: gpu}}}}
  cluster: {{network: {{topology: fat_tree, type: wire, {}}}}}
nodes: {}
)",
                     latency, payload, buffer, network, nodes);
}

std::string two_levels(Dice& dice, int payload) {
  const int oversubscription = dice.pick({1, 2, 4});
  const char* multipath = dice.pick({"hash", "stripe"});
  return fat_tree(dice, payload, 16,
                  fmt::format("ports: 8, nodes_per_leaf: 4, oversubscription: {}, switch: {{multipath: {}}}",
                              oversubscription, multipath));
}

std::string flows(Dice& dice, int gpus, int count, int least_bytes, bool has_caps) {
  std::string yaml = "workload:\n  kind: transfers\n  transfers:\n";
  for (const RandomTransfer& flow : random_transfers(dice, gpus, count, 3 * least_bytes)) {
    const int start = dice.between(0, least_bytes / 8);
    const std::string cap =
        has_caps && dice.between(0, 2) == 0 ? fmt::format("rate: {}MB/s", dice.between(2000, 20'000)) : "";
    yaml += fmt::format("    - {{from: gpu{}, to: gpu{}, size: {}, at: {}ns, {}}}\n", flow.from, flow.to,
                        least_bytes + flow.bytes, start, cap);
  }
  return yaml;
}

/// Gives nodes of 8 GPUs, on rails or on a fat tree.
std::string bundled_nodes(Dice& dice, int nodes, bool varies_nvlink_buffer = false) {
  const std::string base =
      dice.pick({"hgx_h100", "hgx_h100", "dgx_a100", "hgx_h800", "pcie_8gpu", "dgx1_v100"});
  const char* cluster =
      dice.pick({"", "", "cluster: {network: {topology: fat_tree, nodes_per_leaf: 1}},",
                 "cluster: {network: {topology: fat_tree, nodes_per_leaf: 1, oversubscription: 2}},"});
  const std::string buffer =
      varies_nvlink_buffer && base != "pcie_8gpu"
          ? fmt::format("link_types: {{nvlink: {{buffer: {}xBDP}}}}", dice.pick({0.3, 0.5, 1.2, 4.0, 16.0}))
          : "";
  return fmt::format("platform: {{base: {}, {} {}}}\nnodes: {}\n", base, cluster, buffer, nodes);
}

std::string maybe_fault(Dice& dice, int latest_us, std::initializer_list<const char*> changes) {
  const int time = dice.between(0, latest_us);
  const char* change = dice.pick(changes);
  return dice.between(0, 2) == 0 ? fmt::format("events: [{{at: {}us, {}}}]\n", time, change) : "";
}

}  // namespace

std::string flows_on_three_levels(Dice& dice) {
  const int payload = dice.pick({1024, 4096});
  const std::string platform = fat_tree(dice, payload, 54, "ports: 6, switch: {multipath: hash}");
  const std::string fault =
      maybe_fault(dice, payload / 2, {"link: [leaf0, spine0], state: down", "device: core1, speed: 0.4"});
  return platform + fault + flows(dice, 54, 120, 2000 * payload, false);
}

std::string flows_on_two_levels(Dice& dice) {
  const int payload = dice.pick({1024, 4096});
  const std::string platform = two_levels(dice, payload);
  const std::string fault =
      maybe_fault(dice, payload / 4, {"device: gpu3, speed: 0.3", "device: spine0, speed: 0.5"});
  const int count = dice.pick({8, 16, 32});
  const int packets = dice.pick({100, 400, 2000, 2000});
  return platform + fault + flows(dice, 16, count, packets * payload, true);
}

std::string flows_on_ethernet(Dice& dice, const std::string& multipath) {
  const std::string flow_control = dice.between(0, 4) == 0
                                       ? "credit_batch: 6400B, buffer: 3xBDP"
                                       : fmt::format("flow_control: pfc, pfc: {{xoff: {}KB, response: {}KB}}",
                                                     dice.pick({20, 50, 100, 200}), dice.pick({0, 25}));
  const std::string platform = fmt::format(
      "platform:\n  link_types: {{wire: {{bandwidth: 100Gb/s, payload: 4096B, header: 82B, length: {}m, "
      "{}}}}}\n"
      "  devices: {{gpu0: {{kind: gpu}}}}\n"
      "  cluster: {{nodes: 24, network: {{topology: fat_tree, type: wire, ports: 8, oversubscription: {}, "
      "seed: {},\n"
      "            queue_pairs: {}, switch: {{latency: 300ns, multipath: {}}}}}}}\n",
      dice.pick({5, 30, 100}), flow_control, dice.pick({1, 1, 3}), dice.between(0, 99), dice.pick({1, 2, 8}),
      multipath);
  std::vector<RandomTransfer> transfers = random_transfers(dice, 24, dice.between(6, 24), 1000);
  for (RandomTransfer& transfer : transfers) {
    transfer.bytes = dice.between(10'000'000, 40'000'000);
    transfer.start_ns = dice.between(0, 1'000'000);
  }
  return platform + transfers_yaml(transfers);
}

std::string uneven_all_to_all(Dice& dice) {
  const int payload = dice.pick({1024, 4096});
  const std::string platform = two_levels(dice, payload);
  const int packets = dice.pick({1000, 3000, 10'000});
  return platform +
         fmt::format("stack: ideal\nworkload: {{kind: collective, op: all_to_all, size: {}, skew: {}}}\n",
                     packets * payload, dice.pick({0.0, 0.3, 0.6, 1.0}));
}

std::string flows_between_nodes(Dice& dice) {
  const int nodes = dice.between(2, 3);
  const std::string platform = bundled_nodes(dice, nodes);
  const int count = dice.pick({8, 16, 32});
  return platform + flows(dice, 8 * nodes, count, 3'000'000, false);
}

std::string overlapping_collectives(Dice& dice) {
  const int nodes = dice.between(1, 2);
  std::string yaml = bundled_nodes(dice, nodes);
  yaml +=
      fmt::format("stack: {}\nworkload:\n  kind: concurrent\n  workloads:\n", dice.pick({"nccl", "ideal"}));
  for (int i = 0; i < 2; ++i) {
    const char* op =
        dice.pick({"all_reduce", "all_gather", "broadcast", "all_to_all", "all_to_all, skew: 0.7"});
    const int size = dice.pick({4, 8, 16, 32});
    yaml += fmt::format("    - {{kind: collective, op: {}, size: {}MiB, at: {}us}}\n", op, size,
                        dice.between(0, 100));
  }
  return yaml;
}

std::string chained_collective(Dice& dice) {
  const int nodes = dice.between(1, 3);
  const bool varies_buffer = dice.between(0, 1) == 0;
  std::string yaml = bundled_nodes(dice, nodes, varies_buffer);
  yaml += maybe_fault(dice, 200, {"device: gpu1, speed: 0.4"});
  const char* op =
      dice.pick({"all_reduce", "all_reduce, algorithm: ring", "all_reduce, algorithm: tree", "all_gather",
                 "reduce", "all_to_all", "all_reduce, algorithm: ring, channels: 2"});
  return yaml + fmt::format("workload: {{kind: collective, op: {}, size: {}KiB}}\n", op,
                            dice.pick({64, 1024, 8192, 32'768, 65'536}));
}

std::string oversubscribed_collective(Dice& dice) {
  const char* base = dice.pick({"hgx_h100", "hgx_h100", "dgx_a100", "hgx_b200"});
  const int oversubscription = dice.pick({2, 4});
  const char* multipath = dice.pick({"hash", "stripe"});
  const int nodes = dice.between(2, 4);
  const char* op = dice.pick({"all_reduce", "all_reduce, algorithm: ring", "all_reduce, algorithm: tree",
                              "all_gather", "reduce_scatter", "broadcast", "all_to_all"});
  return fmt::format(R"(
platform:
  base: {}
  cluster: {{network: {{topology: fat_tree, nodes_per_leaf: 1, oversubscription: {}, switch: {{multipath: {}}}}}}}
nodes: {}
workload: {{kind: collective, op: {}, size: {}MiB}}
)",
                     base, oversubscription, multipath, nodes, op, dice.pick({1, 8, 8, 32}));
}

std::string small_step(Dice& dice) {
  const int nodes = dice.between(1, 2);
  const bool varies_buffer = dice.between(0, 2) == 0;
  std::string yaml = bundled_nodes(dice, nodes, varies_buffer);
  yaml += maybe_fault(dice, 1500, {"device: gpu1, speed: 0.4", "gpu: gpu1, speed: 0.5"});
  yaml += fmt::format("stack: {}\nworkload:\n  kind: llm\n", dice.pick({"nccl", "vllm"}));
  yaml += fmt::format("  context: {}\n", dice.pick({512, 1024, 2048}));
  const bool has_experts = dice.between(0, 1) == 0;
  yaml += fmt::format(
      "  model: {{layers: 2, hidden: {}, heads: 16, head_size: 64, feed_forward: 2048, vocabulary: 1024, "
      "{}}}\n",
      dice.pick({512, 1024}), has_experts ? "experts: {count: 16, per_token: 2, width: 256}" : "");
  const int tp = dice.pick({1, 2, has_experts ? 1 : 4});
  const int other = dice.between(1, 2);
  const int rest = 8 * nodes / tp / other;
  if (!has_experts) {
    return yaml +
           fmt::format("  phase: train\n  batch: {}\n  bucket: 2MB\n  parallel: {{tp: {}, pp: {}, dp: {}}}\n",
                       2 * rest, tp, other, rest);
  }
  const bool trains = dice.between(0, 1) == 0;
  return yaml +
         fmt::format("  phase: {}\n  batch: {}\n  routing: {}\n  parallel: {{tp: {}, dp: {}, ep: {}}}\n",
                     trains ? "train" : "prefill", trains ? rest * other : rest,
                     dice.pick({"uniform", "hot"}), tp, other, rest);
}

}  // namespace icsim::test
