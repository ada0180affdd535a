#include <fmt/format.h>

#include "icsim/platform/router.hpp"
#include "support/program.hpp"
#include "support/simulate.hpp"

namespace icsim::test {
namespace {

/// Two leaves have eight GPUs and eight uplinks each, and each GPU of the first sends 8 MB to one of the
/// second.
std::string eight_flows(const std::string& multipath) {
  std::string transfers;
  for (int i = 0; i < 8; ++i) transfers += fmt::format("{{from: gpu{}, to: gpu{}, size: 8MB}},", i, i + 8);
  return fmt::format(
      "platform:\n  link_types: {{wire: {{bandwidth: 10GB/s, payload: 4000B, latency: 100ns, buffer: "
      "64KB}}}}\n"
      "  devices: {{gpu0: {{kind: gpu}}}}\n"
      "  cluster: {{nodes: 128, network: {{topology: fat_tree, type: wire, ports: 16, switch: {{multipath: "
      "{}}}}}}}\n"
      "workload: {{kind: transfers, transfers: [{}]}}\n",
      multipath, transfers);
}

TEST_CASE(
    "case 5: hashing loads the worst of eight uplinks as balls in bins do, and less with more queue pairs") {
  constexpr int seeds = 150;
  for (const auto& [queue_pairs, worst] :
       {std::pair(1, 2.597), std::pair(2, 2.101), std::pair(4, 1.762), std::pair(16, 1.369)}) {
    double sum = 0;
    for (int seed = 0; seed < seeds; ++seed) {
      const Scenario scenario = scenario_from(
          eight_flows("hash"),
          {fmt::format("platform.cluster.network={{seed: {}, queue_pairs: {}}}", seed, queue_pairs)});
      Router router(*scenario.platform);
      std::map<ChannelId, double> loads;
      for (DeviceId gpu = 0; gpu < 8; ++gpu) {
        for (const Path& path : router.between(gpu, gpu + 8).front().paths)
          loads[path.hops[1].channel] += path.share;
      }
      sum += std::ranges::max_element(loads, {}, [](const auto& entry) { return entry.second; })->second;
    }
    CHECK(sum / seeds == near(worst, 0.05));
  }
}

TEST_CASE("hashed flows end with their fullest uplink, and sprayed or adaptive ones with an even share") {
  for (const std::string& fidelity : all_fidelities) {
    const Simulated run =
        simulate(eight_flows("hash"), {fidelity, "platform.cluster.network={seed: 3, queue_pairs: 4}"});
    const Bytes fullest = std::ranges::max(run.channels, {}, &ChannelUse::payload).payload;
    CHECK(fullest > Bytes(9'000'000));
    CHECK(run.seconds() >= fullest.real() / 10e9);
    CHECK(run.seconds() < fullest.real() / 10e9 * 1.25);
  }
  for (const bool exact : {false, true}) {
    CHECK(simulate(eight_flows("adaptive"), {}, {.exact = exact}).seconds() == near(800e-6, 0.01));
    // Random choices make queues that pause the senders now and then, but cost far less than a collision.
    const double sprayed = simulate(eight_flows("spray"), {}, {.exact = exact}).seconds();
    CHECK(sprayed > 800e-6);
    CHECK(sprayed < 800e-6 * 1.369);
  }
}

TEST_CASE("a hash picks one of the parallel cables between two switches") {
  const std::string scenario = R"(
platform:
  link_types: {wire: {bandwidth: 10GB/s, payload: 4000B}}
  devices: {gpu: {kind: gpu, count: 2}, sw: {kind: switch, count: 2, multipath: hash}}
  links: [{between: [gpu, sw], type: wire, count: 4, wiring: in_order}, {between: [sw0, sw1], type: wire, count: 4}]
workload: {kind: transfers, transfers: [{from: gpu0, to: gpu1, size: 40MB}]}
)";
  CHECK(simulate(scenario).seconds() == near(4e-3, 0.01));
  CHECK(simulate(scenario, {"platform.devices.sw.multipath=stripe"}).seconds() == near(1e-3, 0.01));
}

TEST_CASE("NCCL chooses alike whatever the hash draws") {
  const std::string scenario =
      "platform: {base: hgx_h100, cluster: {network: {topology: fat_tree, nodes_per_leaf: 1, preset: "
      "roce}}}\n"
      "nodes: 2\nworkload: {kind: collective, op: all_gather, size: 1MiB}";
  const Simulated striped = simulate(scenario, {"platform.cluster.network.switch.multipath=stripe"});
  for (const char* seed : {"1", "2", "3"})
    CHECK(simulate(scenario, {fmt::format("platform.cluster.network.seed={}", seed)}).seconds() >=
          striped.seconds() * 0.99);
}

TEST_CASE("a preset keeps the user's own figures, and replaces those of a copy of a bundled platform") {
  const Workspace space;
  space.output_of("icsim copy hgx_h100 -o copied.yaml");
  space.write("ours.yaml", "{base: hgx_h100, link_types: {network: {software_overhead: 20us}}}");
  const auto time_on = [&](const std::string& platform) {
    return space
        .json_of(
            "icsim nccl_all_reduce --json --set stack=ideal --set nodes=2 --set 'workload={kind: collective, "
            "op: send_recv, ranks: 2, size: 1}'"
            " --set platform.cluster.network.preset=roce --set platform=" +
            platform)["runs"][0]["time_s"]
        .get<double>();
  };
  CHECK(time_on("ours.yaml") - time_on("hgx_h100") == near(20e-6 - 4.28e-6, 0.01));
  // The copy keeps its switch's latency of 250 ns, where the preset has 500.
  CHECK(time_on("copied.yaml") == near(time_on("hgx_h100") - 250e-9, 0.001));
}

TEST_CASE("adaptive routing goes round traffic that spraying runs into") {
  // gpu2 fills the way through spine0, and gpu0 may take either spine.
  const std::string scenario = R"(
platform:
  link_types: {wire: {bandwidth: 10GB/s, payload: 4000B, latency: 100ns, buffer: 64KB}}
  devices: {gpu: {kind: gpu, count: 4}, leaf: {kind: switch, count: 2, multipath: adaptive}, spine: {kind: switch, count: 2}}
  links: [{between: [[gpu0, gpu2], leaf0], type: wire}, {between: [[gpu1, gpu3], leaf1], type: wire}, {between: [leaf, spine], type: wire}]
workload: {kind: transfers, transfers: [{from: gpu0, to: gpu1, size: 100MB}, {from: gpu2, to: gpu3, size: 100MB, via: [spine0]}]}
)";
  for (const bool exact : {false, true}) {
    const Simulated run = simulate(scenario, {}, {.exact = exact});
    CHECK(run.seconds() == near(10e-3, 0.01));
    CHECK(run.link("leaf0 -> spine1").payload.real() == near(100e6, 0.01));
  }
  CHECK(simulate(scenario, {"platform.devices.leaf.multipath=spray"}).seconds() == near(15e-3, 0.02));
}

TEST_CASE("case 7: each of NCCL's channels is hashed on its own, and more queue pairs speed a collective up" *
          is_long) {
  const Workspace space;
  space.write("ecmp.yaml",
              "platform: {base: hgx_h100, cluster: {network: {topology: fat_tree, nodes_per_leaf: 1, preset: "
              "roce}}}\n"
              "nodes: 4\nworkload: {kind: collective, op: all_reduce, algorithm: ring, size: 256MiB}");
  const auto medians = [&](const std::string& vary) {
    const json sweep = space.json_of("icsim sweep ecmp.yaml --json --vary " + vary +
                                     " --vary platform.cluster.network.seed=1,2,3");
    CHECK(sweep["spreads"][0]["least_s"] < sweep["spreads"][0]["most_s"]);
    return sweep["spreads"][0]["median_s"].get<double>() / sweep["spreads"][1]["median_s"].get<double>();
  };
  // Meta gained up to 40 % on all-reduce.
  const double gain = medians("platform.cluster.network.queue_pairs=1,16");
  CHECK(gain > 1.2);
  CHECK(gain < 2);
  CHECK(medians("workload.channels=8,32") > 1.1);
}

}  // namespace

}  // namespace icsim::test
