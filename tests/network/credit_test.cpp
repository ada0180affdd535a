#include <fmt/core.h>

#include "support/simulate.hpp"

namespace icsim::test {
namespace {

const std::string wire = "gpu0 -> gpu1";

Simulated credit_case(const std::string& keys, const std::string& fidelity = "fidelity=packet",
                      bool exact = false) {
  return simulate(project_file("scenarios/credit_stall.yaml"),
                  {fidelity, "platform.link_types.wire={" + keys + "}"}, {.exact = exact, .timeline = true});
}

TEST_CASE("CRED-1 to CRED-5: efficiency is min(1, buffer / BDP)") {
  for (const std::string& fidelity : all_fidelities) {
    for (const auto& row : {std::pair("buffer: 16000B", 1.0),
                            {"buffer: 6000B", 0.6},
                            {"buffer: 10000B", 1.0},
                            {"buffer: 16B, latency: 0ns", 1.0},
                            {"buffer: unbounded", 1.0}}) {
      INFO(fidelity, " ", std::string(row.first));
      const Simulated run = credit_case(row.first, fidelity);
      CHECK(6e6 / run.seconds() == near(20e9 * row.second, 1e-3));
      CHECK(run.efficiency(wire) == near(row.second, row.second == 1 ? 1e-12 : 1e-3));
    }
  }
}

TEST_CASE("CRED-2: the link sends for 300 ns and stalls for 200 ns in turn") {
  const Simulated run = credit_case("buffer: 6KB", "fidelity=packet", true);
  const ChannelUse& use = run.link(wire);
  CHECK(run.platform->channel(use.channel).bdp().value() == 10'000);
  CHECK(use.peak_in_flight.value() == 6000);
  REQUIRE(use.spans.size() == 1999);
  for (std::size_t i = 0; i < use.spans.size(); ++i) {
    const Span& span = use.spans[i];
    CHECK(span.split[Activity::wire].value() == near(i % 2 == 0 ? 300e-9 : 0));
    CHECK(span.split[Activity::stall].value() == near(i % 2 == 0 ? 0 : 200e-9));
  }
  CHECK(run.limit.kind == Limit::Kind::buffer);
}

TEST_CASE("only whole packets use a buffer") {
  // 23 packets of 256 B fit 6 KB, and the round trip is 500 ns and one packet of 12.8 ns.
  CHECK(credit_case("payload: 256B, latency: 250ns").efficiency(wire) == near(23 * 12.8 / 512.8, 1e-3));
}

TEST_CASE("each sub-link has its own credit") {
  const Simulated run = simulate(project_file("scenarios/credit_stall.yaml"), {"platform.links.0.count=3"});
  CHECK(6e6 / run.seconds() == near(3 * 12e9, 5e-3));
}

TEST_CASE("a slow receiver fills its buffer, and the sender stalls on its drain") {
  const Simulated run =
      simulate(project_file("scenarios/credit_stall.yaml"),
               {"platform.link_types.wire.buffer=16KB", "platform.devices.gpu1.drain_rate=5GB/s"});
  CHECK(run.seconds() == near(6e6 / 5e9, 1e-3));
  const ChannelUse& use = run.link(wire);
  CHECK(run.efficiency(wire) == near(0.25, 5e-3));
  // What is not in the buffer is on the wire, at the drain's rate.
  CHECK(use.peak_buffered.real() == near(16'000 - 5e9 * 500e-9, 0.01));
  CHECK(run.platform->channel(use.causes.at(0).root).is_drain());
}

TEST_CASE("time does not drift over packets that take no whole number of picoseconds") {
  CHECK(credit_case("bandwidth: 7GB/s, latency: 0ns, buffer: unbounded", "fidelity=packet", true).seconds() ==
        near(6e6 / 7e9, 1e-8));
}

}  // namespace
}  // namespace icsim::test
