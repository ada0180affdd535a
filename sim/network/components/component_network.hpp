// This header is internal: it may change in any release.
#pragma once

#include "icsim/network/components/live_lumps.hpp"
#include "icsim/network/components/placement.hpp"

namespace icsim::components {

/// What a batch does when nothing else is on its links, from its dispatch at time 0.
struct SolvedBatch {
  std::vector<PlacedSolution> parts;
  /// By stream.
  std::vector<Solution::Arrival> arrivals;
  /// From then on the links are as if they had been idle.
  Seconds quiet;
  /// It has run this often for each operation, by its first task, without its counters being added.
  std::map<TaskId, std::size_t> uncounted;
  /// Each run also adds this much payload to these bundles, in no time.
  std::vector<std::pair<ChannelId, Bytes>> extra_payloads;
  /// This is its number in the recorder, once it has run.
  std::optional<std::size_t> series;
};

/// The one network of a run, which every message of every workload crosses.
///
/// Streams affect each other only through the links that they share, so the network moves each *component*, a
/// set of streams joined by shared links, by the cheapest method that is valid for it: from the memo, as
/// rates or as packets. With `exact`, and at flow fidelity, one plain Network moves everything.
class ComponentNetwork {
 public:
  struct Setup {
    const Platform& platform;
    /// These are the bundles of all routes that it will be given.
    const Bundles& bundles;
    Clock& clock;
    Fidelity fidelity = Fidelity::packet;
    bool exact = false;
    TrackBudget track_budget;
    WorkLimits limits;
    std::function<void(Seconds now)> on_progress;
    /// These are as in Operations. With none, each task is an operation of its own.
    std::span<const TaskId> leaders;
    /// All traffic moves as packets in one model, with the skip, so that connections keep their state.
    bool keeps_connections = false;
  };

  explicit ComponentNetwork(const Setup& setup);

  void send(Dispatch dispatch);
  /// Recalls every stream, calls `change`, which changes these links' health, and sends the rest on new
  /// routes.
  void change_links(std::span<const std::size_t> links, const std::function<void()>& change);
  void report(RunResult& result, Seconds end);
  /// Adds the tracks of these channels to a recording, once the report has been made.
  void record(std::span<const ChannelId> channels, Recording& recording) {
    context_.recorder.finish(channels, context_.totals, recording);
  }

  // A sender that knows its next batches can solve each alone, reserve their links for the whole time, and
  // then only commit them. If an intruder breaks the reservation, it sends the batch that was under way.

  bool is_exact() const { return is_exact_; }
  bool takes_reservations() const { return !plain_; }
  /// Gives null if the batch lacks a route or cannot finish.
  std::shared_ptr<SolvedBatch> solve_alone(Batch& batch);
  std::shared_ptr<const Partition::Cells> cells_of(std::span<const Resource> resources) {
    return context_.claims.cells_of(resources);
  }
  bool try_reserve(Reservation& reservation) { return context_.claims.try_reserve(reservation); }
  void cancel(const Reservation& reservation) { context_.claims.cancel(reservation); }
  void commit(const std::shared_ptr<SolvedBatch>& solved, const Occurrence& when);
  /// Counts a solution so many times, and draws nothing.
  void commit_unseen(const std::shared_ptr<SolvedBatch>& solved, std::size_t times, TaskId task = 0);
  /// Adds the counters of the solutions that no sender holds any more, which frees them.
  void count_dropped_solutions();
  /// Gives a solution that only adds so much payload to these bundles.
  std::shared_ptr<SolvedBatch> correction_of(const std::map<ChannelId, Bytes>& payloads);
  /// Gives a solution in which like channels all do what they do on average in this one.
  std::shared_ptr<SolvedBatch> average(const SolvedBatch& solved, const Bundles& classes);
  /// Adds payload that a committed batch had too little or too much of, and the busy time of a span.
  void correct(ChannelId bundle, Bytes payload, const Span& span = {});
  Budget& budget() { return context_.budget; }
  Footprints& footprints() { return context_.footprints; }
  EngineCounts& counts() { return context_.budget.counts; }

 private:
  void admit(Pending& pending, std::size_t index, const Route* route);
  void admit_each(Pending& pending);
  bool needs_lumping(Batch& batch);
  void reroute(Pending pending);
  void set_out(Pending pending);
  void break_reservations();
  void choose_lumps();
  std::vector<TimedStream> take_single_streams();
  void start_pending();
  void add_counters(SolvedBatch& solved);

  RunContext context_;
  bool is_exact_;
  std::optional<StreamInjector> plain_;
  Memo memo_;
  std::optional<Placement> placement_;
  LiveLumps lumps_;
  /// These were sent at this instant. They start together when it ends, so that they are solved together.
  std::vector<Pending> pending_;
  /// These wait for a link to return.
  std::vector<std::tuple<std::shared_ptr<Flight>, std::size_t, Bytes>> stranded_;
  std::vector<std::shared_ptr<SolvedBatch>> uncounted_;
  std::size_t flights_ = 0;
};

}  // namespace icsim::components
