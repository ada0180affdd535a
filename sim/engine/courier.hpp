#pragma once

#include "icsim/network/network.hpp"
#include "icsim/platform/router.hpp"

namespace icsim {

/// Carries a message from end to end: picks its route, pays the software's cost, and says where its time
/// went.
class Courier {
 public:
  Courier(const Platform& platform, Clock& clock, Network& network)
      : platform_(platform), clock_(clock), network_(network), router_(platform) {}

  struct Parcel {
    std::vector<DeviceId> stops;
    Bytes size;
    SoftwareCost software = SoftwareCost::none;
    TaskId task = 0;
    /// What to blame if there is no route.
    const Location* written_at = nullptr;
  };

  void send(const Parcel& parcel, std::function<void(const TimeSplit&)> on_arrival);
  std::int64_t messages() const { return messages_; }

 private:
  const Platform& platform_;
  Clock& clock_;
  Network& network_;
  Router router_;
  std::int64_t messages_ = 0;
  /// By sender, so that like senders spread their messages alike.
  std::unordered_map<DeviceId, std::size_t> sent_;
};

}  // namespace icsim
