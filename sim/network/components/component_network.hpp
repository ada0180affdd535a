// This header is internal: it may change in any release.
#pragma once

#include "icsim/network/components/live_lumps.hpp"
#include "icsim/network/components/placement.hpp"

namespace icsim::components {

/// A SolvedBatch describes what a batch does when nothing else is on its links. Times count from its
/// dispatch.
struct SolvedBatch {
  std::vector<PlacedSolution> parts;
  /// There is one arrival for each stream of the batch.
  std::vector<Solution::Arrival> arrivals;
  /// From this time on, the links behave as if they had been idle.
  Seconds quiet;
  /// This counts the runs of the batch whose counters have not yet been added to the totals. The key is the
  /// first task of the operation that ran it.
  std::map<TaskId, std::size_t> uncounted;
  /// Each run also adds this much payload to these bundles, which takes no time.
  std::vector<std::pair<ChannelId, Bytes>> extra_payloads;
  /// This is the number of the batch's series in the TrackRecorder, once the batch has run.
  std::optional<std::size_t> series;
};

/// This is the one network of a run, which every message of every workload crosses.
///
/// Streams affect each other only through the links that they share. A *component* is a set of streams that
/// are joined by shared links, and the network moves each component by the cheapest method that is valid for
/// it. It replays a remembered solution (Memo), solves for rates (rate::RateNetwork), or moves packets. With
/// `exact`, and at flow fidelity, one plain Network moves everything. docs/performance.md says when each
/// method is valid.
class ComponentNetwork {
 public:
  struct Setup {
    const Platform& platform;
    /// These are the bundles of all routes that the network will be given.
    const Bundles& bundles;
    Clock& clock;
    Fidelity fidelity = Fidelity::packet;
    bool exact = false;
    TrackBudget track_budget;
    WorkLimits limits;
    std::function<void(Seconds now)> on_progress;
    /// This gives each task the first task of its operation, as in Operations. If it is empty, each task is
    /// an operation of its own.
    std::span<const TaskId> leaders;
    /// If this is set, all traffic moves as packets in one model, so that connections keep their congestion
    /// control state. The model may still skip steady stretches.
    bool keeps_connections = false;
  };

  explicit ComponentNetwork(const Setup& setup);

  void send(Dispatch dispatch);
  /// Recalls every stream, calls `change` to alter the health of these links, and sends the unsent bytes on
  /// new routes.
  void change_links(std::span<const std::size_t> links, const std::function<void()>& change);
  void report(RunResult& result, Seconds end);
  /// Adds the tracks of these channels to a recording, once the report has been made.
  void record(std::span<const ChannelId> channels, Recording& recording) {
    context_.recorder.finish(channels, context_.totals, recording);
  }

  // A sender that knows its next batches can solve each alone and reserve their links for the whole time. It
  // then need not send them: `commit` adds a solution's counters and timeline to the run. If an intruder
  // breaks the reservation, the sender must send the batch that was under way.

  bool is_exact() const { return is_exact_; }
  bool takes_reservations() const { return !plain_; }
  /// Solves a batch as if nothing else were on its links. Gives null if it lacks a route or cannot finish.
  std::shared_ptr<SolvedBatch> solve_alone(Batch& batch);
  std::shared_ptr<const Partition::Cells> cells_of(std::span<const Resource> resources) {
    return context_.claims.cells_of(resources);
  }
  bool try_reserve(Reservation& reservation) { return context_.claims.try_reserve(reservation); }
  void cancel(const Reservation& reservation) { context_.claims.cancel(reservation); }
  void commit(const std::shared_ptr<SolvedBatch>& solved, const Occurrence& when);
  /// Counts a solution this many times, without drawing it in the timeline.
  void commit_unseen(const std::shared_ptr<SolvedBatch>& solved, std::size_t times, TaskId task = 0);
  /// Adds the counters of the solutions that no sender holds any more, which frees them.
  void count_dropped_solutions();
  /// Gives a solution whose only effect is to add these payloads to their bundles' counters.
  std::shared_ptr<SolvedBatch> correction_of(const std::map<ChannelId, Bytes>& payloads);
  /// Gives a solution in which every channel does what the channels of its class do on average in `solved`.
  std::shared_ptr<SolvedBatch> average(const SolvedBatch& solved, const Bundles& classes);
  /// Corrects a bundle's counters after a commit that counted too little or too much. It adds `payload`,
  /// which may be negative, and the busy time of `span`.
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
  /// These batches were sent at the present instant. They all start when it ends, so that they are solved
  /// together.
  std::vector<Pending> pending_;
  /// These streams have no route and wait for a link to return. Each entry has the stream's flight, its
  /// position in the batch and its unsent bytes.
  std::vector<std::tuple<std::shared_ptr<Flight>, std::size_t, Bytes>> stranded_;
  std::vector<std::shared_ptr<SolvedBatch>> uncounted_;
  std::size_t flights_ = 0;
};

}  // namespace icsim::components
