#include "icsim/platform/tiers.hpp"

#include <map>

namespace icsim {

SortNumbers::SortNumbers(const Platform& platform) {
  std::map<DeviceSort, std::uint32_t> known;
  numbers_.reserve(platform.devices().size());
  for (DeviceId id = 0; id < platform.devices().size(); ++id)
    numbers_.push_back(known.try_emplace(sort_of(platform, id), known.size()).first->second);
}

}  // namespace icsim
