#include <fmt/core.h>

#include "icsim/platform/inventory.hpp"
#include "support/simulate.hpp"

namespace icsim::test {
namespace {

Platform pair_of(const std::string& wire, int count = 1) {
  return platform_from(
      fmt::format("link_types: {{wire: {{{}}}}}\n"
                  "devices: {{gpu: {{kind: gpu, count: 2}}}}\n"
                  "links: [{{between: [gpu0, gpu1], type: wire, count: {}}}]\n",
                  wire, count));
}

double gigabytes(Rate rate) { return rate.value() / 1e9; }

TEST_CASE("LINK-1 to LINK-6: rates from lanes") {
  struct Case {
    int lanes, gigabits, links;
    double per_link, per_card;
  };
  for (const Case& row :
       {Case{8, 20, 4, 20, 80}, Case{8, 25, 6, 25, 150}, Case{4, 50, 12, 25, 300}, Case{2, 100, 18, 25, 450},
        Case{2, 100, 24, 25, 600}, Case{72, 112, 1, 1008, 1008}}) {
    const Platform platform =
        pair_of(fmt::format("lanes: {}, lane_rate: {}Gb/s", row.lanes, row.gigabits), row.links);
    CHECK(gigabytes(platform.channel(0).spec->bandwidth) == near(row.per_link));
    CHECK(gigabytes(port_use(platform, 0).at(0).one_way) == near(row.per_card));
  }
}

TEST_CASE("ENC-1 to ENC-4: line coding") {
  CHECK(gigabytes(pair_of("lanes: 8, symbol_rate: 20GBd, encoding: 8b/10b").channel(0).spec->bandwidth) ==
        near(16));
  CHECK(gigabytes(pair_of("lanes: 9, symbol_rate: 26.56GBd, bits_per_symbol: 2, encoding: 128b/130b")
                      .channel(0)
                      .spec->bandwidth) == near(58.8406));
  const Platform six = pair_of("lanes: 8, symbol_rate: 25GBd, encoding: 8b/10b", 6);
  CHECK(gigabytes(six.channel(0).spec->raw_rate) == near(25));
  CHECK(gigabytes(six.channel(0).spec->bandwidth) == near(20));
  CHECK(gigabytes(port_use(six, 0).at(0).one_way) == near(120));
}

TEST_CASE("FLIT-1 to FLIT-3: a packet's time and efficiency, at every fidelity") {
  struct Case {
    int payload, header;
    double nanoseconds, gigabytes;
  };
  for (const Case& row : {Case{16, 0, 0.8, 20}, Case{256, 32, 14.4, 17.7778}, Case{256, 16, 13.6, 18.8235}}) {
    const std::string wire = fmt::format("lanes: 8, lane_rate: 20Gb/s, flit: 16B, payload: {}B, header: {}B",
                                         row.payload, row.header);
    CHECK(gigabytes(pair_of(wire).channel(0).payload_rate()) == near(row.gigabytes));
    for (const std::string& fidelity : all_fidelities) {
      const auto time_of = [&](int bytes) {
        return simulate(
                   star(2, wire) +
                       fmt::format(
                           "workload: {{kind: transfers, transfers: [{{from: gpu0, to: sw, size: {}}}]}}",
                           bytes),
                   {fidelity})
            .seconds();
      };
      CAPTURE(fidelity);
      CHECK(time_of(row.payload) == near(row.nanoseconds * 1e-9));
      CHECK(time_of(row.payload * 1000) == near(row.nanoseconds * 1e-6));
    }
  }
}

TEST_CASE("a short packet is padded to whole flits") {
  const PacketFormat format{Bytes(256), Bytes(16), Bytes(16)};
  CHECK(format.message_on_wire(Bytes(1)).value() == 32);
  CHECK(format.message_on_wire(Bytes(256 + 17)).value() == 272 + 48);
}

TEST_CASE("the BDP counts both wires, one packet and the switch") {
  const Scenario scenario = scenario_from(
      star(2, "bandwidth: 20GB/s, latency: 200ns, payload: 180B, header: 20B", "latency: 90ns") +
      "workload: {kind: collective, op: all_reduce, size: 1}");
  CHECK(scenario.platform->channel(0).bdp().value() == 20 * (400 + 10 + 90));
  CHECK(scenario.platform->channel(1).bdp().value() == 20 * (400 + 10));
}

}  // namespace
}  // namespace icsim::test
