#include <cmath>

#include <fmt/format.h>

#include "icsim/core/random.hpp"
#include "support/collection.hpp"
#include "support/program.hpp"
#include "support/simulate.hpp"

namespace icsim::test {
namespace {

double fitted(const json& calibration, const std::string& key) {
  for (const json& value : calibration["values"]) {
    if (value["key"] == key) return value["value"];
  }
  return 0;
}

/// A factor with a deviation of 3 %, and for every twentieth point a factor of 3 as well.
double disturbance(std::uint64_t seed, std::size_t point) {
  double sum = 0;
  for (std::uint64_t draw = 0; draw < 12; ++draw)
    sum += static_cast<double>(scramble(seed, point * 12 + draw) % 1000) / 999;
  return (1 + 0.03 * (sum - 6)) * (point % 20 == seed % 20 ? 3 : 1);
}

TEST_CASE("α and B come back within 3 % from noisy times with outliers" * is_long) {
  constexpr double alpha = 1.4e-6;
  constexpr double rate = 19e9;
  const Workspace space;
  space.write(
      "true.yaml",
      "platform: {base: hgx_h100, link_types: {nvlink: {bandwidth: 19GB/s, software_overhead: 1.1us}}}\n"
      "workload: {kind: collective, op: all_reduce, size: 1KiB..8GiB*1.5}");
  const json nccl = space.json_of("icsim true.yaml --json")["runs"];
  for (const std::string stack : {"ideal", "nccl"}) {
    for (const std::uint64_t seed : {1, 7, 18}) {
      std::string table = "size,time_s\n";
      for (std::size_t i = 0; i < nccl.size(); ++i) {
        const double size = nccl[i]["size_bytes"];
        const double ring = 14 * (alpha + size / 8 / (18 * rate * 256 / 288));
        table +=
            fmt::format("{:.0f},{}\n", size,
                        (stack == "ideal" ? ring : nccl[i]["time_s"].get<double>()) * disturbance(seed, i));
      }
      space.write("times.csv", table);
      const json result = space.json_of(
          "icsim calibrate --platform hgx_h100 times.csv --op all_reduce --ranks 8 -o fitted.yaml --json "
          "--stack " +
          stack);
      INFO(stack, seed, result["values"].dump());
      CHECK(fitted(result, "link_types.nvlink.bandwidth") == near(rate, 0.03));
      CHECK(fitted(result, "link_types.nvlink.software_overhead") + 0.3e-6 == near(alpha, 0.03));
      CHECK(result["values"].size() == 2);
      check_contains(result["undetermined"].dump(), "link_types.network.bandwidth");
      CHECK(space.read("fitted.yaml").find("latency") == std::string::npos);
    }
  }
}

TEST_CASE("the example probe file calibrates to under 5 % on the sizes left out") {
  const Workspace space;
  space.write("probe.json", project_file("examples/h100_probe.json"));
  space.output_of("icsim import probe.json -o node.yaml");
  const json result =
      space.json_of("icsim calibrate --platform node.yaml probe.json -o elsewhere/fitted.yaml --json");
  CHECK(result["left_out"]["points"] > 15);
  CHECK(result["left_out"]["after"]["median_error"] < 0.05);
  // PyTorch, in the same run, copied 55.5 GB/s; PCIe adds 24 bytes to 256.
  CHECK(fitted(result, "link_types.pcie.bandwidth") == near(55.5e9 * 280 / 256, 0.02));
  CHECK(space.json_of("icsim validate --platform elsewhere/fitted.yaml probe.json --json")["median_error"] ==
        result["all"]["after"]["median_error"]);

  for (const char* input : {"probe.json", "node.yaml", "elsewhere/fitted.yaml"})
    check_contains(
        space.run(fmt::format("icsim calibrate --platform elsewhere/fitted.yaml probe.json -o {}", input))
            .errors,
        "is an input");
  space.write("empty.log", "nothing");
  CHECK(space.run("icsim calibrate --platform node.yaml probe.json empty.log -o half.yaml").status == 2);
  CHECK_FALSE(space.has("half.yaml"));
}

TEST_CASE("a calibration on one curve predicts other operations and larger clusters" * is_long) {
  if (skips_without_collection()) return;
  const Workspace space;
  space.output_of(fmt::format("ln -s '{}' logs; ln -s '{}' topo", collected("measurements/logs").string(),
                              collected("inputs/topo").string()));
  space.output_of("icsim calibrate --platform hgx_h100 logs/a100_8_all_reduce_1.log -o a100.yaml");
  for (const char* op : {"all_gather", "reduce_scatter"})
    CHECK(
        space.json_of(fmt::format("icsim validate --platform a100.yaml logs/a100_8_{0}_1.log --op {0} --json",
                                  op))["median_error"] < 0.12);

  space.output_of(
      "icsim import topo/gh200x4-nv6.txt --nics 4 --nic-rate 200Gb/s -o node.yaml && "
      "icsim calibrate --platform node.yaml logs/gh200_{4,8}_all_reduce_1.log -o gh200.yaml");
  const json result =
      space.json_of("icsim validate --platform gh200.yaml logs/gh200_64_all_reduce_1.log --json");
  std::vector<double> errors;
  for (const json& point : result["points"]) {
    if (point["size_bytes"] >= 256 << 20) errors.push_back(std::abs(point["error"].get<double>()));
  }
  std::ranges::sort(errors);
  CHECK(errors.at(errors.size() / 2) < 0.2);
}

}  // namespace

}  // namespace icsim::test
