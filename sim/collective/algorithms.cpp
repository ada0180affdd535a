#include "icsim/collective/algorithms.hpp"

#include "icsim/core/values.hpp"

namespace icsim {

Schedule plan_ring(const Request& request);
Schedule plan_binomial_tree(const Request& request);

std::span<const Algorithm> all_algorithms() {
  static constexpr std::array algorithms{Algorithm{"ring", plan_ring}, Algorithm{"tree", plan_binomial_tree}};
  return algorithms;
}

const Algorithm& choose_algorithm(const Collective& collective) {
  std::vector<std::string_view> names{"auto"};
  for (const Algorithm& algorithm : all_algorithms()) names.push_back(algorithm.name);
  const AlgorithmChoice& choice = collective.algorithm;
  const std::size_t index = read_choice(
      {.kind = Node::Kind::scalar, .text = choice.name, .key = "algorithm", .at = choice.at}, names);
  return all_algorithms()[index == 0 ? 0 : index - 1];
}

double bus_factor(Op /*op*/, std::size_t ranks) {
  return 2 * static_cast<double>(ranks - 1) / static_cast<double>(ranks);
}

}  // namespace icsim
