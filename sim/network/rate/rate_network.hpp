// This header is internal: it may change in any release.
#pragma once

#include <list>

#include "icsim/network/rate/component.hpp"
#include "icsim/network/stall_roots.hpp"

namespace icsim::rate {

/// Moves streams as rates, on a clock. A change solves only its own component again.
class RateNetwork {
 public:
  struct Setup {
    const Platform& platform;
    const Bundles& bundles;
    Clock& clock;
    LinkTotals& totals;
    /// This is for the timeline of each bundle.
    TrackBudget track_budget;
    std::function<void(const Delivery&)> on_delivery;
    /// Called when a stream has left all its links, which may be before or after it is delivered.
    std::function<void(std::size_t tag)> on_leaving;
    /// Without it every buffer counts as unbounded, which is how the analytic fidelity sees them.
    bool has_backpressure = true;
    /// As in NetworkSetup.
    std::function<void(std::size_t tag)> on_departure;
  };

  /// A stream, or a class of like streams, that starts at some time.
  struct Entry {
    const FlowPlan* plan = nullptr;
    Stream stream;
    Seconds start;
  };

  explicit RateNetwork(Setup setup) : setup_(std::move(setup)), planner_(setup_.platform, setup_.bundles) {}

  Planner& planner() { return planner_; }

  /// Adds streams. They may start in the past if no other stream has been on their links since; the network
  /// then catches up. Returns false if they close a cycle of buffers, and must be recalled.
  bool add(std::span<const Entry> entries);
  /// Cuts streams short at what has left their senders: those joined to any of `wires`, or with none given,
  /// all. Each is still delivered.
  std::vector<Unsent> recall(std::span<Wire* const> wires = {});
  /// Does the same at what has reached the receivers, and empties the buffers. Another network that sends the
  /// rest then has all the work that is left.
  std::vector<Unsent> take_back(std::span<Wire* const> wires = {});
  /// Reads the health of every link again. The streams must have been recalled.
  void follow_health();
  /// Adds the wires' counters to the totals once all streams have ended, and gives their timelines. Without a
  /// locator, each bundle of a class gets its nearest root.
  Drawings hand_over(const RootLocator& locate = {});

  std::int64_t steps() const { return steps_; }
  /// Says whether backlogs have swung for so long that finish times hang on small differences.
  bool has_swung() const { return swing_steps_ * 4 > steps_ * 3; }
  /// Gives the cost of the steps so far, in the time that it takes to place one hop of a stream.
  std::size_t work() const { return flows_swept_ / 32; }

 private:
  using Transits = Component::Transits;

  std::shared_ptr<Transit> make_transit(const Entry& entry) const;
  void break_up(Component& component, Transits& into);
  void take_from(const Wire* wire, Transits& into);
  Transits take_all();
  std::vector<Unsent> cut(std::span<Wire* const> wires, Bytes (*cut_one)(Transit&, Seconds now));
  bool regroup(Transits transits, Seconds now);
  void advance(const std::shared_ptr<Component>& component);
  void end_step(Component& component, Seconds time) const;
  void expect_departure(const std::shared_ptr<Transit>& transit);
  void expect_deliveries(const Component& component);

  Setup setup_;
  Planner planner_;
  /// In the order made, so that results never depend on addresses.
  std::list<std::shared_ptr<Component>> components_;
  std::unordered_map<const Component*, std::list<std::shared_ptr<Component>>::iterator> places_;
  std::int64_t steps_ = 0;
  std::size_t flows_swept_ = 0;
  std::int64_t swing_steps_ = 0;
};

}  // namespace icsim::rate
