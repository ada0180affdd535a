#pragma once

#include <random>
#include <string>
#include <vector>

namespace icsim::test {

/// Draws without the standard distributions, whose results differ between libraries.
class Dice {
 public:
  explicit Dice(unsigned seed) : engine_(seed) {}

  int between(int least, int most) { return least + static_cast<int>(engine_() % (most - least + 1)); }
  template <class T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[between(0, static_cast<int>(choices.size()) - 1)];
  }

 private:
  std::mt19937 engine_;
};

struct RandomPlatform {
  /// The `platform` key of a scenario.
  std::string yaml;
  int gpus = 0;
};

/// GPUs under one to three leaf switches and up to two spines, with two link types of random rates,
/// packets and buffers. Every route goes up and then down, so none can deadlock.
RandomPlatform random_platform(Dice& dice);

struct RandomTransfer {
  int from = 0;
  int to = 0;
  int bytes = 0;
  int start_ns = 0;
};

std::vector<RandomTransfer> random_transfers(Dice& dice, int gpus, int count, int most_bytes);
/// The `workload` key of a scenario.
std::string transfers_yaml(const std::vector<RandomTransfer>& transfers);

}  // namespace icsim::test
