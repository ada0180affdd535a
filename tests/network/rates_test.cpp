#include <fmt/core.h>

#include "support/simulate.hpp"

// The rate solver and rate caps against closed forms. Packets must meet the same forms.
namespace icsim::test {
namespace {

/// The worked example of docs/performance.md: a and b share a trunk, and a, c and d all send to x.
std::string trunk(const std::string& buffer, const std::string& size_of_b) {
  return fmt::format(R"(
platform:
  link_types: {{wire: {{bandwidth: 10GB/s, latency: 500ns, payload: 1KB, buffer: {}}}}}
  devices:
    {{a: {{kind: gpu}}, b: {{kind: gpu}}, c: {{kind: gpu}}, d: {{kind: gpu}}, x: {{kind: gpu}}, y: {{kind: gpu}},
     left: {{kind: switch}}, right: {{kind: switch}}}}
  links: [{{between: [[a, b], left], type: wire}}, {{between: [[c, d, x, y, left], right], type: wire}}]
workload:
  kind: transfers
  transfers: [{{from: a, to: x, size: 100MB}}, {{from: b, to: y, size: {}}}, {{from: c, to: x, size: 100MB}},
              {{from: d, to: x, size: 100MB}}]
)",
                     buffer, size_of_b);
}

std::string root_of(const Simulated& run, const std::string& link) {
  return run.platform->channel_name(run.link(link).causes.at(0).root);
}

TEST_CASE("backpressure holds a victim to the share that round robin gives its neighbour") {
  for (const bool exact : {false, true}) {
    const Simulated run = simulate(trunk("100KB", "100MB"), {}, {.exact = exact});
    CHECK((run.engine.parts_by_rates > 0) != exact);
    // Max-min sharing would give b two thirds of the trunk, and end it at 15 ms.
    CHECK(run.finish(1) == near(30e-3, 2e-3));
    CHECK(run.link("left -> right").stalled / run.time == near(1.0 / 3, 0.01));
    CHECK(run.link("b -> left").stalled / run.time == near(2.0 / 3, 0.01));
    CHECK(root_of(run, "b -> left") == "right -> x");
    CHECK(run.link("right -> x").stalled == Seconds());
    // The trunk's buffer holds its window less 6.67 GB/s for a round trip of 1.1 µs.
    CHECK(run.link("left -> right").peak_buffered.real() == near(100e3 - 7333, 0.02));
    REQUIRE(run.victims.size() == 1);
    CHECK(run.victims.front().task == "100 MB from b to y");
  }
}

TEST_CASE("a link is held back only once its buffer has filled") {
  // The trunk brings x 5 GB/s and x takes 3.33, so b keeps its 5 GB/s until the excess has filled the buffer.
  const double filled = (1e6 - 11e3) / (5e9 / 3);
  for (const bool exact : {false, true}) {
    const Simulated run = simulate(trunk("1MB", "20MB"), {}, {.exact = exact});
    CHECK((run.engine.parts_by_rates > 0) != exact);
    CHECK(run.finish(1) == near(filled + (20e6 - 5e9 * filled) / (10e9 / 3), 3e-3));
  }
}

TEST_CASE("a ganged input gets a turn for each of its links") {
  const std::string scenario = R"(
platform:
  link_types: {wire: {bandwidth: 10GB/s, latency: 100ns, payload: 1KB, buffer: 4xBDP}}
  devices: {gpu: {kind: gpu, count: 3}, sw: {kind: switch}}
  links: [{between: [gpu0, sw], type: wire, count: 3}, {between: [gpu1..2, sw], type: wire}]
workload: {kind: transfers, transfers: [{from: gpu0, to: gpu2, size: 30MB}, {from: gpu1, to: gpu2, size: 30MB}]}
)";
  for (const bool exact : {false, true}) {
    const Simulated run = simulate(scenario, {}, {.exact = exact});
    CHECK(run.finish(0) == near(30e6 / 7.5e9, 2e-3));
    CHECK(run.finish(1) == near(60e6 / 10e9, 2e-3));
    CHECK(run.link("gpu0 -> sw").stalled.value() == near(0.75 * 4e-3, 0.01));
  }
}

TEST_CASE("backpressure passes the junction where a NIC cuts packets anew") {
  const Simulated run = simulate(R"(
platform: hgx_h100
nodes: 3
workload: {kind: transfers, transfers: [{from: gpu0, to: gpu16, size: 100MB}, {from: gpu8, to: gpu16, size: 100MB}]}
)");
  const double network = 50e9 * 4096 / 4122;
  const double pcie = 16 * 32e9 / 8 * 128 / 130 * 256 / 280;
  CHECK(run.engine.parts_by_packets == 0);
  CHECK(run.seconds() == near(200e6 / network, 2e-3));
  CHECK(run.link("gpu0 -> pcie_switch0").stalled / run.time == near(1 - network / 2 / pcie, 0.01));
  CHECK(root_of(run, "gpu0 -> pcie_switch0") == "leaf0 -> nic16");
}

