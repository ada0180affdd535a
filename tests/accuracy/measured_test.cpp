#include <fmt/format.h>

#include "icsim/core/text.hpp"
#include "support/check.hpp"
#include "support/collection.hpp"
#include "support/program.hpp"
#include "support/simulate.hpp"

namespace icsim::test {
namespace {

/// The percentages of each row of some Markdown tables, by the row's first cell.
std::map<std::string, std::vector<double>> percentages(const std::string& markdown) {
  std::map<std::string, std::vector<double>> rows;
  for (const std::string& line : split(markdown, '\n')) {
    const std::vector<std::string> cells = split(line, '|');
    for (const std::string& cell : cells) {
      if (line.starts_with('|') && trimmed(cell).ends_with(" %"))
        rows[std::string(trimmed(cells[1]))].push_back(std::stod(cell));
    }
  }
  return rows;
}

/// These sets have only their runs on up to 64 GPUs here, so each is held to its target and not to the page.
const std::map<std::string, double> training_targets{{"dense training", 6},
                                                     {"FSDP training", 12},
                                                     {"training of few large experts", 10},
                                                     {"training of many small experts", 20}};

/// The errors that the fitting tool finds, which must be no worse than docs/accuracy.md says.
std::map<std::string, std::vector<double>> checked_errors(const std::string& table) {
  auto found = percentages(
      Workspace().output_of(fmt::format("icsim-fit {} '{}'", table, collected("measurements").string())));
  const auto stated = percentages(project_file("docs/accuracy.md"));
  for (const auto& row : found) {
    const auto& [name, errors] = row;
    INFO(std::string(row.first));
    REQUIRE(stated.contains(name));
    for (std::size_t i = 0; i < errors.size() && !training_targets.contains(name); ++i)
      CHECK(errors[i] <= stated.at(name).at(i) + 0.15);
  }
  return found;
}

TEST_CASE("the steps' errors meet their targets") {
  if (skips_without_collection()) return;
  const auto found = checked_errors("steps quick");
  for (const auto& [name, median] : training_targets) CHECK(found.at(name).at(0) <= median);
  for (const auto& [name, median] : {std::pair{"vLLM decode", 7},
                                     {"NeMo training", 7},
                                     {"a layer's products", 4},
                                     {"a layer's attention", 15},
                                     {"a layer's grouped products", 15},
                                     {"dispatch and combine", 15},
                                     {"DeepEP", 15}})
    CHECK(found.at(name).at(0) <= median);
  CHECK(found.at("GPT training").at(1) <= 3.6);
}

TEST_CASE("the presets of networks follow their curves on up to 16 GPUs") {
  if (skips_without_collection()) return;
  const auto found = checked_errors("networks quick");
  for (const char* name :
       {"roce, `b200_16_all_reduce_1`", "efa, `h100_16_all_reduce_2`", "slingshot, `gh200_8_all_reduce_1`"})
    CHECK(found.at(name).at(0) <= 20);
}

TEST_CASE("the serving runs with few clients meet their targets") {
  if (skips_without_collection()) return;
  const auto found = percentages(
      Workspace().output_of(fmt::format("icsim-fit serving quick '{}'", collected("measurements").string())));
  CHECK(found.at("time for each token").at(0) <= 10);
  CHECK(found.at("first token, one pool").at(0) <= 25);
  CHECK(found.at("tokens a second, disaggregated").at(0) <= 20);
}

TEST_CASE("DeepSeek-V3 trains in about its published time, with its all-to-alls hidden") {
  // DeepSeek's step took 19.9 s on 2,048 H800s (arXiv 2505.09343, table 4).
  const Simulated run = simulate(
      "platform: hgx_h800\nnodes: 256\nworkload: {kind: llm, model: deepseek-v3, phase: train, dtype: fp8, "
      "batch: 15360, context: 4096, routing: even, two_batch_overlap: true, parallel: {ep: 64, pp: 16, dp: "
      "2}}",
      {}, {.textbook = false});
  const StepResult step = run.step.value();
  CHECK(run.seconds() == near(19.9, 0.15));
  CHECK(step.communication < (step.communication + step.hidden_communication) / 10);
  CHECK(step.memory.fits());
}

TEST_CASE("the collectives' errors meet their targets") {
  if (skips_without_collection()) return;
  const auto found = checked_errors("collectives accuracy");
  for (const auto& [name, errors] : found) CHECK((!name.ends_with("H100s") || errors.at(0) <= 10));
  const std::vector<double>& one = found.at("all, one node");
  const std::vector<double>& several = found.at("all, several nodes");
  CHECK((one.at(0) <= 5 && one.at(1) <= 15 && one.back() <= 4));
  CHECK((several.at(0) <= 6 && several.at(1) <= 25));
}

TEST_CASE("single measured times hold, also where the collection is missing") {
  struct Measured {
    const char* platform;
    int nodes;
    const char* stack;
    const char* workload;
    double microseconds;
  };
  const std::vector<Measured> figures{
      // NVIDIA/dgxc-benchmarking, nccl/README.md.
      {"hgx_h100", 1, "nccl", "op: all_reduce, size: 8KiB", 17.4},
      {"hgx_h100", 1, "nccl", "op: all_reduce, size: 16MiB", 123.8},
      {"hgx_h100", 1, "nccl", "op: all_reduce, size: 1GiB", 4029},
      // ai-dynamo/aiconfigurator's tables.
      {"hgx_h100", 1, "nccl", "op: all_to_all, size: 32MiB", 124.9},
      {"hgx_h100", 1, "vllm", "op: all_reduce, size: 16KiB", 5.3},
      {"hgx_b200", 1, "nccl", "op: all_gather, size: 32MiB", 113.8},
      {"hgx_b200", 1, "nccl", "op: all_reduce, ranks: 2, size: 64KiB", 11.3},
      {"dgx_a100", 1, "nccl", "op: reduce_scatter, size: 32MiB", 210},
      {"dgx_a100", 1, "vllm", "op: all_reduce, size: 4MiB", 45.4},
      // xxrjun/nccl-tests-cluster.
      {"hgx_h100", 10, "nccl", "op: all_reduce, ranks: 40, size: 128MiB", 1752},
      {"hgx_h100", 10, "nccl", "op: all_to_all, ranks: 10, size: 32MiB", 792.6},
      // dstackai/dstack, on Nebius.
      {"hgx_h100", 2, "nccl", "op: all_reduce, size: 16KiB", 37.2},
      {"hgx_h100", 2, "nccl", "op: all_reduce, size: 32MiB", 274.2}};
  for (const Measured& each : figures) {
    const std::string yaml =
        fmt::format("platform: {}\nnodes: {}\nstack: {}\nworkload: {{kind: collective, {}}}", each.platform,
                    each.nodes, each.stack, each.workload);
    CAPTURE(yaml);
    CHECK(simulate(yaml).seconds() == near(each.microseconds * 1e-6, 0.08));
  }
}

}  // namespace

}  // namespace icsim::test
