#pragma once

#include <map>
#include <span>
#include <unordered_map>

#include "icsim/core/slots.hpp"
#include "icsim/network/network.hpp"

namespace icsim {

/// What the flow and analytic fidelities share: a stream is a fluid that costs each channel some time.
/// Subclasses decide how streams share that time.
class FluidNetwork : public Network {
 public:
  void send(const Stream& stream) final;
  std::vector<Unsent> recall() final;
  void report(RunResult& result) final;

  std::int64_t events() const override { return events_; }

 protected:
  /// A channel, or past the last channel, a link's limit on both directions together.
  using Resource = std::size_t;

  /// The time that a part of a stream needs of one resource, if nothing else used it.
  struct Load {
    Resource resource = 0;
    Bytes payload;
    Seconds busy;
    Seconds stalled;
    double pace = 1;
    /// By one path.
    std::size_t crossings = 1;
    bool has_left = false;

    Seconds total() const { return busy + stalled; }
  };

  enum class Parts { one_for_each_path, one_for_each_stream };
  FluidNetwork(NetworkSetup setup, Parts parts) : setup_(std::move(setup)), parts_are_(parts) {}

  /// Must call `leave` for each of the part's loads, as its resource is done with it.
  virtual void move(std::size_t part, std::span<const Load> loads) = 0;
  /// Forgets every part, and returns the share of each that is left to move.
  virtual std::map<std::size_t, double> stop_all() = 0;
  void leave(std::size_t index, std::size_t load);
  /// The share of the time that credit lets a channel send in the long run, at its nominal rate.
  double pace(const Channel& channel, const Channel* next) const;
  Resource duplex_resource(ChannelId id) const { return platform().channels().size() + id / 2; }

  /// The sender's rate cap, as a resource that one part has to itself.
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
    /// Since the channel was last idle.
    Span period;
    /// A recall has taken back so much, as negative times, from loads that had left.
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
