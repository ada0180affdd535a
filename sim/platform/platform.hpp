#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "icsim/platform/calibration_record.hpp"
#include "icsim/platform/connections.hpp"
#include "icsim/platform/device_table.hpp"
#include "icsim/platform/link_spec.hpp"
#include "icsim/platform/power.hpp"
#include "icsim/platform/scale.hpp"
#include "icsim/software/software.hpp"

namespace icsim {

using ChannelId = std::size_t;

/// A Link is `count` like cables between two devices. They are *ganged*, so a packet may take any of them.
struct Link {
  DeviceId a = 0;
  DeviceId b = 0;
  std::size_t count = 1;
  std::shared_ptr<const LinkSpec> spec;
  Location at;
};

/// A receiver with PFC pauses its sender above the first level of its buffer, and resumes it at the second.
struct PauseLevels {
  Bytes xoff;
  Bytes xon;
};

/// A Channel models one direction of a Link, which is `count` sub-links (one direction of one cable each). An
/// endpoint's *drain*, the limit on how fast it takes in data, is a channel too. It leads from the device to
/// itself, so that every network model shares it out the way it shares a link.
///
/// With credit flow control, a sender starts a packet only when the receiver's buffer has room for all of it.
/// For each sub-link,
///
///     round trip = 2 x latency + one packet's time + the receiver's latency + credit delay
///     BDP        = bandwidth x round trip
///     wire rate  = min(bandwidth, window / round trip)
///
/// BDP is the bandwidth-delay product, and the window is the whole packets that fit the buffer. A GPU's
/// latency does not count, and credit that returns in batches counts a batch's packets instead of one. For
/// example, 25 GB/s with a round trip of 600 ns has a BDP of 15 KB, so a window of 6 KB allows 10 GB/s. The
/// model omits loss, retransmission and the bandwidth that credits take.
struct Channel {
  DeviceId from = 0;
  DeviceId to = 0;
  std::size_t count = 1;
  std::shared_ptr<const LinkSpec> spec;
  /// This is the time from sending a full packet to having its credit back, when nothing else is in the way.
  Seconds round_trip;
  /// One virtual channel of a sub-link can hold at most this much, including all that it may take of the
  /// receiver's pool. It is empty if the buffer is unbounded.
  std::optional<Bytes> buffer;
  Bytes credit_unit{1};
  /// This is the time from a packet leaving the buffer to its credit reaching the sender.
  Seconds credit_return;
  /// This many sub-links work, at this share of their nominal rate. Timed events change both.
  std::size_t live = 1;
  double speed = 1;
  /// The channel can take at most this much of the pool that the receiver's inputs share.
  Bytes pool;
  /// These are the levels of PFC. A channel has none if it uses credits, or if its buffer never fills.
  std::optional<PauseLevels> pause;

  bool is_drain() const { return from == to; }
  Bytes bdp() const { return spec->bandwidth * round_trip; }
  Rate payload_rate() const { return spec->payload_rate() * (static_cast<double>(live) * speed); }
  /// Gives the buffer without its share of the pool.
  std::optional<Bytes> own_buffer() const { return buffer ? std::optional(*buffer - pool) : std::nullopt; }
  Bytes credit_for_full_packet() const {
    return credit_unit * pieces_to_cover(spec->format.full_packet(), credit_unit);
  }
  /// Gives the wire bytes of the whole packets that fit the buffer. With PFC, it gives the credit that would
  /// keep the same mean backlog.
  std::optional<Bytes> window() const;
  /// Gives how much longer a packet takes to leave on `next` than to arrive. It stays in the buffer for that
  /// time.
  Seconds lag_behind(const Channel& next) const;
  /// Gives how long a sub-link that always has data waits for credit in each round trip.
  Seconds stall_per_round_trip(const Channel* next = nullptr) const;
};

/// A Torus puts all GPUs on a grid with wrap-around. They lie in rank order, with the first dimension running
/// fastest.
struct Torus {
  std::vector<std::size_t> shape;
  /// If this is true, traffic to the far side of a ring goes half each way.
  bool splits_ties = true;
  /// `forward[dimension][rank]` is the channel from that GPU to the next one along the dimension.
  std::vector<std::vector<ChannelId>> forward;
};

/// A connection between two devices has several queue pairs, and a switch that hashes sends each its own way.
struct Hashing {
  std::size_t queue_pairs = 1;
  /// This seeds the hash, and also spraying and the marking of packets.
  std::uint64_t seed = 0;
};

/// Hardware holds the parts of a platform while they are read and generated, before they become a Platform.
struct Hardware {
  std::vector<LinkSpec> link_types;
  DeviceTable devices;
  std::vector<Link> links;
  std::size_t nodes = 1;
  std::optional<Torus> torus;
  Software software;
  bool is_calibrated = false;
  std::optional<Power> power;
  std::optional<ConnectionState> connections;
  /// These factors are in the figures above already.
  Scale scale;
  CalibrationRecord calibration;
  Hashing hashing;
  /// Every run on the platform repeats these sentences on what it assumes, and on keys that have no effect.
  std::vector<std::string> notes;
  std::vector<std::string> warnings;
};

/// A Platform models the hardware as a directed graph of devices and channels. Its wiring is checked and
/// fixed. What a device or link leaves out costs nothing, so there is no hidden overhead or header.
class Platform {
 public:
  Platform(std::string name, Hardware hardware);

