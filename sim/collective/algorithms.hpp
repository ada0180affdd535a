#pragma once

#include <map>
#include <string_view>

#include "icsim/collective/family.hpp"
#include "icsim/collective/request.hpp"

namespace icsim {

/// This is one row of the table of algorithms. All that the rest of icsim knows of an algorithm stands here.
struct Algorithm {
  /// The keys of a collective that only some algorithms read.
  enum class Option { none, channels, chunks, island_size };

  std::string_view name;
  Schedule (*plan)(const Request&);
  std::vector<Op> ops;
  Option option = Option::none;
  /// A real stack has kernels of its own for these operations. It runs any other by the rounds of `plan`.
  std::map<Op, Family> kernels;
  /// In an operation that has no root, every rank sends to every other in the same round.
  bool joins_all_pairs = false;
  /// Each of those messages is the whole buffer, and not one rank's part of it.
  bool sends_whole_buffer = false;
  /// Switches merge and multicast its data, so it has no choice of path.
  bool uses_switches = false;

  bool runs(Op op) const;
};

const std::vector<Algorithm>& all_algorithms();

bool is_automatic(const Collective& collective);

/// The algorithm that runs a collective under the ideal stack; for `auto`, the first that can. A wrong choice
/// is bad input.
const Algorithm& choose_algorithm(const Collective& collective);

/// The keys that a collective sets and its algorithm has no use for.
std::vector<std::string> unread_options(const Collective& collective);

/// What nccl-tests multiplies algbw by to get busbw.
double bus_factor(Op op, std::size_t ranks);

}  // namespace icsim
