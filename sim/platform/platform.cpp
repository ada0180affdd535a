#include "icsim/platform/platform.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "icsim/core/text.hpp"
#include "icsim/platform/flow_control.hpp"

namespace icsim {
namespace {

Seconds packet_time(const LinkSpec& spec) { return spec.format.full_packet() / spec.bandwidth; }

/// Gives a buffer that is large enough never to slow the channel. A packet may wait for one ahead of it and
/// then leave slowly, and `slowest_exit` is the longest that it can take to leave the receiver on another
/// link.
Bytes covering_buffer(const Channel& channel, Seconds slowest_exit) {
  const double needed = channel.spec->bandwidth.value() * (channel.round_trip + slowest_exit * 2).value();
  return channel.credit_for_full_packet() *
         pieces_to_cover(Bytes(std::llround(std::min(needed, max_size.real()))),
                         channel.spec->format.full_packet());
}

/// Gives how many full packets' credit the receiver returns at once.
std::int64_t packets_in_batch(const Channel& channel) {
  const Bytes batch = channel.spec->has_pfc ? Bytes() : channel.spec->credit_batch;
  return std::max<std::int64_t>(1, pieces_to_cover(batch, channel.credit_for_full_packet()));
}

}  // namespace

std::optional<Bytes> Channel::window() const {
  // The level swings about the two thresholds, and the sender's response adds to its peaks.
  if (pause) return bdp() + pool + std::max(Bytes(), pause->xoff + pause->xon + spec->pfc.response) / 2;
  if (!buffer) return std::nullopt;
  return spec->format.full_packet() * whole_pieces(*buffer, credit_for_full_packet());
}

Seconds Channel::lag_behind(const Channel& next) const {
  if (!next.is_drain() && next.spec->format.payload != spec->format.payload) return {};
  const Seconds leaving = next.spec->format.packet_on_wire(spec->format.payload) / next.spec->bandwidth;
  return std::max(Seconds(), leaving - packet_time(*spec));
}

Seconds Channel::stall_per_round_trip(const Channel* next) const {
  const std::optional<Bytes> usable = window();
  if (!usable) return {};
  const Seconds loop = round_trip + (next != nullptr ? lag_behind(*next) : Seconds());
  return *usable >= spec->bandwidth * loop ? Seconds() : loop - *usable / spec->bandwidth;
}

Platform::Platform(std::string name, Hardware hardware)
    : name_(std::move(name)),
      link_types_(std::move(hardware.link_types)),
      wiring_(std::make_shared<Wiring>(Wiring{std::move(hardware.devices), std::move(hardware.links)})),
      nodes_(hardware.nodes),
      torus_(std::move(hardware.torus)),
      software_(std::move(hardware.software)),
      is_calibrated_(hardware.is_calibrated),
      power_(hardware.power),
      connections_(hardware.connections),
      scale_(std::move(hardware.scale)),
      calibration_(std::move(hardware.calibration)),
      hashing_(hardware.hashing),
      notes_(std::move(hardware.notes)),
      warnings_(std::move(hardware.warnings)) {
  wiring_->channels_from.resize(devices().size());
  wiring_->drains.resize(devices().size());
  std::vector<std::uint32_t> exits(devices().size());
  for (const Link& link : links()) {
    ++exits[link.a];
    ++exits[link.b];
  }
  std::size_t drains = 0;
  for (DeviceId id = 0; id < devices().size(); ++id) {
    if (device(id).kind == DeviceKind::gpu) gpus_.push_back(id);
    wiring_->channels_from[id].reserve(exits[id]);
    drains += device(id).drain_rate ? 1 : 0;
  }
  channels_.reserve(2 * links().size() + drains);
  for (const Link& link : links()) {
    add_channel(link, link.a, link.b);
    add_channel(link, link.b, link.a);
    has_congestion_control_ = has_congestion_control_ || link.spec->dcqcn;
  }
  size_buffers();
  add_drains();
}

void Platform::add_channel(const Link& link, DeviceId from, DeviceId to) {
  // A GPU is where data ends, so its time to forward is not part of the usual loop.
  const Seconds inside = device(to).kind == DeviceKind::gpu ? Seconds() : device(to).latency;
  const LinkSpec& spec = *link.spec;
  const Seconds credit_return =
      spec.latency + (spec.has_pfc ? Seconds() : device(to).credit_delay.value_or(spec.credit_delay));
  const Bytes credit_unit = spec.has_pfc ? Bytes(1) : device(to).credit_unit.value_or(spec.credit_unit);
  wiring_->channels_from[from].push_back(channels_.size());
  Channel& channel = channels_.emplace_back(
      Channel{from, to, link.count, link.spec, {}, {}, credit_unit, credit_return, link.count});
  // The credit of a batch's first packet returns only together with that of its last.
  channel.round_trip = spec.latency + credit_return + packet_time(spec) * packets_in_batch(channel) + inside;
  if (spec.bandwidth.value() * channel.round_trip.value() > max_size.real()) {
    reject(link.at,
           "this link's bandwidth-delay product is over 1024 TiB; check the units of its rate and latency");
  }
}

void Platform::size_credit_buffer(const BufferSpec& given, Bytes covering, ChannelId id) {
  Channel& channel = channels_[id];
  const Bytes packet = channel.credit_for_full_packet();
  const bool has_pool = device(channel.to).buffer_pool > Bytes();
  // Beside a pool, an input keeps one packet for itself, so that others cannot starve it.
  channel.buffer = size_of(given, channel, has_pool ? packet : covering);
  if (channel.buffer && *channel.buffer < packet) {
    reject(given.at, fmt::format("a buffer of {} B on {} is smaller than one packet of {} B (payload and "
                                 "header), so nothing could be sent; raise 'buffer' or lower 'payload'",
                                 channel.buffer->value(), channel_name(id), packet.value()));
  }
  const Bytes batch = channel.spec->credit_batch;
  if (batch > Bytes() && has_pool)
    reject(links()[id / 2].at,
           fmt::format("{} has both 'credit_batch' and a 'buffer_pool', which cannot be combined; remove one",
                       channel_name(id)));
  if (batch > Bytes() && channel.buffer && *channel.buffer < batch + packet)
    reject(given.at.source ? given.at : links()[id / 2].at,
           fmt::format(
               "a buffer of {} B on {} does not hold a batch of credit and one packet, which are {} B, so "
               "the sender could wait for ever; raise 'buffer' or lower 'credit_batch'",
               channel.buffer->value(), channel_name(id), (batch + packet).value()));
}

void Platform::size_buffers() {
  std::vector<Seconds> slowest_exit(devices().size());
  for (const Channel& channel : channels_) {
    slowest_exit[channel.from] = std::max(slowest_exit[channel.from], packet_time(*channel.spec));
  }
  for (ChannelId id = 0; id < channels_.size(); ++id) {
    Channel& channel = channels_[id];
    const Device& receiver = device(channel.to);
    const BufferSpec given = receiver.buffer.value_or(channel.spec->buffer);
    const Seconds relaying = receiver.kind == DeviceKind::gpu ? receiver.latency : Seconds();
    const Bytes covering = covering_buffer(channel, slowest_exit[channel.to] + relaying);
    if (channel.spec->has_pfc) {
      size_pause_buffer(given, covering, *this, channel);
    } else {
      size_credit_buffer(
          given, std::max(covering, channel.spec->credit_batch + channel.credit_for_full_packet()), id);
    }
    channel.pool = channel.buffer ? receiver.buffer_pool : Bytes();
    // With a pool of B, an input that holds x may take more while x < alpha (B - x). So it gets alpha B / (1
    // + alpha) at most.
    if (receiver.dynamic_threshold || channel.spec->has_pfc) {
      const double alpha = receiver.dynamic_threshold.value_or(usual_dynamic_threshold);
      channel.pool = scaled(channel.pool, alpha / (1 + alpha));
    }
    if (channel.buffer) *channel.buffer += channel.pool;
    if (channel.pool > Bytes() &&
        this->channel(channels_from(channel.to).front()).spec->has_pfc != channel.spec->has_pfc)
      reject(receiver.at,
             fmt::format("the 'buffer_pool' of {} cannot serve both links with credits and links with PFC",
                         receiver.name));
  }
}

void Platform::add_drains() {
  for (DeviceId id = 0; id < devices().size(); ++id) {
    if (const std::optional<Rate> rate = device(id).drain_rate) {
      wiring_->drains[id] = channels_.size();
      channels_.push_back(
          {id, id, 1, std::make_shared<const LinkSpec>(LinkSpec{.raw_rate = *rate, .bandwidth = *rate})});
    }
  }
}

void Platform::set_health(std::size_t link, std::size_t live, double speed) {
  const Channel& before = channels_[2 * link];
  links_down_ += live < before.count ? 1 : 0;
  links_down_ -= before.live < before.count ? 1 : 0;
  for (const ChannelId id : {2 * link, 2 * link + 1}) {
    channels_[id].live = live;
    channels_[id].speed = speed;
  }
}

void Platform::couple_packets(ChannelId id, std::int64_t packets) {
  Channel& channel = channels_[id];
  LinkSpec spec = *channel.spec;
  const Bytes packet = spec.format.full_packet();
  const std::int64_t packets_in_buffer = whole_pieces(channel.window().value_or(Bytes()), packet);
  spec.format = {spec.format.payload * packets, (packet - spec.format.payload) * packets};
  channel.round_trip += packet * (packets - 1) / spec.bandwidth;
  channel.credit_unit = Bytes(1);
  if (channel.buffer) channel.buffer = packet * packets * ((packets_in_buffer + 2 * packets - 2) / packets);
  channel.spec = std::make_shared<const LinkSpec>(std::move(spec));
}

std::size_t Platform::rank_of(DeviceId id) const {
  return static_cast<std::size_t>(std::ranges::lower_bound(gpus_, id) - gpus_.begin());
}

std::size_t Platform::count_of(DeviceKind kind) const {
  return static_cast<std::size_t>(std::ranges::count(devices(), kind, &Device::kind));
}

Seconds Platform::crossing_time(ChannelId id) const {
  return channel(id).is_drain() ? Seconds() : device(channel(id).from).latency;
}

std::string Platform::channel_name(ChannelId id) const {
  const Channel& named = channel(id);
  if (named.is_drain())
    return fmt::format("the {} of {}", device(named.to).drains_to_memory ? "memory" : "drain",
                       device(named.to).name);
  return fmt::format("{} -> {}", device(named.from).name, device(named.to).name);
}

std::size_t Platform::links_at(DeviceId id, std::string_view type) const {
  std::size_t count = 0;
  for (const ChannelId out : channels_from(id)) {
    if (type.empty() || channel(out).spec->type == type) count += channel(out).count;
  }
  return count;
}

}  // namespace icsim