  /// Sets how many sub-links work, and how fast, in both directions of a link. Only a run's own copy of a
  /// platform is changed.
  void set_health(std::size_t link, std::size_t live, double speed);
  /// Says whether some link has sub-links that do not work.
  bool has_links_down() const { return links_down_ > 0; }

  /// Makes a channel move *trains* of so many packets, each as one large packet. The buffer grows by enough
  /// to cover a train's longer round trip.
  void couple_packets(ChannelId id, std::int64_t packets);

  const std::string& name() const { return name_; }
  const std::vector<LinkSpec>& link_types() const { return link_types_; }
  const DeviceTable& device_table() const { return wiring_->devices; }
  const std::vector<Device>& devices() const { return wiring_->devices.all(); }
  const Device& device(DeviceId id) const { return devices()[id]; }
  /// Gives the GPUs in rank order.
  const std::vector<DeviceId>& gpus() const { return gpus_; }
  std::size_t count_of(DeviceKind kind) const;
  /// Link i has the channels 2i and 2i + 1.
  const std::vector<Link>& links() const { return wiring_->links; }
  std::size_t nodes() const { return nodes_; }
  const std::optional<Torus>& torus() const { return torus_; }
  const Software& software() const { return software_; }
  bool is_calibrated() const { return is_calibrated_; }
  const CalibrationRecord& calibration() const { return calibration_; }
  const std::optional<Power>& power() const { return power_; }
  const std::optional<ConnectionState>& connections() const { return connections_; }
  const Scale& scale() const { return scale_; }
  const Hashing& hashing() const { return hashing_; }
  bool has_congestion_control() const { return has_congestion_control_; }
  const std::vector<std::string>& notes() const { return notes_; }
  const std::vector<std::string>& warnings() const { return warnings_; }
  /// Gives the rank of a device, which must be a GPU.
  std::size_t rank_of(DeviceId id) const;

  const std::vector<Channel>& channels() const { return channels_; }
  const Channel& channel(ChannelId id) const { return channels_[id]; }
  /// Gives the channels that leave a device, without its drain.
  const std::vector<ChannelId>& channels_from(DeviceId id) const { return wiring_->channels_from[id]; }
  static ChannelId opposite(ChannelId id) { return id ^ 1U; }
  std::optional<ChannelId> drain_of(DeviceId id) const { return wiring_->drains[id]; }
  /// Gives the time that a packet from another link takes to pass through the sender of this channel.
  Seconds crossing_time(ChannelId id) const;
  std::string channel_name(ChannelId id) const;

  /// Counts the cables of one type at a device, or those of all types if `type` is empty.
  std::size_t links_at(DeviceId id, std::string_view type) const;

 private:
  /// No event changes the wiring, so the copies of a platform share it.
  struct Wiring {
    DeviceTable devices;
    std::vector<Link> links;
    std::vector<std::vector<ChannelId>> channels_from;
    std::vector<std::optional<ChannelId>> drains;
  };

  void add_channel(const Link& link, DeviceId from, DeviceId to);
  void size_buffers();
  void size_credit_buffer(const BufferSpec& given, Bytes covering, ChannelId id);
  void add_drains();

  std::string name_;
  std::vector<LinkSpec> link_types_;
  std::shared_ptr<Wiring> wiring_;
  std::size_t nodes_;
  std::optional<Torus> torus_;
  Software software_;
  bool is_calibrated_;
  std::optional<Power> power_;
  std::optional<ConnectionState> connections_;
  Scale scale_;
  CalibrationRecord calibration_;
  Hashing hashing_;
  std::vector<std::string> notes_;
  std::vector<std::string> warnings_;
  bool has_congestion_control_ = false;
  std::vector<DeviceId> gpus_;
  std::vector<Channel> channels_;
  std::size_t links_down_ = 0;
};

}  // namespace icsim
