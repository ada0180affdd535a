#include <fmt/core.h>

#include "engine/agreement.hpp"

// Each kind of large job is held to --exact at the largest size that a few minutes allow, and above that to
// rates that move every stream by itself. That takes too long for CI, so `scripts/bench.sh large` runs it.
namespace icsim::test {
namespace {

const RunOptions every_packet{.exact = true, .textbook = false};
const RunOptions every_stream{.textbook = false,
                              .limits = {.hops_at_once = no_index,
                                         .hops_in_all = no_index,
                                         .bundles_at_once = no_index,
                                         .streams_in_quotient = no_index,
                                         .listed_ranks = no_index,
                                         .ranks_with_all_waves = no_index}};

const std::string slow_link = "events=[{link: [nic3, leaf3], speed: 0.5}]";
const std::string hashed = "platform.cluster.network.switch.multipath=hash";
/// Rails keep a step's rings off the spines, so it takes a plain tree with few uplinks to stall them.
const std::string starved =
    "platform.cluster.network={topology: fat_tree, type: network, ports: 16, oversubscription: 15}";
const std::string oversubscribed = "platform.cluster.network.oversubscription=3";

std::string nccl(const std::string& op, int nodes, const std::string& size) {
  return fmt::format("platform: hgx_h100\nnodes: {}\nworkload: {{kind: collective, op: {}, size: {}}}\n",
                     nodes, op, size);
}

std::string bench_file(const std::string& name) { return project_file("scripts/bench/" + name + ".yaml"); }

/// Gives DeepSeek-V3's experts in a model of one layer.
const std::string one_expert_layer =
    "workload.model={layers: 1, hidden: 7168, heads: 128, head_size: 128, feed_forward: 18432, vocabulary: "
    "1024, "
    "experts: {count: 256, per_token: 8, width: 2048}}";

/// Gives the 405B step's layout for a small model on 512 GPUs, whose switches have three levels.
Overrides small_training(const Overrides& more = {}) {
  const std::string model =
      "workload.model={layers: 8, hidden: 1024, heads: 16, head_size: 64, feed_forward: 4096, "
      "vocabulary: 1024}";
  Overrides all{"nodes=64",
                "platform.cluster.network.ports=16",
                "workload.batch=64",
                "workload.context=256",
                model,
                "workload.parallel={tp: 8, pp: 4, dp: 16, virtual_stages: 2, sequence: true}"};
  all.insert(all.end(), more.begin(), more.end());
  return all;
}

/// Gives the 405B step with fewer replicas.
Overrides narrow_training(int replicas, const Overrides& more = {}) {
  Overrides all{fmt::format("nodes={}", 16 * replicas), fmt::format("workload.batch={}", 16 * replicas),
                fmt::format("workload.parallel.dp={}", replicas)};
  all.insert(all.end(), more.begin(), more.end());
  return all;
}

const Overrides starved_training{starved, "nodes=32", "workload.model=llama-3.1-70b", "workload.batch=32",
                                 "workload.parallel={tp: 8, pp: 4, dp: 8, sequence: true}"};

/// Compares a run by default, or within `limits`, with a slower and more exact one.
void compare(const std::string& scenario, const Overrides& changes, const RunOptions& reference,
             const WorkLimits& limits = {}) {
  const Simulated slow = simulate(scenario, changes, reference);
  const Simulated fast = simulate(scenario, changes, {.textbook = false, .limits = limits});
  Agreement agreement;
  agreement.compare(fast, slow);
  agreement.print(doctest::getContextOptions()->currentTest->m_name);
  // A run that says that it is approximate is held to less.
  CHECK(agreement.whole_times.front() < (fast.approximate.empty() ? 0.01 : 0.1));
  CHECK(quantile(agreement.stall_shares, 0.99) < (fast.approximate.empty() ? 0.03 : 0.15));
  CHECK(static_cast<double>(sent_by_gpus(fast)) == near(static_cast<double>(sent_by_gpus(slow)), 1e-6));
}

TEST_SUITE("large" * doctest::skip()) {
  TEST_CASE("all-reduce on 129 nodes against packets") {
    compare(nccl("all_reduce", 129, "8MiB"), {}, every_packet);
  }
  TEST_CASE("all-reduce on 640 nodes against streams") {
    compare(nccl("all_reduce", 640, "1GiB"), {}, every_stream);
  }
  TEST_CASE("all-reduce on NVL72 against packets") {
    compare(nccl("all_reduce", 18, "256MiB"), {"platform=gb200_nvl72"}, every_packet);
  }
  TEST_CASE("all-to-all on 512 GPUs with a slow link against packets") {
    compare(nccl("all_to_all", 64, "16MiB"), {slow_link}, every_packet);
  }
  TEST_CASE("all-to-all on 512 GPUs with hashed routes against packets") {
    compare(nccl("all_to_all", 64, "16MiB"), {hashed}, every_packet);
  }
  TEST_CASE("all-to-all on 1024 GPUs against streams") {
    compare(nccl("all_to_all", 128, "1GiB"), {}, every_stream);
  }
  TEST_CASE("sampled waves on 1152 GPUs with a slow link against streams") {
    compare(nccl("all_to_all", 144, "1GiB"), {slow_link}, every_stream);
  }
  TEST_CASE("sampled waves on 1152 oversubscribed GPUs against streams") {
    compare(nccl("all_to_all", 144, "1GiB"), {oversubscribed}, every_stream);
  }
  TEST_CASE("sampled waves on 1032 GPUs under uneven leaves against streams") {
    compare(nccl("all_to_all", 129, "1GiB"),
            {"platform.cluster.network.topology=fat_tree", "platform.cluster.network.oversubscription=4"},
            every_stream);
  }
  TEST_CASE("one layer of decode at EP256 against packets") {
    compare(bench_file("deepseek_ep256"), {one_expert_layer}, every_packet);
  }
  TEST_CASE("decode at EP256 against streams") { compare(bench_file("deepseek_ep256"), {}, every_stream); }
  TEST_CASE("one layer of prefill with a hot expert against packets") {
    compare(bench_file("hot_expert_prefill"), {one_expert_layer, "workload.context=1024"}, every_packet);
  }
  TEST_CASE("prefill with a hot expert against streams") {
    compare(bench_file("hot_expert_prefill"), {}, every_stream);
  }
  TEST_CASE("training on 512 GPUs against packets") {
    compare(bench_file("llama_405b_training"), small_training(), every_packet);
  }
  TEST_CASE("training on 512 starved GPUs against packets") {
    compare(bench_file("llama_405b_training"), small_training({starved}), every_packet);
  }
  TEST_CASE("training on 512 GPUs with faults against packets") {
    compare(
        bench_file("llama_405b_training"),
        small_training({"events=[{gpu: gpu200, speed: 0.8}, {at: 5ms, link: [leaf1, spine3], state: down}]"}),
        every_packet);
  }
  TEST_CASE("405B training on 2048 GPUs against streams") {
    compare(bench_file("llama_405b_training"), narrow_training(16), every_stream);
  }
  TEST_CASE("70B training on 256 starved GPUs, lumped, against streams") {
    compare(bench_file("llama_405b_training"), starved_training, every_stream, {.hops_in_all = 0});
  }
  TEST_CASE("70B training on 256 starved GPUs, lumped by load, against streams") {
    compare(bench_file("llama_405b_training"), starved_training, every_stream,
            {.hops_in_all = 0, .lumps_in_batch = 0});
  }
  TEST_CASE("405B training on 2048 GPUs with faults against streams") {
    compare(bench_file("llama_405b_training"),
            narrow_training(
                16, {"events=[{gpu: gpu500, speed: 0.8}, {at: 3s, link: [leaf9, spine3], state: down}]"}),
            every_stream);
  }
}

}  // namespace
}  // namespace icsim::test
