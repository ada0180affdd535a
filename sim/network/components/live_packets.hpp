// This header is internal: it may change in any release.
#pragma once

#include "icsim/network/components/budget.hpp"
#include "icsim/network/components/claims.hpp"
#include "icsim/network/components/flights.hpp"
#include "icsim/network/components/stream_injector.hpp"
#include "icsim/network/link_totals.hpp"
#include "icsim/network/track_recorder.hpp"

namespace icsim::components {

/// This is the state that the parts of a ComponentNetwork share.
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

  /// Makes new parts from the bytes that a recall has cut off.
  void add_remainders(const std::vector<Unsent>& unsent, std::vector<TimedStream>& into) {
    for (const auto& [tag, size] : unsent) {
      if (size > Bytes() && parts.find(tag) != nullptr)
        into.push_back(parts.remainder(tag, size, clock.now()));
    }
  }
};

/// Moves packets in step with the run's clock, for components that new streams keep joining and that
/// therefore cannot be solved ahead. At analytic fidelity it does the same with that fidelity's network. It
/// holds every link that it has used until all its streams have ended.
class LivePackets {
 public:
  /// `on_review` is called when a part has arrived, and now and then in between.
  LivePackets(RunContext& context, std::function<void()> on_review)
      : context_(context), on_review_(std::move(on_review)), is_held_(context.footprints.resource_count()) {}

  bool is_running() const { return run_ != nullptr; }
  bool holds(Resource resource) const { return is_held_[resource]; }
  std::int64_t events() const { return run_->injector.network().events(); }
  /// Says whether streams that started in the past can join without error, which may mean running all streams
  /// again.
  bool can_join_the_past() const;
  /// Gives the streams that have not been delivered, by tag.
  const std::map<std::size_t, Stream>& in_flight() const { return in_flight_; }

  /// Streams may start in the past if nothing else has been on their links since.
  void add(std::vector<TimedStream> streams);
  /// Lets the packets move up to the run's next instant.
  void run_ahead();
  /// Cuts every stream short. The packets that are already in the fabric go on, and meet the streams that are
  /// added next.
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
  /// These are all the streams so far. The list is dropped once running them again would cost too much or
  /// give another result.
  std::optional<std::vector<TimedStream>> history_;
  std::int64_t events_rerun_ = 0;
  std::map<std::size_t, Stream> in_flight_;
  std::vector<bool> is_held_;
  std::vector<Resource> held_;
  Seconds quiet_;
};

}  // namespace icsim::components
