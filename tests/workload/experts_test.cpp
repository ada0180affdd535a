#include <fmt/format.h>

#include "icsim/workload/llm/routing.hpp"
#include "icsim/workload/model.hpp"
#include "support/simulate.hpp"

namespace icsim::test {
namespace {

Simulated qwen(const std::string& keys, const Overrides& overrides = {}) {
  return simulate(fmt::format("platform: hgx_h100\nstack: ideal\nfidelity: analytic\nworkload: {{kind: llm, "
                              "model: qwen3-235b-a22b, {}}}",
                              keys),
                  overrides);
}

TEST_CASE("CAP-1 to CAP-6: Qwen3-235B's weights and KV cache") {
  const MemoryUse one = qwen("context: 8192").step.value().memory;
  CHECK(one.weights == Bytes(470'187'269'120));
  CHECK(one.kv_cache == Bytes(192'512) * 8192);
  CHECK(one.total() == Bytes(473'911'811'072));
  CHECK_FALSE(one.fits());
  check_contains(qwen("context: 8192").warnings.at(0), "a layout that fits: EP8, TP2 x EP4");
  const StepResult eight =
      qwen("context: 8192, parallel: {tp: 8}", {"platform.devices.gpu.memory=80GB"}).step.value();
  CHECK(eight.memory.weights == Bytes(58'959'617'024));
  CHECK(eight.memory.total() == Bytes(61'501'365'248));
  CHECK(eight.facts.largest_batch == 47);
}

TEST_CASE("ROOF-1 to ROOF-3: one token reads 8 experts, and 8,192 tokens compute on all") {
  CHECK(qwen("context: 1").each("experts") == near(90.1462e-6));
  CHECK(qwen("context: 1", {"platform.scale.memory_bandwidth=1000"}).each("experts") == near(0.305225e-6));
  CHECK(qwen("phase: prefill, context: 8192").each("experts") == near(2.50041e-3));
  CHECK(qwen("phase: prefill, context: 8192", {"platform.scale.flops=1000"}).each("experts") ==
        near(1.44234e-3));
  // Each of two GPUs sends a whole buffer in each of 188 all-reduces.
  CHECK(sent_by_gpus(qwen("context: 1, parallel: {tp: 2}")) == 2 * 188 * 8192);
  CHECK(sent_by_gpus(qwen("phase: prefill, context: 8192, parallel: {tp: 2}")) ==
        std::int64_t{2} * 188 * (64 << 20));
}

TEST_CASE("a hot expert sets the finish time, by its GPU's arithmetic and by its links") {
  const std::string keys = "phase: prefill, batch: 8, context: 1024, parallel: {ep: 8}, routing: ";
  const Simulated hot = qwen(keys + "{kind: hot, expert: 40}", {"fidelity=packet"});
  // Every token passes it, and 7 more of the other 127 experts, of which its GPU has 15.
  const double tokens = 8192 * (1 + 7.0 * 15 / 127);
  CHECK(hot.each("experts") == near(tokens * 37'748'736 / 989.4e12, 0.02));
  CHECK(hot.each("dispatch") == near(tokens * 7 / 8 * 8192 / 400e9, 0.04));
  CHECK(hot.seconds() > qwen(keys + "uniform").seconds() * 1.3);
  const ChannelUse& worst = *hot.worst_channels().front();
  CHECK(worst.stalled > Seconds());
  check_contains(hot.platform->channel_name(worst.causes.at(0).root), "gpu2");
}

TEST_CASE("FP8 halves a dispatch, and forwarding sends a token to each node once") {
  const std::string keys = "batch: 4096, context: 1, parallel: {ep: 16}";
  const auto network_bytes = [&](const std::string& more) {
    return qwen(keys + more, {"nodes=2"}).link("nic0 -> leaf0").payload.real() / 94 / 256 / 8192;
  };
  // A token has 4 of its 8 experts in the other node, and misses that node once in 320 times.
  CHECK(network_bytes("") == near(4 + 4, 0.05));
  CHECK(network_bytes(", dispatch_dtype: fp8") == near(4 * 33 / 64.0 + 4, 0.05));
  CHECK(network_bytes(", dispatch: forwarded") == near(1 + 1, 0.01));
}

TEST_CASE("given counts are the experts' loads, however many experts a token picks") {
  std::vector<double> counts(64, 9);
  counts[0] = 63;
  for (const std::size_t groups : {1, 8}) {
    const ExpertLoad load =
        route_tokens({.kind = Routing::Kind::counts, .counts = counts},
                     {.count = 64, .per_token = 8, .groups = groups, .groups_per_token = (groups + 1) / 2},
                     std::vector<double>(64, 500), std::vector<std::size_t>(64));
    CHECK(load.tokens[0] == near(0.1 * 8 * 32'000, 0.02));
    CHECK(load.tokens[63] == near(0.9 / 63 * 8 * 32'000, 0.05));
  }
}

TEST_CASE("routing follows Zipf's law or given counts, keeps to its groups, and repeats with its seed") {
  const Model::Experts experts{.count = 4, .per_token = 1};
  const std::vector<double> tokens(4, 4000);
  const std::vector<std::size_t> domains(4);
  const ExpertLoad zipf = route_tokens({Routing::Kind::zipf}, experts, tokens, domains);
  for (std::size_t rank = 0; rank < 4; ++rank)
    CHECK(zipf.tokens[rank] == near(16'000 * 12.0 / 25 / static_cast<double>(rank + 1), 0.06));
  CHECK(zipf.copies == route_tokens({Routing::Kind::zipf}, experts, tokens, domains).copies);
  CHECK(zipf.copies !=
        route_tokens({.kind = Routing::Kind::zipf, .seed = 1}, experts, tokens, domains).copies);
  const ExpertLoad given =
      route_tokens({.kind = Routing::Kind::counts, .counts = {3, 0, 1, 0}}, experts, tokens, domains);
  CHECK(given.tokens[0] == near(12'000, 0.02));
  CHECK(given.active_experts == std::vector<double>{1, 0, 1, 0});
  const ExpertLoad grouped = route_tokens({}, {.count = 4, .per_token = 2, .groups = 2}, tokens, domains);
  CHECK(grouped.tokens[0] == grouped.tokens[1]);
}

}  // namespace

}  // namespace icsim::test
