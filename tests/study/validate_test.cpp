#include <fmt/format.h>

#include "support/check.hpp"
#include "support/program.hpp"

namespace icsim::test {
namespace {

/// Writes what a scenario predicts as if it had been measured, each time multiplied by `factor` of its size.
json validate_own_times(const Workspace& work, const std::function<double(double)>& factor) {
  work.write("sizes.yaml",
             "platform: hgx_h100\nworkload: {kind: collective, op: all_gather, size: 1KiB..4GiB*4}\n");
  std::string table = "size,time_s\n";
  const json result = work.json_of("icsim sizes.yaml --json");
  for (const json& run : result["runs"])
    table += fmt::format("{},{}\n", run["size_bytes"].dump(),
                         run["time_s"].get<double>() * factor(run["size_bytes"]));
  work.write("times.csv", table);
  return work.json_of("icsim validate --platform hgx_h100 times.csv --op all_gather --ranks 8 --json");
}

TEST_CASE("validate predicts what a scenario does, and its errors are relative to the measurement") {
  const Workspace work;
  const json result = validate_own_times(work, [](double) { return 1.1; });
  CHECK(result["points"].size() == 12);
  CHECK(result["median_error"] == near(1 - 1 / 1.1));
  CHECK(result["p90_error"] == near(1 - 1 / 1.1));
  CHECK(result["curves"][0]["verdict"] == "agrees");
  CHECK_FALSE(work.has("icsim-out"));

  check_contains(work.output_of("icsim validate --platform hgx_h100 times.csv --op all_gather --ranks 8"),
                 "from 32 MiB");
  CHECK(work.has("icsim-out/validate/report.html"));
  const Ended unsure = work.run("icsim validate --platform hgx_h100 times.csv --op all_gather");
  CHECK(unsure.status == 2);
  check_contains(unsure.errors, "times.csv:2:1: cannot tell how many ranks ran; add a flag like --ranks 8");
}

TEST_CASE("validate tells a sick machine from another one") {
  const Workspace work;
  const auto verdict = [&](const std::function<double(double)>& factor) {
    return validate_own_times(work, factor)["curves"][0]["verdict"];
  };
  CHECK(verdict([](double) { return 11; }) == "sick");
  CHECK(verdict([](double size) { return size > 2e9 ? 2 : 1; }) == "sick");
  CHECK(verdict([](double) { return 1.6; }) == "differs");
  CHECK(verdict([](double size) { return size < 1e7 ? 2 : 1; }) == "differs");
  const json spiked = validate_own_times(work, [](double size) { return size == 4096 ? 3 : 1; })["curves"][0];
  CHECK(spiked["verdict"] == "agrees");
  check_contains(spiked["findings"][0], "slower at 4 KiB");
}

}  // namespace

}  // namespace icsim::test
