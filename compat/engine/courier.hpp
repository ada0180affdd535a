#pragma once

#include <span>

#include "icsim/core/slots.hpp"
#include "icsim/network/network.hpp"
#include "icsim/platform/path_choice.hpp"
#include "icsim/platform/router.hpp"

namespace icsim {

struct Parcel {
  DeviceId from = 0;
  DeviceId to = 0;
  Bytes size;
  SoftwareCost software = SoftwareCost::none;
  TaskId task = 0;
  /// As in Stream.
  std::size_t salt = 0;
  /// If not null: every device on its way, or with a `tree`, the group whose head is `from`.
  const std::vector<DeviceId>* devices = nullptr;
  std::optional<Tree> tree;
  /// What to blame if the platform has no route for it.
  const Location* written_at = nullptr;
};

struct Arrival {
  TimeSplit split;
  /// As in Delivery.
  std::size_t foreign_root = no_index;
  const Route* route = nullptr;
};

/// Where the time of a message went, given how long the worst link on its way stalled.
TimeSplit split_time(Seconds elapsed, Seconds overhead, const Route& route, Bytes size, Seconds stalled);

/// Carries messages from end to end: picks their routes, pays the software's cost, finds them new routes when
/// links change, and says where their time went.
class Courier {
 public:
  struct Setup {
    Fidelity fidelity = Fidelity::packet;
    TrackBudget track_budget;
    const PathPolicy& policy;
    /// Must last as long as the courier.
    std::span<const LinkEvent> events;
    bool exact = false;
    std::function<void(Seconds now)> on_progress;
  };
  Courier(const Platform& platform, Clock& clock, const Setup& setup);

  void send(const Parcel& parcel, std::function<void(const Arrival&)> on_arrival);
  void report(RunResult& result);

  /// The route that a parcel would take now; null if there is none.
  const Route* route_for(const Parcel& parcel);
  bool is_idle() const { return errands_.in_use() == 0; }
  /// With the links as they are now, after so many changes.
  const Platform& platform() const { return platform_; }
  std::size_t changes() const { return events_applied_; }

 private:
  struct Errand {
    Parcel parcel;
    std::function<void(const Arrival&)> on_arrival;
    Seconds start;
    Seconds overhead;
    const Route* route = nullptr;
    /// Which state of the links the route is for.
    std::size_t routed_after = 0;
    bool has_set_out = false;
    Bytes unsent;
    std::size_t streams = 0;
    Delivery worst;
  };

  bool find_route(Errand& errand);
  [[noreturn]] void fail_without_route(const Parcel& parcel) const;
  void begin(std::size_t tag);
  void dispatch(std::size_t tag);
  void deliver(const Delivery& delivery);
  void apply_due_events();

  /// A copy to change, if there are events.
  std::optional<Platform> changing_;
  const Platform& platform_;
  Clock& clock_;
  const PathPolicy& policy_;
  std::span<const LinkEvent> events_;
  std::size_t events_applied_ = 0;
  Router router_;
  std::unique_ptr<Network> network_;
  Slots<Errand> errands_;
  /// Errands with no route until a link returns.
  std::vector<std::size_t> stranded_;
  std::int64_t messages_ = 0;
  std::optional<PathResult> first_choice_;
  std::function<void(Seconds)> on_progress_;
};

}  // namespace icsim
