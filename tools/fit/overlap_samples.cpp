#include <fmt/core.h>

#include "fit/collection.hpp"
#include "fit/steps.hpp"
#include "icsim/core/text.hpp"
#include "icsim/core/yaml.hpp"
#include "icsim/engine/gpu_sharing.hpp"
#include "icsim/scenario/scenario.hpp"

namespace icsim::fit {
namespace {

/// Reads "product MxKxN" or "attention HEADSxTOKENS", both in 16 bits. Attention is causal, with heads of
/// 128.
Compute operator_named(const std::string& name) {
  const std::vector<std::string> words = split(name, ' ');
  std::vector<double> sizes;
  for (const std::string& size : split(words.at(1), 'x')) sizes.push_back(std::stod(size));
  if (words.front() == "attention") {
    const double width = sizes.at(0) * 128;
    return {.kind = ComputeKind::attention,
            .flops = Flops(2 * width * sizes.at(1) * sizes.at(1)),
            .bytes = Bytes(std::llround(8 * width * sizes.at(1)))};
  }
  const double elements = sizes.at(0) * sizes.at(1) + sizes.at(1) * sizes.at(2) + sizes.at(0) * sizes.at(2);
  return {.kind = ComputeKind::gemm,
          .flops = Flops(2 * sizes.at(0) * sizes.at(1) * sizes.at(2)),
          .bytes = Bytes(std::llround(2 * elements))};
}

struct Overlapped {
  std::string name;
  OperatorTime time;
  CopyLoad load;
  Seconds alone;
  Seconds beside;
};

}  // namespace

// Only ratios are fitted, so that the GPU's throttling and the operators' own errors cancel: an operator's
// time beside the blocks over its time alone, and the blocks' rate over their rate beside the operator that
// uses the memory least.
void add_overlaps(const TextFile& file, std::vector<StepSample>& samples) {
  const Scenario scenario = read_scenario(
      ScenarioFile("overlap",
                   {parse_yaml("{platform: hgx_h100, workload: {kind: compute, time: 0s}}", "an H100")})
          .resolved_with({}));
  const Device gpu = scenario.platform->device(scenario.platform->gpus().front());
  const Costs& bundled = scenario.platform->software().costs;
  std::vector<Overlapped> rows;
  for (const Record& row : records_of(file)) {
    const auto number = [&](const char* key) { return std::stod(row.at(key).text); };
    const std::string& name = row.at("operator").text;
    rows.push_back({name,
                    operator_time(operator_named(name), 0, gpu, &bundled, Launch::graph),
                    {number("copying_blocks"), Rate(number("copy_bytes_per_s"))},
                    Seconds(number("alone_us") * 1e-6),
                    Seconds(number("beside_us") * 1e-6)});
  }
  const auto add = [&](const char* set, const Overlapped& row, Seconds measured,
                       const std::function<Seconds(const Costs&)>& price) {
    samples.push_back({.set = set,
                       .family = row.name,
                       .name = fmt::format("{} and {} blocks", row.name, row.load.blocks),
                       .measured = measured,
                       .predicted = price(bundled),
                       .price = price});
  };
  for (const Overlapped& row : rows) {
    add("an operator beside a collective", row, row.beside, [row, gpu](const Costs& costs) {
      return row.alone * (time_beside(row.time, row.load, gpu, &costs) / row.time.time());
    });
    const Overlapped& lightest = *std::ranges::min_element(rows, {}, [&](const Overlapped& other) {
      return std::pair(other.load.blocks != row.load.blocks, other.time.bounds.memory / other.time.time());
    });
    if (&lightest == &row) continue;
    constexpr Bytes some{1 << 20};
    add("a collective beside an operator", row, some / row.load.rate,
        [row, lightest, some](const Costs& costs) {
          return some / lightest.load.rate *
                 (copy_slowdown(row.time, costs) / copy_slowdown(lightest.time, costs));
        });
  }
}

}  // namespace icsim::fit
