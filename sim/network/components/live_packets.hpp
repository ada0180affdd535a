// This header is internal: it may change in any release.
#pragma once

#include "icsim/network/components/budget.hpp"
#include "icsim/network/components/claims.hpp"
#include "icsim/network/components/flights.hpp"
#include "icsim/network/components/stream_injector.hpp"
#include "icsim/network/link_totals.hpp"
#include "icsim/network/track_recorder.hpp"

namespace icsim::components {

/// What the parts of the network of components share.
struct RunContext {
  Clock& clock;
  Fidelity fidelity = Fidelity::packet;
  std::function<void(Seconds now)> on_progress;
  Footprints footprints;
  Claims claims;
  Budget budget;
  LinkTotals totals;
  TrackRecorder recorder;
  /// Live packets draw every port that they use, so their tracks get less room than the recorder's.
  TrackBudget packet_budget;
  Parts parts;

  /// Makes new parts of the bytes that a recall has cut off.
  void add_remainders(const std::vector<Unsent>& unsent, std::vector<TimedStream>& into) {
    for (const auto& [tag, size] : unsent) {
      if (size > Bytes() && parts.find(tag) != nullptr)
        into.push_back(parts.remainder(tag, size, clock.now()));
    }
  }
};

/// Moves packets as the run goes, for components that keep being joined by new streams and so cannot be
/// solved ahead. At analytic fidelity it does the same with that fidelity's network. It holds every link that
/// it has used until it is idle.
class LivePackets {
 public:
  /// `on_review` is called when a part has arrived, and now and then in between.
  LivePackets(RunContext& context, std::function<void()> on_review)
      : context_(context), on_review_(std::move(on_review)), is_held_(context.footprints.resource_count()) {}

  bool is_running() const { return run_ != nullptr; }
  bool holds(Resource resource) const { return is_held_[resource]; }
  std::int64_t events() const { return run_->injector.network().events(); }
  /// Says whether streams from the past would join exactly.
  bool can_join_the_past() const;
  /// These have not been delivered.
  const std::map<std::size_t, Stream>& in_flight() const { return in_flight_; }

  /// Streams may start in the past if nothing else has been on their links since.
  void add(std::vector<TimedStream> streams);
  /// Lets the packets move up to the run's next instant.
  void run_ahead();
  /// Cuts every stream short. What is in the fabric goes on, and meets what is added next.
  void recall(std::vector<TimedStream>& into);
  void link_changed(std::size_t link);
  /// Cuts every stream short, lets what is in the fabric drain by itself, and frees the links.
  void stop(std::vector<TimedStream>& into);

 private:
  struct Run {
    Run(LivePackets& owner, std::span<const TimedStream> streams);

    SideClock clock;
    StreamInjector injector;
  };

  void deliver(const Delivery& delivery);
  void hold(const TimedStream& timed);
  std::vector<TimedStream> bring_to_present(std::vector<TimedStream> streams);
  void close(Run& run);
  void end();

  RunContext& context_;
  std::function<void()> on_review_;
  std::unique_ptr<Run> run_;
  /// These are all the streams so far, for as long as running them again is cheap and gives the same.
  std::optional<std::vector<TimedStream>> history_;
  std::int64_t events_rerun_ = 0;
  std::map<std::size_t, Stream> in_flight_;
  std::vector<bool> is_held_;
  std::vector<Resource> held_;
  Seconds quiet_;
};

}  // namespace icsim::components
