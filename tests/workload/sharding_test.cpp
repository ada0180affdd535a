#include "support/small_models.hpp"

namespace icsim::test {
namespace {

const std::string on_eight = "phase: train, parallel: {dp: 8}, weights: sharded";

TEST_CASE("FSDP gathers the weights for each pass, and reduces their gradients after each backward one") {
  const auto sent = [](const std::string& keys) {
    return static_cast<double>(sent_by_gpus(step_of(small_dense, on_eight + ", context: 64, " + keys))) / 7;
  };
  // A micro-batch moves the layers three times. The head stays between forward and backward, and the
  // embedding from one micro-batch to the next, so each moves twice, and the embedding once more at the
  // start.
  CHECK(sent("batch: 8") == near((3 * 64 + 2 * 2 + 1) * 2 * mebi, 1e-3));
  CHECK(sent("batch: 24") == near((3 * (3 * 64 + 2 * 2) + 1) * 2 * mebi, 1e-3));
  CHECK(sent("batch: 8, dtype: fp8") == near((2 * 64 + (64 + 2 * 2 + 1) * 2) * mebi, 1e-3));
}

TEST_CASE("FSDP's prefetching hides all but its first and last exchanges behind long layers") {
  const std::string keys = on_eight + ", batch: 32, context: 32768";
  const Simulated serial = step_of(small_dense, keys + ", overlap: false");
  const Simulated ahead = step_of(small_dense, keys);
  // Of a micro-batch's 12 exchanges of a layer, the embedding hides neither the first nor the last.
  CHECK(ahead.step.value().communication / serial.step.value().communication == near(2 / 12.0, 0.4));
  // A step with no work to speak of takes as long as its traffic.
  const std::string idle = on_eight + ", batch: 32, context: 1";
  const Overrides slow{"platform.scale.bandwidth.nvlink=0.01"};
  CHECK(step_of(small_dense, idle, slow).seconds() ==
        near(step_of(small_dense, idle + ", overlap: false", slow).seconds(), 0.01));
}

TEST_CASE("sharded weights keep a share of everything, and two layers whole") {
  const MemoryUse memory = program_of(small_dense, on_eight + ", batch: 8, context: 64").memory.value();
  CHECK(memory.weights.real() == near((66 / 8.0 + 2 * 16) * 2 * mebi, 1e-3));
  CHECK(memory.optimizer.real() == near((66 / 8.0 * (4 + 12) + 16 * 4) * mebi, 1e-3));
  check_contains(error_of([] { program_of(small_dense, "context: 8, weights: sharded"); }),
                 "except in training");
  check_contains(
      error_of([] { program_of(small_dense, on_eight + ", batch: 8, context: 8, optimizer: replicated"); }),
      "sharded weights have a sharded optimiser");
}

TEST_CASE(
    "in a pipeline, sharded weights are gathered once, and gradients reduced after each turn of a chunk") {
  const auto count = [](const Program& program, std::string_view operation) {
    return std::ranges::count(program.tasks, operation, &Task::operation);
  };
  const Program program = program_of(
      small_dense,
      "phase: train, batch: 12, context: 64, weights: sharded, parallel: {dp: 2, pp: 2, virtual_stages: 2}");
  // There are four layers, the embedding and the head, and six micro-batches make three turns.
  CHECK(count(program, "all-gather of weights") == 6);
  CHECK(count(program, "reduce-scatter of gradients") == 6 * 3);
}

TEST_CASE("a training step that does not fit gets advice that works, and keeps TP inside a node") {
  const auto program = [](const char* model, const std::string& keys, const char* nodes) {
    return program_of(fmt::format("model: {}", model), "phase: train, context: 8192, " + keys, {nodes});
  };
  const std::string wide = "batch: 64, parallel: {tp: 8, dp: 4, sequence: true}";
  const std::string advice = program("llama-3.1-70b", wide, "nodes=8").warnings.at(0);
  check_contains(advice, "; set 'weights: sharded', or set 'recompute: full', or raise pp to");
  CHECK(advice.find("raise tp") == std::string::npos);
  CHECK(program("llama-3.1-70b", wide + ", weights: sharded", "nodes=8").warnings.empty());
  check_contains(program("llama-3.1-70b", "batch: 32, parallel: {dp: 32}", "nodes=4").warnings.at(0),
                 "; set 'weights: sharded' and set 'recompute: full'");
  check_contains(program("llama-3.1-405b", "batch: 8, parallel: {dp: 8}", "nodes=1").warnings.at(0),
                 "; add nodes");
  const Program long_context = program_of(
      "model: llama-3.1-8b", "phase: train, context: 262144, batch: 16, parallel: {dp: 16}", {"nodes=2"});
  check_contains(long_context.warnings.at(0), " with dp ");
}

TEST_CASE("the fullest GPU keeps the rows of its hot expert") {
  const auto activations = [](const char* routing) {
    return program_of(small_mixture,
                      fmt::format("phase: train, batch: 8, context: 1024, parallel: {{ep: 8}}, routing: {}",
                                  routing))
        .memory.value()
        .activations.real();
  };
  // The first rank has the hot expert and one of the other 15, where an even share is a quarter of a row a
  // token.
  const double more_rows = 8 * (1 + 1.0 / 15) - 2;
  CHECK(activations("hot") - activations("even") == near(4 * 1024 * more_rows * (2 * 4096 + 1024) * 2));
}

TEST_CASE("training gathers split inputs again, and sends gradients as wide as asked") {
  const auto sent = [](const std::string& keys) {
    double bytes = 0;
    for (const Task& task : program_of(small_dense, "context: 1024, " + keys).tasks) {
      if (const auto* collective = std::get_if<Collective>(&task.work))
        bytes += collective->size.real() * static_cast<double>(collective->repeats);
    }
    return bytes;
  };
  const std::string split = "parallel: {tp: 8, sequence: true}, phase: ";
  CHECK(sent(split + "train") == near(sent(split + "prefill") * 10 / 4));
  const std::string replicas = "phase: train, batch: 8, parallel: {dp: 8}";
  CHECK(sent(replicas + ", gradient_dtype: fp32") == near(sent(replicas) * 6 / 4));
}

}  // namespace
}  // namespace icsim::test
