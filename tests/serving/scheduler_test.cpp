#include "icsim/serving/instance.hpp"
#include "support/check.hpp"

namespace icsim::test {
namespace {

/// Its KV cache has room for so many tokens.
struct PlainModel final : ServedModel {
  explicit PlainModel(double tokens) : room(tokens) { stages.resize(1); }

  AttentionWork decoding(std::size_t /*context*/) const override { return {}; }
  AttentionWork prefilling(std::size_t /*cached*/, std::size_t /*tokens*/) const override { return {}; }
  Compute attention(const AttentionWork& /*work*/, double /*tokens*/, std::size_t /*stage*/) const override {
    return {};
  }
  Compute head(std::size_t /*sequences*/) const override { return {}; }
  double kv_share(std::size_t length) const override { return static_cast<double>(length) / room; }
  Bytes kv_bytes(std::size_t /*length*/, std::size_t /*first*/, std::size_t /*end*/) const override {
    return {};
  }
  Program write(std::span<const std::size_t> /*gpus*/, std::size_t /*stage*/, StagePart /*part*/,
                const StageWork& /*work*/) const override {
    return {};
  }

  double room;
};

/// A step takes a second, and the tokens of each are noted.
struct Stepper final : serving::StepRunner {
  void run(std::size_t /*stage*/, const serving::StepWork& work, OnEnd on_end) override {
    tokens.push_back(work.ranks.front().tokens);
    clock.at(clock.now() + Seconds(1), on_end);
  }
  void send(std::size_t /*stage*/, const serving::StepWork& /*work*/, OnEnd on_end) override { on_end(); }
  void abandon() override { tokens.clear(); }

  /// Serves prompts and outputs that all arrive at once.
  void serve(double room, std::size_t most_tokens,
             const std::vector<std::pair<std::size_t, std::size_t>>& requests) {
    const ServingPool pool{
        .model = std::make_shared<PlainModel>(room), .most_running = 8, .most_tokens = most_tokens};
    serving::Instance instance(pool, clock, *this,
                               {[&](std::size_t request) { firsts[request] = clock.now().value(); },
                                [&](std::size_t request) { finishes[request] = clock.now().value(); }});
    for (std::size_t i = 0; i < requests.size(); ++i)
      instance.enqueue({i, 0, requests[i].first, requests[i].second, 0});
    clock.run();
    preemptions = instance.preemptions;
  }

  Clock clock;
  std::vector<double> tokens;
  std::map<std::size_t, double> firsts;
  std::map<std::size_t, double> finishes;
  std::size_t preemptions = 0;
};

TEST_CASE("prompts take what decoding leaves of a step's tokens") {
  Stepper run;
  run.serve(1e6, 100, {{30, 6}, {250, 2}});
  // The second prompt gets 70, 99 and 81 tokens.
  CHECK(run.tokens == std::vector<double>{100, 100, 82, 2, 1, 1});
  CHECK(run.firsts == std::map<std::size_t, double>{{0, 1}, {1, 3}});
  CHECK(run.finishes == std::map<std::size_t, double>{{0, 6}, {1, 4}});
}

TEST_CASE("caches are admitted as they are, and the younger is prefilled again when they outgrow the room") {
  Stepper run;
  run.serve(104.5, 1000, {{50, 6}, {50, 6}});
  // After two steps of decoding the caches have 104 tokens. The second then has 52 and the token that it last
  // made.
  CHECK(run.tokens == std::vector<double>{100, 2, 2, 1, 1, 1, 53, 1, 1});
  CHECK(run.preemptions == 1);
  CHECK(run.firsts.at(1) == 1);
  CHECK(run.finishes == std::map<std::size_t, double>{{0, 6}, {1, 9}});
}

}  // namespace
}  // namespace icsim::test
