#pragma once

#include <map>

#include "icsim/network/network.hpp"

namespace icsim {

/// What the flow and analytic fidelities share: a stream is a fluid that costs each channel some time.
/// Subclasses decide how streams share that time.
class FluidNetwork : public Network {
 public:
  void send(const Stream& stream, OnDelivery on_delivery) final;
  void report(RunResult& result) final;

 protected:
  /// The time that one path of a stream needs of one channel, if nothing else used it.
  struct Load {
    ChannelId channel = 0;
    Seconds busy;
    Seconds stalled;
    double pace = 1;

    Seconds total() const { return busy + stalled; }
  };

  explicit FluidNetwork(const NetworkSetup& setup) : setup_(setup) {}

  /// Moves one path's part. Must call `leave` for each load as its channel is done with it, then `moved`.
  virtual void move(const std::vector<Load>& loads, std::function<void()> moved) = 0;
  void leave(ChannelId channel);
  /// The share of the time that credit lets a channel send in the long run.
  double pace(const Channel& channel, const Channel* next) const;

  const Platform& platform() const { return setup_.platform; }
  Clock& clock() const { return setup_.clock; }
  void count_event() { ++events_; }

 private:
  struct Meter {
    Meter(ChannelId id, const TrackBudget& track_budget) : use{.channel = id}, track(track_budget) {}

    ChannelUse use;
    SpanTrack track;
    std::size_t users = 0;
    /// Since the channel was last idle.
    Span period;
  };

  Load enter(const Stream& stream, const Path& path, std::size_t hop, Bytes payload);

  NetworkSetup setup_;
  std::map<ChannelId, Meter> meters_;
  std::int64_t events_ = 0;
};

}  // namespace icsim
