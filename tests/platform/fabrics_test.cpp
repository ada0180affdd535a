#include <fmt/format.h>

#include "icsim/platform/tiers.hpp"
#include "support/simulate.hpp"

namespace icsim::test {
namespace {

const std::string one_transfer =
    "workload: {kind: transfers, transfers: [{from: gpu0, to: gpu8, size: 1MB}]}\n";

std::size_t links_between(const Platform& platform, std::string_view from, std::string_view to) {
  std::size_t count = 0;
  for (ChannelId id = 0; id < platform.channels().size(); ++id) {
    const Tier tier = tier_of(platform, id);
    count += tier.from.name == from && tier.to.name == to ? platform.channel(id).count : 0;
  }
  return count;
}

LinkSpec network_of(const Overrides& overrides, const std::string& platform = "hgx_h100") {
  return *scenario_from(fmt::format("platform: {}\nnodes: 2\n{}", platform, one_transfer), overrides)
              .platform->links()
              .back()
              .spec;
}

TEST_CASE(
    "a preset keeps the platform's rate, replaces its base's keys, and yields to the user's in any order") {
  const std::string roce = "platform.cluster.network.preset=roce";
  const std::string header = "platform.link_types.network.header=102B";
  const LinkSpec spec = network_of({roce}, "dgx_a100");
  CHECK(spec.bandwidth == Rate(25e9));
  CHECK(spec.format.header == Bytes(82));
  CHECK(spec.has_pfc);
  CHECK(spec.assumed == std::vector<std::string>{"buffer", "latency"});
  CHECK(network_of({header, roce}).format.header == Bytes(102));
  CHECK(network_of({roce, header}).format.header == Bytes(102));
  CHECK_FALSE(network_of({"platform.link_types.network.flow_control=credit", roce}).has_pfc);
  CHECK(network_of({"platform.link_types.network.flow_control=pfc", "platform.cluster.network.preset=efa"})
            .has_pfc);
  CHECK(network_of({roce, "platform.link_types.network.buffer=2MB"}).assumed ==
        std::vector<std::string>{"latency"});
  check_contains(error_of([] { network_of({"platform.cluster.network.preset=rocee"}); }), "roce");
}

TEST_CASE("the infiniband preset is what the bundled platforms have") {
  for (const char* platform : {"hgx_h100", "dgx_a100", "gb200_nvl72"}) {
    const std::string scenario = fmt::format(
        "platform: {}\nnodes: 20\nworkload: {{kind: transfers, transfers: [{{from: gpu0, to: gpu79, size: "
        "1MB}}]}}",
        platform);
    CHECK(simulate(scenario, {"platform.cluster.network.preset=infiniband"}).time == simulate(scenario).time);
  }
}

TEST_CASE("each tier of a fat tree has its own oversubscription") {
  const std::string yaml =
      "link_types: {wire: {bandwidth: 1GB/s}}\ndevices: {gpu0: {kind: gpu}}\n"
      "cluster: {nodes: 192, network: {topology: fat_tree, type: wire, ports: 12, oversubscription: [2, 3]";
  // A leaf has 8 links down and 4 up, and a spine 9 down and 3 up.
  const Platform platform = platform_from(yaml + "}}");
  CHECK(links_between(platform, "leaf", "spine") == 96);
  CHECK(links_between(platform, "spine", "core") == 3 * 4 * 3);
  CHECK(links_between(platform_from(yaml + ", leaves_per_pod: 6}}"), "spine", "core") == 96 / 3);
}

TEST_CASE("keys of a network that have nothing to act on are warned of") {
  const Scenario scenario = scenario_from(
      "platform: hgx_h100\nnodes: 2\n" + one_transfer,
      {"platform.cluster.network={queue_pairs: 4, seed: 1, dcqcn: {g: 0.1}, oversubscription: [1, 2]}"});
  CHECK(scenario.programs.front().warnings.size() == 4);
}

/// Four racks of four GPUs have one switch each.
const std::string two_levels = R"(
platform:
  link_types: {copper: {bandwidth: 100GB/s, latency: 50ns}, optic: {bandwidth: 50GB/s, latency: 100ns}}
  devices: {gpu0: {kind: gpu}, rack0: {kind: switch, ports: 8, latency: 200ns}}
  links: [{between: [gpu0, rack0], type: copper}]
  cluster:
    nodes: 16
    domain: {switches: rack0, nodes: 16, second_level: {type: optic, length: 19.8m, buffer: 1MB, ports: 8, switch: {latency: 300ns}}}
stack: ideal
)";

TEST_CASE("a domain's second level has its own links, length, radix and buffers") {
  const Simulated run = simulate(two_levels + one_transfer, {"workload.transfers.0.size=0"});
  CHECK(run.seconds() == near(2 * 50e-9 + 2 * 200e-9 + 2 * 200e-9 + 300e-9));
  const Platform& platform = *run.platform;
  CHECK(platform.count_of(DeviceKind::packet_switch) == 4 + 2);
  CHECK(links_between(platform, "rack", "domain_switch") == 16);
  CHECK(platform.channels().back().buffer == Bytes(1'000'000));
  // Three quarters of an all-to-all leave each rack, over links of half the rate.
  const std::string exchange = two_levels + "workload: {kind: collective, op: all_to_all, size: 160MB}";
  CHECK(simulate(exchange).seconds() == near(120e6 / 50e9, 0.01));
  CHECK(simulate(exchange, {"platform.cluster.domain={taper: 2, nodes_per_switch: 4}"}).seconds() ==
        near(240e6 / 50e9, 0.01));
  check_contains(error_of([&] { simulate(exchange, {"platform.cluster.domain.second_level.ports=3"}); }),
                 "cannot join 4 sets");
}

TEST_CASE("a second level that reduces carries each byte of an all-reduce once for a rack") {
  const std::string scenario =
      two_levels + "workload: {kind: collective, op: all_reduce, algorithm: nvls, size: 16MB}";
  const Overrides reducing{"platform.cluster.domain.second_level.switch.reduces=true"};
  for (const bool exact : {false, true}) {
    const Simulated run = simulate(scenario, reducing, {.exact = exact});
    // A GPU sends all its data to be summed, and then the sum of its own sixteenth.
    CHECK(sent_by_gpus(run) == 16 * 17'000'000);
    CHECK(run.link("rack0 -> domain_switch0").payload.real() == near((16e6 + 4e6) / 2, 0.01));
    CHECK(run.seconds() == near(17e6 / 100e9, 0.1));
  }
}

}  // namespace

}  // namespace icsim::test
