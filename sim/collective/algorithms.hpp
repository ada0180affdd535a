#pragma once

#include <map>
#include <string_view>

#include "icsim/collective/family.hpp"
#include "icsim/collective/request.hpp"

namespace icsim {

/// This is one row of the table of algorithms. All that the rest of icsim knows of an algorithm stands here.
struct Algorithm {
  /// These are the keys of a collective that only some algorithms read.
  enum class Option { none, channels, chunks, island_size };

  std::string_view name;
  Schedule (*plan)(const Request&);
  std::vector<Op> ops;
  Option option = Option::none;
  /// A real stack has kernels of its own for these operations. It runs any other by the rounds of `plan`.
  std::map<Op, Family> kernels;
  /// If this is set and the operation has no root, every rank sends to every other in the same round.
  bool joins_all_pairs = false;
  /// Each of those messages is the whole buffer, and not one rank's part of it.
  bool sends_whole_buffer = false;
  /// Switches merge and multicast the algorithm's data, so it has no choice of path.
  bool uses_switches = false;

  bool runs(Op op) const;
};

const std::vector<Algorithm>& all_algorithms();

bool is_automatic(const Collective& collective);

/// Gives the algorithm that runs a collective under the ideal stack. For `auto` that is the first one that
/// can run it. An algorithm that cannot is rejected as bad input.
const Algorithm& choose_algorithm(const Collective& collective);

/// Gives the keys that a collective sets and its algorithm has no use for.
std::vector<std::string> unread_options(const Collective& collective);

/// Gives the factor by which nccl-tests multiplies algbw to get busbw.
double bus_factor(Op op, std::size_t ranks);

}  // namespace icsim
