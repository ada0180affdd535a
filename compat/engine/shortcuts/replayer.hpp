#pragma once

#include "icsim/engine/shortcuts/ledger.hpp"
#include "icsim/engine/shortcuts/round_solver.hpp"

namespace icsim {

/// The reuse shortcut: the same round on the same idle links takes the same time, so it is solved once and
/// then only booked.
class Replayer {
 public:
  Replayer(Courier& courier, const Clock& clock, Fidelity fidelity, const TrackBudget& track_budget,
           const std::function<void(Seconds)>& on_progress, bool allows_fluid = false);

  struct Replayed {
    const RoundTally* tally = nullptr;
    std::size_t rounds = 0;
  };
  /// Books `round`, which is number `index` of `schedule`, from now, and as many like ones after it as fit.
  /// None fits if other messages are under way, or if anything else is due before its end.
  /// `length_of` says how long the round lasts with the software's part.
  Replayed replay(const Round& round, const Schedule& schedule, std::size_t index,
                  const std::function<Seconds(const RoundTally&)>& length_of);
  void report(RunResult& result);

 private:
  const std::optional<SolvedRound>& solution_of(const Round& round);
  void correct_sizes(const Round& round, const SolvedRound& solved, const std::vector<Bytes>& totals,
                     std::size_t rounds);

  Courier& courier_;
  const Clock& clock_;
  std::optional<Seconds> focus_;
  RoundSolver solver_;
  Ledger ledger_;
  std::unordered_map<std::string, std::optional<SolvedRound>> rounds_;
  std::size_t messages_kept_ = 0;
  /// Courier::changes when the solutions were found.
  std::size_t changes_ = 0;
  EngineCounts counts_;
};

}  // namespace icsim
