#include "support/small_models.hpp"

namespace icsim::test {
namespace {

Seconds computing(const Simulated& run) {
  const Breakdown parts = run.step.value();
  return parts.compute[0] + parts.compute[1] + parts.compute[2];
}

TEST_CASE("two halves hide all exchanges but the last, or if those take longer, all compute but the first") {
  const std::string keys =
      "phase: prefill, batch: 16, context: 8192, routing: even, parallel: {ep: 8}, two_batch_overlap: true, "
      "measured: ";
  const Simulated fast = step_of(small_mixture, keys + "{all_to_all: 10us}");
  CHECK((fast.time - computing(fast)).value() == near(10e-6));
  // Four layers have two exchanges for each half. The first half's first attention and the head are exposed.
  const Simulated slow = step_of(small_mixture, keys + "{all_to_all: 10ms}");
  const double attention = (2 * 4 * mebi * 8192 + 2 * 1024 * 8192.0 * 8192) / 989.4e12;
  CHECK((slow.seconds() - 16 * 10e-3) == near(attention, 0.02));
}

TEST_CASE("halves of an odd number of sequences send no more than the whole") {
  const auto sent = [](const char* overlaps) {
    const Simulated run = step_of(
        small_mixture,
        fmt::format("batch: 24, context: 64, routing: even, parallel: {{ep: 8}}, two_batch_overlap: {}",
                    overlaps));
    return run.channels.front().payload.real();
  };
  CHECK(sent("true") == near(sent("false"), 0.001));
}

TEST_CASE("links that are faster than the thread blocks take no more from the operators beside them") {
  const auto time = [](const char* bandwidth) {
    return step_of("model: qwen3-235b-a22b",
                   "phase: prefill, dtype: fp8, batch: 8, context: 8192, routing: even, two_batch_overlap: "
                   "true, parallel: {ep: 8}",
                   {"stack=nccl", fmt::format("platform.link_types.nvlink.bandwidth={}", bandwidth)})
        .seconds();
  };
  CHECK(time("100GB/s") <= time("25GB/s") * 1.005);
}

TEST_CASE("communication under the host's launching is hidden") {
  const Simulated run =
      step_of(small_mixture, "phase: train, batch: 256, context: 512, routing: even, parallel: {ep: 8}",
              {"stack=nccl"});
  CHECK(run.step.value().communication < run.time / 100);
  CHECK(run.step.value().hidden_communication > run.time / 100);
}

TEST_CASE(
    "two-batch overlap sends the same bytes sooner in every phase, and a faster network is never slower") {
  for (const char* phase :
       {"phase: decode, batch: 8192, context: 2048", "phase: prefill, batch: 16, context: 8192",
        "phase: train, batch: 32, context: 8192"}) {
    INFO(phase);
    const std::string keys = fmt::format("{}, routing: even, parallel: {{ep: 16}}", phase);
    const auto run = [&](const char* more, const char* network = "1") {
      return step_of(small_mixture, keys + more,
                     {"nodes=2", "stack=vllm", fmt::format("platform.scale.bandwidth.network={}", network)});
    };
    const Simulated serial = run("");
    const Simulated paired = run(", two_batch_overlap: true");
    CHECK(static_cast<double>(sent_by_gpus(paired)) == near(static_cast<double>(sent_by_gpus(serial)), 1e-3));
    CHECK(paired.time < serial.time);
    CHECK(paired.step.value().communication < serial.step.value().communication);
    CHECK(run(", two_batch_overlap: true", "2").time <= paired.time);
  }
}

TEST_CASE("halves of a decode step each read the weights, so a small batch loses by them") {
  const std::string keys = "batch: 64, context: 8, routing: even, parallel: {ep: 2}";
  CHECK(computing(step_of(small_mixture, keys + ", two_batch_overlap: true")) /
            computing(step_of(small_mixture, keys)) ==
        near(2, 0.03));
  check_contains(program_of(small_mixture, "context: 8, two_batch_overlap: true").warnings.at(0),
                 "no effect");
  check_contains(
      error_of([&] { program_of(small_mixture, keys + ", two_batch_overlap: true, overlap: false"); }),
      "keep one of them");
}

TEST_CASE("overlapped steps take as long by default as when every packet moves" * is_long) {
  for (const char* keys :
       {"parallel: {ep: 4, pp: 2}, two_batch_overlap: true", "parallel: {ep: 2, dp: 2}, weights: sharded"}) {
    INFO(keys);
    const std::string yaml = step_yaml(
        "model: {layers: 2, hidden: 512, heads: 4, head_size: 128, feed_forward: 256, vocabulary: 64, "
        "experts: {count: 8, per_token: 2}}",
        fmt::format("phase: train, batch: 8, context: 1024, {}", keys));
    const Overrides real{"stack=vllm", "fidelity=packet"};
    CHECK(simulate(yaml, real).seconds() == near(simulate(yaml, real, {.exact = true}).seconds(), 0.01));
  }
}

TEST_CASE("TP's overlap hides a collective behind all but 1 / tp of its product") {
  const auto run = [](const char* time, bool overlaps) {
    return step_of(small_dense,
                   fmt::format("phase: prefill, context: 65536, parallel: {{tp: 4, sequence: true}}, "
                               "tp_overlap: {1}, measured: {{all_gather: {0}, reduce_scatter: {0}}}",
                               time, overlaps));
  };
  CHECK(run("1us", true).seconds() == near(run("1us", false).seconds() - 16 * 1e-6));
  const double products = 4 * 2 * 16 * mebi * 65536 / 4 / 989.4e12;
  CHECK(run("10ms", false).seconds() - run("10ms", true).seconds() == near(products * 3 / 4));
  check_contains(error_of([] {
                   program_of(small_dense, "phase: prefill, context: 8, parallel: {tp: 2}, tp_overlap: true");
                 }),
                 "add 'sequence: true'");
}

TEST_CASE("small layers of experts wait for the host's launches, unless they run in a graph") {
  const std::string keys = "phase: train, batch: 6, context: 64, routing: even, parallel: {ep: 2}";
  const Overrides slow_host{"stack=nccl", "platform.software.experts.launch=100ms"};
  const Simulated eager = simulate(step_yaml(small_mixture, keys), slow_host, {.timeline = true});
  // Each of three micro-batches passes four layers once forwards, and backwards at twice the cost.
  CHECK(eager.seconds() == near(3 * 4 * 3 * 0.1, 0.01));
  CHECK(eager.step.value().compute[2] / eager.time > 0.99);
  CHECK(eager.limit.kind == Limit::Kind::kernels);
  CHECK(step_of(small_mixture, keys, {"stack=vllm", slow_host[1]}).seconds() < 0.1);
}

TEST_CASE("training in 4 bits runs the layers' products at the 4-bit rate") {
  const auto products = [](const char* dtype, const char* platform) {
    return step_of(small_dense, fmt::format("phase: train, context: 65536, dtype: {}", dtype), {platform});
  };
  CHECK(products("nvfp4", "platform=hgx_b200").step.value().compute[0].value() ==
        near(6 * 65536 * mebi * (4 * 16 / 9000e12 + 1 / 2250e12)));
  check_contains(products("nvfp4", "platform=hgx_h100").notes.at(0), "no 4-bit arithmetic");
}

}  // namespace
}  // namespace icsim::test
