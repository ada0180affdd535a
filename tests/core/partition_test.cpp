#include "icsim/core/partition.hpp"

#include <set>

#include "support/check.hpp"
#include "support/random_platform.hpp"

namespace icsim::test {
namespace {

TEST_CASE("a partition keeps every subset a union of cells, and has no more cells than it needs") {
  constexpr int elements = 40;
  Dice dice(1);
  std::size_t splits = 0;
  Partition partition(elements,
                      [&](std::size_t /*cell*/, std::size_t new_cell) { CHECK(new_cell == ++splits); });
  std::vector<std::pair<std::set<std::size_t>, std::shared_ptr<const Partition::Cells>>> subsets;
  std::vector<std::string> memberships(elements);
  for (int round = 0; round < 8; ++round) {
    std::vector<std::size_t> chosen;
    for (std::size_t element = 0; element < elements; ++element) {
      memberships[element] += dice.pick({'0', '0', '1'});
      if (memberships[element].back() == '1') chosen.push_back(element);
    }
    subsets.emplace_back(std::set(chosen.begin(), chosen.end()), partition.add(chosen));
    CHECK(splits + 1 == std::set(memberships.begin(), memberships.end()).size());
    for (const auto& [expected, cells] : subsets) {
      std::set<std::size_t> found;
      for (const std::size_t cell : *cells)
        found.insert(partition.members(cell).begin(), partition.members(cell).end());
      CHECK(found == expected);
    }
  }
}

}  // namespace
}  // namespace icsim::test
