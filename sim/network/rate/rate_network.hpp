// This header is internal: it may change in any release.
#pragma once

#include <list>

#include "icsim/network/rate/component.hpp"
#include "icsim/network/stall_roots.hpp"

namespace icsim::rate {

/// This network models streams as fluids with rates, queues and credit windows, and moves them on a clock. It
/// omits single packets, and cannot show a deadlock. solver.hpp has its equations. When a stream starts or
/// ends, only its own component is solved again.
class RateNetwork {
 public:
  struct Setup {
    const Platform& platform;
    const Bundles& bundles;
    Clock& clock;
    LinkTotals& totals;
    /// This limits the timeline of each bundle.
    TrackBudget track_budget;
    std::function<void(const Delivery&)> on_delivery;
    /// The network calls this when a stream has left all its links, which may be before or after it is
    /// delivered.
    std::function<void(std::size_t tag)> on_leaving;
    /// If this is false, every buffer that covers its round trip counts as unbounded, as at the analytic
    /// fidelity.
    bool has_backpressure = true;
    /// The network calls this when the last byte of a slice has left its sender.
    std::function<void(std::size_t tag)> on_departure;
  };

  /// An entry is a stream, or a class of like streams, with its start time.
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
  /// Cuts streams short at what has left their senders. It cuts those in the components of `wires`, or all if
  /// `wires` is empty. Each is still delivered.
  std::vector<Unsent> recall(std::span<Wire* const> wires = {});
  /// Works like `recall`, but cuts at what has reached the receivers and empties the buffers. Another network
  /// that sends the rest then has all the work that is left.
  std::vector<Unsent> take_back(std::span<Wire* const> wires = {});
  /// Reads the health of every link again. The streams must have been recalled.
  void follow_health();
  /// Adds the wires' counters to the totals once all streams have ended, and gives their timelines. Without a
  /// locator, each bundle of a class gets its nearest root.
  Drawings hand_over(const RootLocator& locate = {});

  std::int64_t steps() const { return steps_; }
  /// Says whether backlogs have swung for so long that finish times hang on small differences.
  bool has_swung() const { return swing_steps_ * 4 > steps_ * 3; }
  /// Gives the cost of the steps so far. The unit is the time that it takes to place one hop of a stream.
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
  /// The components stay in the order in which they were made, so that results never depend on addresses.
  std::list<std::shared_ptr<Component>> components_;
  std::unordered_map<const Component*, std::list<std::shared_ptr<Component>>::iterator> places_;
  std::int64_t steps_ = 0;
  std::size_t flows_swept_ = 0;
  std::int64_t swing_steps_ = 0;
};

}  // namespace icsim::rate
