#pragma once

#include <map>
#include <span>
#include <unordered_map>

#include "icsim/core/slots.hpp"
#include "icsim/network/network.hpp"

namespace icsim {

/// This is the model that the flow and analytic fidelities share. A stream is a fluid that needs some time of
/// each channel on its route, and subclasses decide how streams share that time. The model has headers,
/// credit windows, duplex limits and rate caps. It omits single packets, buffer levels, backpressure on other
/// traffic and deadlock.
///
/// A stream that puts S bytes, with their headers, on each sub-link of a channel with the credit window W
/// needs
///
///   busy    = S / bandwidth
///   stalled = (S / W) x the stall in each round trip
///
/// The stall in each round trip is zero if W covers the bandwidth-delay product. An idle channel sends its
/// first window without a wait. For example, a window of half that product stalls for as long as it sends,
/// which halves the rate.
class FluidNetwork : public Network {
 public:
  void send(const Stream& stream) final;
  std::vector<Unsent> recall() final;
  void report(RunResult& result) final;

  std::int64_t events() const override { return events_; }

 protected:
  /// A number below the count of channels is a channel. Those after it are the links' duplex limits, which
  /// bound both directions together, and then the senders' rate caps.
  using Resource = std::size_t;

  /// A load is the time that a part of a stream would need of one resource if nothing else used it. A *part*
  /// is the stream's data on one path or on all of them, as `Parts` selects.
  struct Load {
    Resource resource = 0;
    Bytes payload;
    Seconds busy;
    Seconds stalled;
    double pace = 1;
    /// One path crosses the resource this many times.
    std::size_t crossings = 1;
    bool has_left = false;

    Seconds total() const { return busy + stalled; }
  };

  enum class Parts { one_for_each_path, one_for_each_stream };
  FluidNetwork(NetworkSetup setup, Parts parts) : setup_(std::move(setup)), parts_are_(parts) {}

  /// Starts to move a part. The subclass must call `leave` for each load when its resource is done with it.
  virtual void move(std::size_t part, std::span<const Load> loads) = 0;
  /// Forgets every part, and returns the share of each that is left to move.
  virtual std::map<std::size_t, double> stop_all() = 0;
  void leave(std::size_t index, std::size_t load);
  /// Gives the long-run share of the time in which credit lets a channel send at its nominal rate.
  double pace(const Channel& channel, const Channel* next) const;
  Resource duplex_resource(ChannelId id) const { return platform().channels().size() + id / 2; }

  /// Gives the resource that stands for the sender's rate cap. Each part has one to itself.
  Resource pacer_resource(std::size_t part) const { return 2 * platform().channels().size() + part; }
  bool is_pacer(Resource resource) const { return resource >= pacer_resource(0); }
  const Platform& platform() const { return setup_.platform; }
  const Bundles& bundles() const { return *setup_.bundles; }
  Clock& clock() const { return setup_.clock; }
  void count_event() { ++events_; }

 private:
  struct Meter {
    Meter(ChannelId id, const TrackBudget& track_budget) : use{.channel = id}, track(track_budget) {}

    ChannelUse use;
    SpanTrack track;
    std::size_t users = 0;
    /// This span covers the time since the channel was last idle.
    Span period;
    /// Recalls have taken back this much from loads that had already left. The times are negative.
    TimeSplit taken_back;
  };
  struct Progress {
    Delivery delivery;
    std::size_t parts_left = 0;
    /// For a slice, this counts the parts that have not left their sender.
    std::size_t parts_to_depart = 0;
  };
  struct Part {
    std::size_t stream = 0;
    Bytes size;
    Seconds latency;
    std::vector<Load> loads;
    std::size_t loads_left = 0;
  };

  void start_part(const Stream& stream, std::size_t progress, std::span<const Path> paths,
                  std::span<const std::int64_t> payloads);
  Load enter(const Stream& stream, ChannelId id, const Channel* next, double share, Bytes payload);
  void count(const Load& load, double share);
  void close_period(Meter& meter);

  NetworkSetup setup_;
  Parts parts_are_;
  Slots<Progress> streams_;
  Slots<Part> parts_;
  std::unordered_map<ChannelId, Meter> meters_;
  std::int64_t events_ = 0;
};

}  // namespace icsim
