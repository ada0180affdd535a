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

/// `count` like links between two devices, ganged.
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

/// One direction of a Link: `count` sub-links. An endpoint's drain is a channel too, from the device to
/// itself, so that every model shares it out the way it shares a link.
struct Channel {
  DeviceId from = 0;
  DeviceId to = 0;
  std::size_t count = 1;
  std::shared_ptr<const LinkSpec> spec;
  /// From sending a full packet to having its credit back, when nothing else is in the way.
  Seconds round_trip;
  /// The most that a sub-link's virtual channel can have, with the receiver's whole pool; nothing if
  /// unbounded.
  std::optional<Bytes> buffer;
  Bytes credit_unit{1};
  /// From a packet leaving the buffer to its credit reaching the sender.
  Seconds credit_return;
  /// The sub-links that work, and their share of the nominal rate. Timed events change these.
  std::size_t live = 1;
  double speed = 1;
  /// This is the most that it can take of the receiver's pool.
  Bytes pool;
  /// It has none with credits, or with PFC and a buffer that never fills.
  std::optional<PauseLevels> pause;

  bool is_drain() const { return from == to; }
  Bytes bdp() const { return spec->bandwidth * round_trip; }
  Rate payload_rate() const { return spec->payload_rate() * (static_cast<double>(live) * speed); }
  /// Without the pool.
  std::optional<Bytes> own_buffer() const { return buffer ? std::optional(*buffer - pool) : std::nullopt; }
  Bytes credit_for_full_packet() const {
    return credit_unit * pieces_to_cover(spec->format.full_packet(), credit_unit);
  }
  /// Gives the wire bytes of the whole packets that fit the buffer. With PFC, it gives the credit that would
  /// keep the same mean backlog.
  std::optional<Bytes> window() const;
  /// How much longer a packet takes to leave on `next` than to arrive, and so stays in the buffer.
  Seconds lag_behind(const Channel& next) const;
  /// How long a sub-link that always has data waits in each round trip.
  Seconds stall_per_round_trip(const Channel* next = nullptr) const;
};

/// All GPUs on a grid with wrap-around, in rank order with the first dimension running fastest.
struct Torus {
  std::vector<std::size_t> shape;
  /// Whether traffic to the far side of a ring goes half each way.
  bool splits_ties = true;
  /// By dimension and rank: the channel to the next GPU.
  std::vector<std::vector<ChannelId>> forward;
};

/// A connection between two devices has several queue pairs, and a switch that hashes sends each its own way.
struct Hashing {
  std::size_t queue_pairs = 1;
  /// It also seeds spraying and the marking of packets.
  std::uint64_t seed = 0;
};

/// What a platform is made of.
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

/// The hardware, checked and fixed: a directed graph of devices and channels.
class Platform {
 public:
  Platform(std::string name, Hardware hardware);

  /// Changes both directions of a link. Only a run's own copy of a platform is changed.
  void set_health(std::size_t link, std::size_t live, double speed);
  /// Says whether some link has sub-links that do not work.
  bool has_links_down() const { return links_down_ > 0; }

  /// Makes a channel's packets trains of so many, with as much more buffer as covers their longer round trip.
  void couple_packets(ChannelId id, std::int64_t packets);

  const std::string& name() const { return name_; }
  const std::vector<LinkSpec>& link_types() const { return link_types_; }
  const DeviceTable& device_table() const { return wiring_->devices; }
  const std::vector<Device>& devices() const { return wiring_->devices.all(); }
  const Device& device(DeviceId id) const { return devices()[id]; }
  /// In rank order.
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
  /// Of a GPU.
  std::size_t rank_of(DeviceId id) const;

  const std::vector<Channel>& channels() const { return channels_; }
  const Channel& channel(ChannelId id) const { return channels_[id]; }
  /// The links that leave a device; not its drain.
  const std::vector<ChannelId>& channels_from(DeviceId id) const { return wiring_->channels_from[id]; }
  static ChannelId opposite(ChannelId id) { return id ^ 1U; }
  std::optional<ChannelId> drain_of(DeviceId id) const { return wiring_->drains[id]; }
  /// The time for a packet from another link to pass through the sender of this channel.
  Seconds crossing_time(ChannelId id) const;
  std::string channel_name(ChannelId id) const;

  /// The links at a device, of one type or, if `type` is empty, of all.
  std::size_t links_at(DeviceId id, std::string_view type) const;

 private:
  /// No event changes this, so the copies of a platform share it.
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
