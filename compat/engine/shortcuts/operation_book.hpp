#pragma once

#include <deque>
#include <map>
#include <memory>

#include "icsim/engine/collective_run.hpp"
#include "icsim/engine/conditions.hpp"
#include "icsim/engine/shortcuts/replayer.hpp"

namespace icsim {

/// The reuse shortcut for a step, whose few kinds of collective come thousands of times and beside other
/// work: each is run once on a network of its own, and then only booked.
class OperationBook {
 public:
  struct Operation {
    std::size_t index = 0;
    TaskOutcome outcome;
    Solution solution;
    /// Occurrences whose counters are still to be booked.
    std::size_t unbooked = 0;
    bool has_run = false;
  };
  /// How much of its time each of two operations keeps the busiest link that they share busy.
  struct SharedLoad {
    double own = 0;
    double other = 0;
  };
  using Start = std::function<void(const Carriers&, OnTaskEnd)>;

  OperationBook(const Platform& platform, const Conditions& conditions, Fidelity fidelity,
                std::size_t track_capacity);

  /// `start` is called if no like collective has run.
  Operation& find(const Collective& collective, const Start& start);
  void book(Operation& operation, const Ledger::Repeats& repeats);
  SharedLoad shared_load(const Operation& own, const Operation& other);
  void report(RunResult& result);

 private:
  struct Bench {
    explicit Bench(const OperationBook& book);

    Clock clock;
    Courier courier;
    Replayer replayer;
  };
  using Key = std::tuple<GroupId, Op, Bytes, const void*, std::string, std::optional<Protocol>>;

  const Platform& platform_;
  const Conditions& conditions_;
  Fidelity fidelity_;
  TrackBudget track_budget_;
  std::unique_ptr<Bench> bench_;
  std::map<Key, Operation> operations_;
  /// By the operations' indices.
  std::vector<std::vector<std::optional<SharedLoad>>> shared_loads_;
  Ledger ledger_;
  /// Each channel stands for itself.
  std::vector<ChannelId> channels_;
  std::size_t channels_drawn_ = 0;
  EngineCounts counts_;
  std::optional<PathResult> path_;
};

}  // namespace icsim
