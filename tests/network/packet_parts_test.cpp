#include <map>

#include "icsim/network/packet/arbiter.hpp"
#include "icsim/network/packet/ring.hpp"
#include "support/random_platform.hpp"
#include "support/simulate.hpp"

// A multimap keeps equal keys in the order in which they came, which makes it the model of these queues.
namespace icsim::test {
namespace {

struct Numbered {
  std::uint64_t key = 0;
  int number = 0;
};

TEST_CASE("the timing wheel gives its items by key, and then in the order in which they came") {
  for (unsigned seed = 0; seed < 56; ++seed) {
    Dice dice(seed);
    packet::TimingWheel<Numbered> wheel;
    std::multimap<std::uint64_t, int> model;
    std::vector<Numbered> taken;
    for (int number = 0; number < 600 || !model.empty();) {
      for (int count = number < 600 ? dice.between(1, 4) : 0; count > 0; --count) {
        // The seed is the most bits by which an item lies ahead, so every level has its turn.
        const auto ahead = static_cast<std::uint64_t>(dice.between(0, 3))
                           << dice.between(0, static_cast<int>(seed));
        wheel.add({wheel.present() + ahead, number});
        model.emplace(wheel.present() + ahead, number++);
      }
      const std::uint64_t key = model.begin()->first;
      REQUIRE_FALSE(wheel.take_below(key, taken));
      REQUIRE(wheel.take_below(key + 1, taken));
      REQUIRE(wheel.present() == key);
      REQUIRE(taken.size() == model.count(key));
      for (const Numbered& item : taken) REQUIRE(item.number == model.extract(model.begin()).mapped());
    }
    CHECK(wheel.empty());
  }
}

TEST_CASE(
    "queues join an arbiter's round by their times, and then in the order in which they were expected") {
  Dice dice(1);
  packet::Arena memory;
  packet::Arbiter arbiter(1, memory);
  std::vector<packet::Queue> queues(3000);
  std::multimap<Picoseconds, const packet::Queue*> model;
  Picoseconds now;
  for (packet::Queue& queue : queues) {
    const Picoseconds ready = now + Picoseconds(dice.between(0, 5));
    arbiter.expect(queue, ready);
    model.emplace(ready, &queue);
    REQUIRE(arbiter.next_expected() == model.begin()->first);
    if (dice.between(0, 2) > 0) continue;
    now += Picoseconds(dice.between(0, 4));
    arbiter.admit(now);
    for (; !model.empty() && model.begin()->first <= now; arbiter.take_turn(0))
      REQUIRE(arbiter.next_in(0) == model.extract(model.begin()).mapped());
    REQUIRE_FALSE(arbiter.has_ready());
  }
}

TEST_CASE("a ring keeps its order while it grows and wraps around") {
  packet::Arena memory;
  packet::Ring<int> ring;
  for (int pushed = 0, popped = 0; pushed < 300;) {
    for (int count = 0; count < 3; ++count) ring.push_back(pushed++, memory);
    for (int count = 0; count < 2; ++count, ring.pop_front()) REQUIRE(ring.front() == popped++);
  }
  CHECK(ring.size() == 100);
  CHECK(ring[99] == 299);
}

// With a timeline, a lane follows its buffer's level arrival by arrival. Without one, it keeps only the peak.
TEST_CASE("a buffer's peak is the same with and without a timeline" * is_long) {
  for (unsigned seed = 0; seed < 40; ++seed) {
    Dice dice(seed);
    const RandomPlatform platform = random_platform(dice);
    const std::string scenario =
        platform.yaml + transfers_yaml(random_transfers(dice, platform.gpus, 10, 200'000));
    INFO("seed ", seed, "\n", scenario);
    const Simulated drawn = simulate(scenario, {}, {.exact = true, .timeline = true});
    const Simulated counted = simulate(scenario, {}, {.exact = true, .timeline = false});
    REQUIRE(drawn.channels.size() == counted.channels.size());
    for (std::size_t i = 0; i < drawn.channels.size(); ++i)
      CHECK(counted.channels[i].peak_buffered.value() == drawn.channels[i].peak_buffered.value());
  }
}

}  // namespace
}  // namespace icsim::test
