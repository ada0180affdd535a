#include <fmt/core.h>

#include "support/random_platform.hpp"
#include "support/simulate.hpp"

namespace icsim::test {
namespace {

const std::string switch_wire = "bandwidth: 10GB/s, latency: 100ns, payload: 1000B, buffer: 8KB";

TEST_CASE("a switch cuts through, but a tail never leaves before it has arrived") {
  const std::string scenario = star(2, switch_wire, "latency: 50ns") + transfers_yaml({{0, 1, 1000}});
  CHECK(simulate(scenario).seconds() == near((100 + 50 + 100 + 100) * 1e-9));
  for (const char* slow : {"gpu0", "gpu1"}) {
    const std::string links = fmt::format(
        "platform.links=[{{between: [{}, sw], type: wire, bandwidth: 1GB/s}}, {{between: [{}, sw], type: "
        "wire}}]",
        slow, slow[3] == '0' ? "gpu1" : "gpu0");
    CHECK(simulate(scenario, {links}).seconds() == near((100 + 50 + 100 + 1000) * 1e-9));
  }
}

TEST_CASE("two senders share an output evenly, and their stalls trace to it") {
  const Simulated run =
      simulate(star(3, switch_wire) + transfers_yaml({{0, 2, 5'000'000}, {1, 2, 5'000'000}}));
  for (const std::size_t transfer : {0, 1}) CHECK(run.finish(transfer) == near(1e-3, 1e-3));
  for (const char* name : {"gpu0 -> sw", "gpu1 -> sw"}) {
    CHECK(run.efficiency(name) == near(0.5, 5e-3));
    CHECK(run.platform->channel_name(run.link(name).causes.at(0).root) == "sw -> gpu2");
  }
  CHECK(run.link("sw -> gpu2").stalled == Seconds());
}

TEST_CASE("a 7-to-1 incast shares fairly") {
  const Simulated run = simulate("platform: hgx_h100\nworkload: {kind: traffic, pattern: incast, size: 8MB}");
  for (std::size_t i = 0; i < 7; ++i) CHECK(run.finish(i) == near(7 * 8e6 / 400e9, 0.005));
}

TEST_CASE("random traffic saturates a fifo switch near 58.6 %, and a voq switch far higher" * is_long) {
  const auto throughput = [](const std::string& queueing) {
    const std::string traffic = "workload: {kind: traffic, pattern: uniform, size: 1000B, messages: 2000}";
    return 2000 * 100e-9 /
           simulate(star(64, "bandwidth: 10GB/s, payload: 1000B, buffer: 64KB", "queueing: " + queueing) +
                    traffic)
               .seconds();
  };
  // The limit is 0.586 for endless ports and 0.590 for 64; the last input to finish makes the mean a little
  // less.
  CHECK(throughput("fifo") == near(0.586, 0.025));
  CHECK(throughput("voq") > 0.9);
}

TEST_CASE("inputs share a pool, and one alone may use it all") {
  // The round trip is 2 x 450 ns and a packet: 10 packets. Each input keeps one of its own.
  const std::string platform =
      star(8, "bandwidth: 10GB/s, latency: 450ns, payload: 1000B", "buffer_pool: 12KB");
  CHECK(simulate(platform + transfers_yaml({{0, 4, 5'000'000}})).seconds() == near(500e-6, 5e-3));
  const Simulated four =
      simulate(platform +
               transfers_yaml({{0, 4, 5'000'000}, {1, 5, 5'000'000}, {2, 6, 5'000'000}, {3, 7, 5'000'000}}));
  for (std::size_t i = 0; i < 4; ++i) CHECK(four.finish(i) == near(500e-6 / 0.4, 0.01));
}

TEST_CASE("coarse credits, late credits and a device's own buffer each shrink the window") {
  for (const std::string& fidelity : all_fidelities) {
    const auto efficiency = [&](const std::string& switch_keys) {
      const std::string platform =
          star(2, "bandwidth: 10GB/s, latency: 450ns, payload: 1000B, buffer: 10KB", switch_keys);
      return 500e-6 / simulate(platform + transfers_yaml({{0, 1, 5'000'000}}), {fidelity}).seconds();
    };
    CHECK(efficiency("") == near(1, 3e-3));
    CHECK(efficiency("credit_unit: 800B") == near(0.6, 3e-3));
    CHECK(efficiency("credit_delay: 1us") == near(0.5, 3e-3));
    CHECK(efficiency("buffer: 3KB") == near(0.3, 3e-3));
  }
}

TEST_CASE("a source takes turns among its streams") {
  for (const std::string& fidelity : all_fidelities) {
    const Simulated run =
        simulate(star(3, switch_wire) + transfers_yaml({{0, 1, 1'000'000}, {0, 2, 3'000'000}}), {fidelity});
    CHECK(run.finish(0) == near(200e-6, 2e-3));
    CHECK(run.finish(1) == near(400e-6, 2e-3));
  }
}

TEST_CASE("data is cut into the next link's packets without a false deadlock") {
  const std::string scenario = R"(
platform:
  link_types:
    small: {bandwidth: 10GB/s, payload: 100B, header: 25B, buffer: 250B}
    large: {bandwidth: 20GB/s, payload: 4000B, header: 40B, buffer: 4040B}
  devices: {gpu: {kind: gpu, count: 2}, sw: {kind: switch}}
  links: [{between: [gpu0, sw], type: small}, {between: [sw, gpu1], type: large}]
)";
  for (const RandomTransfer& transfer : {RandomTransfer{0, 1, 8'000'000}, RandomTransfer{1, 0, 8'000'000}}) {
    const Simulated run = simulate(scenario + transfers_yaml({transfer}));
    CHECK(run.seconds() == near(8e6 * 1.25 / 10e9, 1e-3));
    CHECK(run.engine.packet_hops == 80'000 + 2000);
  }
}

}  // namespace
}  // namespace icsim::test
