#include "icsim/report/trace.hpp"

#include <nlohmann/json.hpp>

#include "support/simulate.hpp"

namespace icsim::test {
namespace {

TEST_CASE("the trace has a track for each GPU and link, with stalls and buffer levels") {
  const Simulated run =
      simulate(project_file("scenarios/credit_stall.yaml"), {}, {.exact = true, .timeline = true});
  const auto trace = nlohmann::json::parse(chrome_trace(*run.platform, run));
  std::vector<std::string> tracks;
  double stalled_us = 0;
  int most_in_flight = 0;
  for (const auto& event : trace["traceEvents"]) {
    if (event["name"] == "thread_name") tracks.push_back(event["args"]["name"]);
    if (event["name"] == "credit stall") stalled_us += event["dur"].get<double>();
    if (event["ph"] == "C")
      most_in_flight = std::max(most_in_flight, event["args"]["in_flight_bytes"].get<int>());
  }
  CHECK(tracks == std::vector<std::string>{"gpu0", "gpu1", "gpu0 -> gpu1"});
  CHECK(stalled_us == near(999 * 0.2));
  CHECK(most_in_flight == 6000);
  CHECK(trace["otherData"]["summarised"] == false);
}

TEST_CASE("a run with very many stalls is summarised under 20 MB, and says so") {
  const Simulated run =
      simulate("platform: hgx_h100\nstack: ideal\nworkload: {kind: collective, op: all_reduce, size: 32MiB}",
               {"platform.link_types.nvlink.buffer=1KB"}, {.exact = true, .timeline = true});
  const std::string trace = chrome_trace(*run.platform, run);
  CHECK(trace.size() < 20'000'000);
  CHECK(nlohmann::json::parse(trace)["otherData"]["summarised"] == true);
}

}  // namespace
}  // namespace icsim::test
