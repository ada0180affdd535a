#pragma once

#include <span>
#include <string_view>

#include "icsim/collective/schedule.hpp"

namespace icsim {

struct Algorithm {
  std::string_view name;
  Schedule (*plan)(const Request&);
};

std::span<const Algorithm> all_algorithms();

/// The algorithm that runs a collective. An unknown name is bad input.
const Algorithm& choose_algorithm(const Collective& collective);

/// What nccl-tests multiplies algbw by to get busbw.
double bus_factor(Op op, std::size_t ranks);

}  // namespace icsim
