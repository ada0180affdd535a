#include <fmt/core.h>

#include "icsim/platform/bisection.hpp"
#include "support/program.hpp"
#include "support/simulate.hpp"

namespace icsim::test {
namespace {

std::string chips(const std::string& cluster) {
  return "link_types: {wire: {bandwidth: 25GB/s}}\ndevices: {gpu0: {kind: gpu}}\ncluster: " + cluster;
}

TEST_CASE("the bundled platforms have their real links") {
  const Workspace space;
  struct Row {
    const char* name;
    int gpus;
    int links;
    double rate;
  };
  for (const Row& row : {Row{"dgx1_p100", 8, 4, 80e9},
                         {"dgx1_v100", 8, 6, 150e9},
                         {"dgx_a100", 8, 12, 300e9},
                         {"hgx_h200", 8, 18, 450e9},
                         {"hgx_h800", 8, 8, 200e9},
                         {"hgx_b200", 8, 18, 900e9},
                         {"gb200_nvl72 --nodes 18", 72, 18, 900e9},
                         {"pcie_8gpu", 8, 0, 0},
                         {"tpu_torus", 64, 6, 300e9},
                         {"ub_supernode --nodes 4", 32, 18, 1008e9}}) {
    const json platform = space.json_of(std::string("icsim platform --json ") + row.name);
    INFO(std::string(row.name));
    CHECK(platform["gpus"] == row.gpus);
    CHECK(platform["nvlinks_per_gpu"] == row.links);
    CHECK(platform["nvlink_bytes_per_s"] == row.rate);
  }
  const json rack = space.json_of("icsim platform --json gb200_nvl72 --nodes 18");
  CHECK(rack["bisection_bytes_per_s"] == 36 * 900e9);
}

TEST_CASE("SW-1 and SW-2: a 64-port switch at 1:1 and 3:1") {
  for (const auto& row : {std::tuple(1, 800e9, 800e9), {3, 1200e9, 400e9}}) {
    const Platform platform = platform_from(
        chips(fmt::format("{{nodes: 192, network: {{topology: fat_tree, type: wire, oversubscription: {}}}}}",
                          std::get<0>(row))));
    const Taper leaf = tapers(platform).at(0);
    CHECK(leaf.down.value() == std::get<1>(row));
    CHECK(leaf.up.value() == std::get<2>(row));
    CHECK(oversubscription(tapers(platform)) == std::get<0>(row));
    CHECK(bisection_bandwidth(platform).value() == near(96 * 25e9 / std::get<0>(row)));
  }
}

TEST_CASE("SW-3: a 2:1 taper leaves an HGX with 1,800 GB/s") {
  const Platform platform =
      platform_from("base: hgx_h100\ncluster: {nodes: 2, domain: {nodes: 2, taper: 2}}");
  CHECK(oversubscription(tapers(platform)) == 2);
  CHECK(bisection_bandwidth(platform).value() == near(1800e9 + 8 * 50e9));
}

TEST_CASE("three levels of 8-port switches are the classic fat tree") {
  const Platform platform =
      platform_from(chips("{nodes: 128, network: {topology: fat_tree, type: wire, ports: 8}}"));
  CHECK(platform.count_of(DeviceKind::packet_switch) == 32 + 32 + 16);
  CHECK(bisection_bandwidth(platform).value() == near(64 * 25e9));
}

TEST_CASE("TOP-6 and TOP-7: a torus' bisection is 2k^2 links") {
  for (const int k : {4, 8}) {
    const Platform torus =
        platform_from(fmt::format("base: tpu_torus\ncluster: {{network: {{shape: [{0}, {0}, {0}]}}}}", k));
    const double bisection = bisection_bandwidth(torus).value();
    CHECK(bisection == near(k == 4 ? 1600e9 : 6400e9));
    CHECK(bisection / static_cast<double>(torus.gpus().size()) * 2 == near(k == 4 ? 50e9 : 25e9));
  }
}

TEST_CASE("a cluster that cannot be built says why") {
  for (const auto& row :
       {std::pair("{nodes: 2}", "nothing joins 2 nodes"),
        {"{nodes: 200, network: {topology: fat_tree, type: wire, ports: 8}}", "raise 'ports'"},
        {"{network: {topology: tours, type: wire}}", "did you mean 'torus'"},
        {"{network: {topology: rail, type: wire, shape: [2]}}", "unknown key 'shape'"},
        {"{domain: {switches: gpu0}}", "not a switch"}}) {
    check_contains(error_of([&] { platform_from(chips(row.first)); }), row.second);
  }
}

}  // namespace
}  // namespace icsim::test
