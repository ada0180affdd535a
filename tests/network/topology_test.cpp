#include <fmt/core.h>

#include "support/random_platform.hpp"
#include "support/simulate.hpp"

namespace icsim::test {
namespace {

const std::string port = "bandwidth: 50GB/s, payload: 4KiB";

std::string generated(const std::string& link, std::size_t gpus, const std::string& network) {
  return fmt::format(
      "platform:\n  link_types: {{wire: {{{}}}}}\n  devices: {{gpu0: {{kind: gpu}}}}\n  cluster: {{network: "
      "{{type: wire, {}}}}}\nnodes: {}\n",
      link, network, gpus);
}

TEST_CASE("TOP-1 to TOP-5 are bounds: analytic meets them, and simulation is never faster" * is_long) {
  for (const std::size_t k : {4, 8}) {
    const std::size_t n = k * k * k;
    const std::string torus = generated(port, n, "topology: torus");
    const std::string crossbar = star(n, port);
    const std::string six = "platform.links.0.count=6";
    const std::string with_self = collective("op: all_to_all, size: 32MiB");
    const std::string to_others =
        collective(fmt::format("op: all_to_all, size: {}", (32 << 20) / (n - 1) * n));
    struct Case {
      std::string scenario;
      Overrides changes;
      std::array<double, 2> microseconds;
    };
    std::vector<double> simulated;
    for (const Case& top :
         {Case{crossbar + to_others, {six}, {111.848, 111.848}},
          {torus + with_self, {}, {335.544, 671.089}},
          {torus + to_others, {}, {340.870, 672.402}},
          {torus + with_self, {"platform.cluster.network.ties=one_way"}, {503.316, 838.861}},
          {torus + collective("op: all_reduce, size: 32MiB, algorithm: torus"), {}, {220.201, 223.259}},
          {crossbar + collective("op: all_reduce, size: 32MiB"), {six}, {220.201, 223.259}}}) {
      INFO(top.scenario);
      Overrides analytic = top.changes;
      analytic.emplace_back("fidelity=analytic");
      const double bound = top.microseconds.at(k / 8) * 1e-6;
      CHECK(simulate(top.scenario, analytic).seconds() == near(bound, 1e-4));
      if (k > 4) continue;
      simulated.push_back(simulate(top.scenario, top.changes).seconds());
      CHECK(simulated.back() >= bound * (1 - 1e-5));
    }
    if (k == 4) CHECK(simulated[2] >= 3 * simulated[0]);
  }
}

TEST_CASE("generated fabrics do not deadlock on buffers of one packet") {
  const std::string tight = "bandwidth: 10GB/s, latency: 20ns, payload: 1KB, buffer: 1KB";
  for (const auto& row :
       {std::pair("topology: torus, shape: [6, 5]", 30),
        {"topology: torus, dimensions: 1", 9},
        {"topology: fat_tree, ports: 4", 16},
        {"topology: fat_tree, ports: 8, oversubscription: 3, switch: {multipath: spray, queueing: fifo}",
         60}}) {
    const Simulated run =
        simulate(generated(tight, row.second, row.first) + collective("op: all_to_all, size: 300KB"));
    CHECK(run.time >= run.textbook * 0.99);
  }
}

TEST_CASE("hashed paths collide; striped and sprayed ones do not") {
  const auto time_with = [](const std::string& multipath) {
    return simulate(generated("bandwidth: 10GB/s, payload: 1KB, buffer: 32KB", 32,
                              "topology: fat_tree, ports: 8, switch: {multipath: " + multipath + "}") +
                    "workload: {kind: traffic, pattern: permutation, size: 2MB}")
        .seconds();
  };
  const double striped = time_with("stripe");
  const double sprayed = time_with("spray");
  CHECK(striped == near(200e-6, 0.02));
  CHECK(sprayed > striped);
  CHECK(sprayed < 240e-6);
  CHECK(time_with("hash") > 390e-6);
}

TEST_CASE("eighteen links over four switches match one link of the same total") {
  const std::string transfer = transfers_yaml({{0, 1, 64'000'000}});
  CHECK(simulate("platform: hgx_h100\n" + transfer).seconds() ==
        near(simulate(star(2, "bandwidth: 450GB/s, latency: 100ns, header: 32B", "latency: 100ns") + transfer)
                 .seconds(),
             1e-3));
}

TEST_CASE("a GPU relays only where it is told to, or there is no other way") {
  const std::string mesh = "platform: dgx1_v100\n" + transfers_yaml({{0, 5, 1'000'000}});
  CHECK(simulate(mesh).transfers[0].path == "pcie");
  CHECK(simulate(mesh, {"workload.transfers.0.via=[gpu4]"}).link("gpu4 -> gpu5").payload.value() ==
        1'000'000);
}

}  // namespace
}  // namespace icsim::test