TEST_CASE("an incast keeps its receiver's link busy to the end, whenever each sender finishes") {
  for (const int nodes : {2, 8}) {
    for (const double megabytes : {50, 200, 450, 500, 700, 750, 2000}) {
      const Simulated run = simulate(fmt::format(
          "platform: hgx_h100\nnodes: {}\nworkload: {{kind: traffic, pattern: incast, size: {}MB}}", nodes,
          megabytes));
      const double on_the_wire = 8 * (nodes - 1) * megabytes * 1e6 / (50e9 * 4096 / 4122);
      CHECK(run.seconds() == near(on_the_wire, 1e-3));
      CHECK(run.link("leaf0 -> nic0").busy <= run.time);
      CHECK(run.limit.kind == Limit::Kind::bandwidth);
    }
  }
}

std::string capped(const std::string& buffer, const std::string& transfers) {
  return star(3, "bandwidth: 10GB/s, latency: 500ns, payload: 1KB, buffer: " + buffer) +
         fmt::format("workload: {{kind: transfers, transfers: [{}]}}", transfers);
}

TEST_CASE("a capped sender takes its size over its rate, and stalls only if the window is slower still") {
  const std::string transfer = "{from: gpu0, to: gpu1, size: 20MB, rate: 2GB/s}";
  for (const std::string& fidelity : all_fidelities) {
    for (const bool exact : {false, true}) {
      CAPTURE(fidelity);
      // A window of 3 KB for a round trip of 1.1 µs carries 2.7 GB/s.
      for (const char* buffer : {"20KB", "3KB"}) {
        const Simulated run = simulate(capped(buffer, transfer), {fidelity}, {.exact = exact});
        CHECK(run.seconds() == near(10e-3, 1e-3));
        CHECK(run.link("gpu0 -> sw").stalled == Seconds());
        CHECK(run.limit.kind == Limit::Kind::sender_rate);
        CHECK(run.link("gpu0 -> sw").busy.value() == near(2e-3));
      }
      CHECK(simulate(capped("1KB", transfer), {fidelity}, {.exact = exact}).seconds() ==
            near(20e3 * 1.1e-6, 2e-3));
    }
  }
}

TEST_CASE("a capped sender leaves the rest of a link to others, and a cap above its share changes nothing") {
  const auto run_with = [](const char* rate, bool exact) {
    return simulate(capped("40KB", fmt::format("{{from: gpu0, to: gpu2, size: 40MB, rate: {}}}, "
                                               "{{from: gpu1, to: gpu2, size: 40MB}}",
                                               rate)),
                    {}, {.exact = exact});
  };
  for (const bool exact : {false, true}) {
    const Simulated slow = run_with("2GB/s", exact);
    CHECK(slow.finish(0) == near(40e6 / 2e9, 2e-3));
    CHECK(slow.finish(1) == near(40e6 / 8e9, 2e-3));
    CHECK(slow.link("gpu0 -> sw").stalled == Seconds());
    CHECK(run_with("7GB/s", exact).finish(0) == near(40e6 / 5e9, 2e-3));
  }
}

TEST_CASE("a capped sender keeps its rate beside a stream that a NIC holds back") {
  const std::string scenario = R"(
platform: hgx_h100
nodes: 2
events: [{link: [nic0, leaf0], speed: 0.3}]
workload:
  kind: transfers
  transfers: [{from: gpu0, to: gpu9, size: 10MB, rate: 5GB/s}, {from: gpu0, to: gpu8, size: 30MB}]
)";
  for (const bool exact : {false, true})
    CHECK(simulate(scenario, {}, {.exact = exact}).finish(0) == near(2e-3, 5e-3));
}

TEST_CASE("a cap holds over all the paths of a route, across a link event, and for remote reads") {
  const std::string scenario =
      "platform: hgx_h100\nworkload: {kind: transfers, transfers: [{from: gpu0, to: gpu1, size: 50MB, rate: "
      "100GB/s}]}";
  for (const std::string& fidelity : all_fidelities) {
    CAPTURE(fidelity);
    CHECK(simulate(scenario, {fidelity}).seconds() == near(500e-6, 2e-3));
    CHECK(simulate(scenario, {fidelity, "events=[{at: 200us, device: nvswitch0, state: down}]"}).seconds() ==
          near(500e-6, 3e-3));
    CHECK(simulate(
              scenario,
              {fidelity,
               "workload.transfers=[{from: gpu0, to: gpu1, size: 50MB, rate: 100GB/s, reads: {size: 1MB}}]"})
              .seconds() == near(500e-6, 0.01));
  }
}

}  // namespace
}  // namespace icsim::test
