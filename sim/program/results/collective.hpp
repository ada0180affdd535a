// This is the result of a collective. Include it through result.hpp, which is the stable header.
#pragma once

#include <optional>
#include <string>

#include "icsim/program/program.hpp"
#include "icsim/software/collective_costs.hpp"

namespace icsim {

struct CollectiveResult {
  Op op = Op::all_reduce;
  std::size_t ranks = 0;
  Bytes size;
  std::string algorithm;
  Rate algbw;
  Rate busbw;
  std::size_t channels = 1;
  /// Only a real stack has a protocol.
  std::optional<Protocol> protocol;
  std::optional<CollectiveCosts> bill;
};

}  // namespace icsim
