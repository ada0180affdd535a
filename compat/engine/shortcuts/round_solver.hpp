#pragma once

#include <utility>

#include "icsim/collective/schedule.hpp"
#include "icsim/engine/round.hpp"
#include "icsim/engine/shortcuts/components.hpp"
#include "icsim/engine/shortcuts/symmetry.hpp"

namespace icsim {

/// What a round does when it has the network to itself.
struct SolvedRound {
  struct Part {
    std::shared_ptr<const Solution> solution;
    /// The platform's channel for each of the solution's.
    std::vector<ChannelId> channels;
  };

  std::vector<Part> parts;
  RoundTally tally;
  /// By message; empty if the round was folded by symmetry.
  std::vector<const Route*> routes;
  /// Payload that the parts have too little or too much of.
  std::map<ChannelId, Bytes> corrections;
};

/// The fold shortcut: solves a round by simulating only one of each set of parts that are provably alike.
class RoundSolver {
 public:
  RoundSolver(Courier& courier, SolverSetup setup) : courier_(courier), setup_(std::move(setup)) {}

  /// Nothing if the round must be run in the real network: it has no route, cannot finish, or would meet the
  /// credits of the round before it.
  std::optional<SolvedRound> solve(const Round& round);

  /// The work done, and what was spared.
  EngineCounts take_counts() { return std::exchange(counts_, {}); }

 private:
  struct Solved {
    std::vector<SolvedRound::Part> parts;
    std::vector<Arrival> arrivals;
  };

  std::optional<std::vector<RoutedMessage>> route(const Round& round, std::size_t count);
  std::optional<Solved> solve_components(std::span<const RoutedMessage> messages);
  std::shared_ptr<const Solution> solve_component(const Component& component,
                                                  std::span<const RoutedMessage> all);
  std::optional<SolvedRound> solve_by_symmetry(const Round& round, const Symmetry& symmetry);

  Courier& courier_;
  SolverSetup setup_;
  /// By shape; null if it cannot be solved alone.
  std::unordered_map<std::string, std::shared_ptr<const Solution>> solutions_;
  std::size_t bytes_kept_ = 0;
  EngineCounts counts_;
};

}  // namespace icsim
