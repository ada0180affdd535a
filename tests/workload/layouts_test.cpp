#include <fmt/format.h>

#include "icsim/workload/llm/parallel.hpp"
#include "support/simulate.hpp"

namespace icsim::test {
namespace {

constexpr double layer_weights = 12.0 * 1024 * 1024;
constexpr double vector_bytes = 512 * 2048;

/// Trains 8 layers with next to no head, on GPUs whose memory costs no time.
Simulated train(const std::string& keys, const std::string& wire = "bandwidth: 1000TB/s",
                const Overrides& overrides = {}, const RunOptions& options = {}) {
  return simulate(fmt::format(R"(
platform:
  link_types: {{wire: {{{}}}}}
  devices: {{gpu: {{kind: gpu, count: 8, flops_16bit: 10TFLOP/s, memory_bandwidth: 1000TB/s, multiprocessors: 32}}, sw: {{kind: switch}}}}
  links: [{{between: [gpu, sw], type: wire}}]
stack: ideal
workload: {{kind: llm, phase: train, context: 512, {},
           model: {{layers: 8, hidden: 1024, heads: 8, head_size: 128, feed_forward: 4096, vocabulary: 1, gated: false}}}})",
                              wire, keys),
                  overrides, options);
}

TEST_CASE("a pipeline's bubble is (pp - 1) / virtual stages micro-batches long") {
  const double one = train("batch: 1").seconds();
  // Two FLOPs a weight and token forwards, and four backwards; causal attention, with its scores worked out
  // twice.
  CHECK(one == near(8 * (6 * layer_weights * 512 + 3.5 * 4096 * 512 * 513 / 2) / 10e12, 1e-3));
  for (const int chunks : {1, 2}) {
    const Simulated run = train(fmt::format("batch: 8, parallel: {{pp: 4, virtual_stages: {}}}", chunks));
    CHECK(run.seconds() == near((8 + 3.0 / chunks) * one / 4, 1e-3));
    CHECK(run.step.value().bubble.value() == near(3.0 / chunks * one / 4, 1e-2));
    CHECK(static_cast<double>(sent_by_gpus(run)) == 2 * 8 * (4 * chunks - 1) * vector_bytes);
  }
  CHECK(train("batch: 1, recompute: full").step.value().compute[0].value() ==
        near(8 * 8 * layer_weights * 512 / 10e12, 1e-3));
}

TEST_CASE("communication that compute partly hides is not taken for the bubble") {
  const StepResult step = train("batch: 32, parallel: {tp: 4, pp: 2}", "bandwidth: 2GB/s").step.value();
  const Seconds busy = step.compute[0] + step.compute[1] + step.communication;
  CHECK(step.hidden_communication > Seconds());
  // One micro-batch, and in each turn the wait while the stage's own output travels to the other.
  CHECK(step.bubble.value() == near(busy.value() / 32 + 32 * vector_bytes / 4 / 2e9, 0.1));
}

TEST_CASE("uneven stages spare the ends, and the fullest sets the pace") {
  std::vector<std::size_t> sizes;
  for (std::size_t chunk = 0; chunk < 16; ++chunk)
    sizes.push_back(layers_of_chunk(126, 16, chunk).end - layers_of_chunk(126, 16, chunk).first);
  CHECK(sizes == std::vector<std::size_t>{7, 8, 8, 8, 8, 8, 8, 8, 8, 8, 8, 8, 8, 8, 8, 7});
  CHECK(train("batch: 300, parallel: {pp: 3}").seconds() ==
        near(300 * train("batch: 1").seconds() * 3 / 8, 0.01));
}

TEST_CASE("each kind of parallelism sends what its closed form says") {
  const auto sent = [](const std::string& keys) {
    return static_cast<double>(sent_by_gpus(train(keys))) / 4;
  };
  const double gradients = 2 * (8 * (layer_weights + 2048) + 2048) * 2 * 3 / 4;
  CHECK(sent("batch: 1, parallel: {tp: 4}") == 8 * 4 * vector_bytes * 2 * 3 / 4);
  // Each of the two blocks also gathers its input again in the backward pass.
  CHECK(sent("batch: 1, parallel: {tp: 4, sequence: true}") == 8 * 10 * vector_bytes * 3 / 4);
  CHECK(sent("batch: 4, parallel: {dp: 4}") == near(gradients));
  CHECK(sent("batch: 4, parallel: {dp: 4}, optimizer: replicated, bucket: 1MiB") == near(gradients));
  // K and V of a quarter of the tokens make three hops, and twice as much goes back.
  CHECK(sent("batch: 1, parallel: {cp: 4}") == near(gradients + 8 * 3 * 3 * 2 * vector_bytes / 4));
}

TEST_CASE("training's memory follows Korthikanti's formulas, and the optimiser is sharded") {
  const auto memory = [](const std::string& keys) {
    return train("attention: unfused, batch: 2, " + keys).step.value().memory;
  };
  const double unit = 8.0 * 512 * 1024;
  CHECK(memory("parallel: {tp: 4}").activations.real() ==
        near(unit * (10 + 24.0 / 4 + 5.0 * 8 * 512 / 1024 / 4), 1e-3));
  CHECK(memory("parallel: {tp: 4, sequence: true}, recompute: selective").activations.real() ==
        near(unit * 34 / 4, 1e-3));
  CHECK(memory("parallel: {dp: 2}").optimizer.real() == near(8 * layer_weights * (4 + 12.0 / 2), 1e-3));
  CHECK(memory("parallel: {dp: 2}, optimizer: replicated").optimizer.real() ==
        near(8 * layer_weights * 16, 1e-3));
}

TEST_CASE("overlap hides gradients behind compute, which it slows, and the breakdown sums to the step") {
  const std::string keys = "batch: 4, parallel: {dp: 4}, bucket: 8MiB, overlap: ";
  const StepResult serial = train(keys + "false", "bandwidth: 20GB/s", {"stack=nccl"}).step.value();
  const Simulated run = train(keys + "true", "bandwidth: 20GB/s", {"stack=nccl"});
  const StepResult& step = run.step.value();
  CHECK(step.communication < serial.communication / 4);
  CHECK(step.compute[0] > serial.compute[0] * 1.01);
  CHECK((step.communication + step.hidden_communication).value() == near(serial.communication.value(), 0.01));
  Seconds sum;
  for (const Seconds part : step.parts()) sum += part;
  CHECK(sum.value() == near(run.seconds()));
}

TEST_CASE("collectives that are solved once give the time of those that are moved, also where they meet") {
  for (const char* layout : {"{tp: 2, dp: 2, pp: 2}", "{tp: 2, cp: 2, dp: 2, sequence: true}"}) {
    const std::string keys = fmt::format("batch: 4, bucket: 8MiB, parallel: {}", layout);
    const std::string wire = "bandwidth: 10GB/s, latency: 1us, payload: 16KiB";
    const Simulated booked = train(keys, wire);
    const Simulated moved = train(keys, wire, {}, {.exact = true});
    CHECK(booked.seconds() == near(moved.seconds(), 0.03));
    CHECK(sent_by_gpus(booked) == sent_by_gpus(moved));
  }
}

TEST_CASE("an invalid layout says which are valid") {
  for (const auto& refusal : {std::pair{"batch: 1, parallel: {tp: 3}", "use one of 1, 2, 4, 8"},
                              {"batch: 1, parallel: {ep: 2}", "has 0 experts"},
                              {"batch: 6, parallel: {dp: 4}", "a multiple of 4, like 8"},
                              {"batch: 1, parallel: {pp: 9}", "to 8 at most"},
                              {"batch: 4, parallel: {tp: 4, dp: 4}", "raise 'nodes' to 2"},
                              {"batch: 1, routing: zipf", "no effect on a model with no experts"}})
    check_contains(error_of([&] { train(refusal.first); }), refusal.second);
}

}  // namespace

}  // namespace icsim::test
