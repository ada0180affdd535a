#include <fmt/core.h>

#include "support/simulate.hpp"

namespace icsim::test {
namespace {

const std::string nvlink = "bandwidth: 450GB/s, latency: 100ns, software_overhead: 622ns, header: 0";

Simulated all_reduce(const std::string& wire, std::size_t ranks, const std::string& size,
                     const std::string& algorithm, const std::string& fidelity) {
  return simulate(
      star(ranks, wire) +
          fmt::format("stack: ideal\nworkload: {{kind: collective, op: all_reduce, size: {}, algorithm: {}}}",
                      size, algorithm),
      {fidelity});
}

TEST_CASE("AR-1 and AR-2: a ring with no latency") {
  for (const std::string& fidelity : all_fidelities) {
    CAPTURE(fidelity);
    CHECK(all_reduce("bandwidth: 20GB/s, payload: 64KiB", 8, "1.5GB", "ring", fidelity).seconds() ==
          near(131.25e-3));
    CHECK(all_reduce("bandwidth: 5GB/s, payload: 64KiB", 8, "1.5GB", "ring", fidelity).seconds() ==
          near(525e-3));
  }
}

TEST_CASE("AR-3 to AR-5: ring and tree on NVLink") {
  for (const std::string& fidelity : all_fidelities) {
    CAPTURE(fidelity);
    for (const auto& [ranks, microseconds] :
         {std::pair(2, 1.66676), {4, 4.96613}, {8, 11.5478}, {16, 24.7027}}) {
      CHECK(all_reduce(nvlink, ranks, "10KiB", "ring", fidelity).seconds() == near(microseconds * 1e-6));
    }
    CHECK(all_reduce(nvlink, 8, "10KiB", "ring", fidelity).split[Activity::startup].value() ==
          near(11.508e-6));
    CHECK(all_reduce(nvlink, 8, "10KiB", "tree", fidelity).seconds() == near(5.06853e-6));
    CHECK(all_reduce(nvlink, 8, "80MiB", "ring", fidelity).seconds() == near(337.732e-6));
    CHECK(all_reduce(nvlink, 8, "80MiB", "tree", fidelity).seconds() == near(1123.41e-6));
  }
}

TEST_CASE("AR-6: ring and tree tie at 696,282 B") {
  for (const std::string& fidelity : all_fidelities) {
    for (const char* algorithm : {"ring", "tree"}) {
      CHECK(all_reduce(nvlink, 8, "696282", algorithm, fidelity).seconds() == near(14.2158e-6));
    }
  }
}

TEST_CASE("bisecting packet runs on hgx_h100 finds the crossover near 680 KiB") {
  const auto time_of = [](std::int64_t size, const char* algorithm) {
    return simulate(fmt::format("platform: hgx_h100\nstack: ideal\nworkload: {{kind: collective, op: "
                                "all_reduce, size: {}, algorithm: {}}}",
                                size, algorithm),
                    {"platform.link_types.nvlink.header=0"})
        .time;
  };
  std::int64_t tree_wins = 10'000;
  std::int64_t ring_wins = 4'000'000;
  while (ring_wins - tree_wins > 500) {
    const std::int64_t size = (tree_wins + ring_wins) / 2;
    (time_of(size, "tree") < time_of(size, "ring") ? tree_wins : ring_wins) = size;
  }
  CHECK(static_cast<double>(ring_wins) == near(680 * 1024, 0.02));
}

TEST_CASE("AR-8: algbw and busbw of 64 MiB on 16 ranks in 466.1 us") {
  // The rate at which a ring with no latency takes that long.
  const std::string wire = fmt::format("bandwidth: {}B/s", 30.0 * (64 << 20) / 16 / 466.1e-6);
  const CollectiveResult result =
      all_reduce(wire, 16, "64MiB", "ring", "fidelity=analytic").collective.value();
  CHECK(result.algbw.value() == near(143.980e9));
  CHECK(result.busbw.value() == near(269.962e9));
}

TEST_CASE("rank counts that are no power of two follow the closed forms") {
  for (const auto& [ranks, levels] : {std::pair(1, 0), {3, 2}, {5, 3}, {7, 3}, {12, 4}}) {
    const double size = 420'000;
    for (const std::string& fidelity : all_fidelities) {
      CHECK(all_reduce(nvlink, ranks, "420KB", "ring", fidelity).seconds() ==
            near(2 * (ranks - 1) * (0.822e-6 + size / ranks / 450e9)));
      CHECK(all_reduce(nvlink, ranks, "420KB", "tree", fidelity).seconds() ==
            near(2 * levels * (0.822e-6 + size / 450e9)));
    }
  }
}

}  // namespace
}  // namespace icsim::test
