#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "icsim/core/node.hpp"
#include "icsim/core/schema.hpp"
#include "icsim/core/units.hpp"

namespace icsim {

/// A PacketFormat models how a link cuts data into packets of at most `payload` bytes:
///
///     bytes on the wire = data rounded up to whole flits + header
///
/// For example, with a payload of 256 B, flits of 16 B and a header of 16 B, a message of 300 B takes 272 +
/// 64 = 336 B. The model omits credits and acknowledgements, which take no bandwidth.
struct PacketFormat {
  Bytes payload{256};
  Bytes header;
  /// A packet's data is padded to whole flits.
  Bytes flit{1};

  Bytes packet_on_wire(Bytes data) const { return flit * pieces_to_cover(data, flit) + header; }
  Bytes full_packet() const { return packet_on_wire(payload); }
  Bytes message_on_wire(Bytes size) const;
  double efficiency() const { return payload / full_packet(); }
};

/// A BufferSpec is a receive buffer as the user gave it. Its size in bytes may depend on the link's
/// bandwidth-delay product (BDP).
struct BufferSpec {
  enum class Kind { covers_bdp, bytes, times_bdp, unbounded };
  Kind kind = Kind::covers_bdp;
  Bytes size;
  double bdp_multiple = 0;
  Location at;
};

/// These are the keys of priority flow control, which platform/flow_control.hpp describes. A level that the
/// user left out is of the kind `covers_bdp`.
struct PauseSpec {
  BufferSpec xoff;
  BufferSpec xon;
  Bytes response;
};

/// These are the parameters of DCQCN, which network/packet/dcqcn.hpp describes. The values are those of its
/// paper, for 40 Gb/s, but for the hyper increase, which is assumed.
struct DcqcnSpec {
  Bytes k_min{5000};
  Bytes k_max{200'000};
  double p_max = 0.01;
  double g = 1.0 / 256;
  Seconds notification_period{50e-6};
  Seconds alpha_period{55e-6};
  Seconds increase_period{55e-6};
  Bytes byte_counter{10'000'000};
  std::size_t fast_recovery = 5;
  Rate additive_increase{5e6};
  Rate hyper_increase{50e6};
};

/// A LinkSpec describes one sub-link, which is one direction of one cable. It is a link type with whatever a
/// `links` entry changed. The link has no bit errors, so nothing is lost or replayed.
struct LinkSpec {
  std::string type;
  /// This is the rate before line coding, and `bandwidth` is the rate after it.
  Rate raw_rate;
  Rate bandwidth;
  Seconds latency;
  PacketFormat format;
  BufferSpec buffer;
  /// This factor multiplies the buffer, whether the link or its receiver gave the size.
  double buffer_scale = 1;
  std::size_t virtual_channels = 1;
  /// A packet takes whole credits of this size.
  Bytes credit_unit{1};
  Seconds credit_delay;
  /// The two directions together can carry at most this rate.
  std::optional<Rate> duplex_bandwidth;
  Seconds software_overhead;
  /// The values of these keys are guesses.
  std::vector<std::string> assumed;
  /// A load is a read that crosses no NIC. Its two ends add this to its round trip.
  std::optional<Seconds> load_overhead;
  /// If this is set, `load_overhead` is not used, and a load's whole round trip is the route's α (its latency
  /// plus its software overhead).
  bool load_takes_alpha = false;
  /// Reads reach this share of what their packets allow.
  double load_efficiency = 1;
  /// The link uses priority flow control, so its receivers pause their senders and return no credits.
  bool has_pfc = false;
  PauseSpec pfc;
  /// The receiver returns credit once it has this much of it.
  Bytes credit_batch;
  /// If it is set, switches mark packets on this link, and the connections that cross it slow down for that.
  std::shared_ptr<const DcqcnSpec> dcqcn;

  Rate payload_rate() const { return bandwidth * format.efficiency(); }
};

/// Reads a link type. `other_keys` are the keys that the caller has taken out of the map. They are passed so
/// that one of them can be suggested for a misspelt key.
LinkSpec read_link_spec(const Node& map, const std::string& type, std::string_view noun,
                        std::span<const KeyInfo> other_keys = {});
BufferSpec read_buffer(const Node& node);
Bytes read_credit_unit(const Node& node);

/// Gives the keys that the `assumed` list of a map names, except those that a later layer has set.
std::vector<std::string> read_assumed(const Node& map);

}  // namespace icsim
