#include "icsim/platform/likeness.hpp"

#include <bit>
#include <utility>

#include "icsim/core/random.hpp"

namespace icsim {
namespace {

template <class Value>
std::uint64_t bits_of(const Value& value) {
  if constexpr (requires { value.real(); }) {
    return std::bit_cast<std::uint64_t>(value.real());
  } else if constexpr (std::is_floating_point_v<Value>) {
    return std::bit_cast<std::uint64_t>(value);
  } else {
    return static_cast<std::uint64_t>(value);
  }
}

template <class... Values>
Colour mix(const Values&... values) {
  Colour colour = 0;
  ((colour = scramble(colour + bits_of(values))), ...);
  return colour;
}

}  // namespace

Colour colour_of(const Platform& platform, ChannelId id) {
  const Channel& channel = platform.channel(id);
  const LinkSpec& spec = *channel.spec;
  const Device& sender = platform.device(channel.from);
  const Device& receiver = platform.device(channel.to);
  const PauseLevels pause = channel.pause.value_or(PauseLevels());
  return mix(
      mix(spec.bandwidth, spec.duplex_bandwidth.value_or(Rate()), spec.latency, spec.software_overhead),
      mix(spec.format.payload, spec.format.header, spec.format.flit, spec.virtual_channels),
      mix(channel.count, channel.live, channel.speed, channel.is_drain()),
      mix(channel.round_trip, channel.buffer.value_or(Bytes()), channel.credit_unit, channel.credit_return),
      mix(sender.latency, sender.staging_latency, receiver.queueing, receiver.buffer_pool),
      mix(pause.xoff, pause.xon, channel.pause ? spec.pfc.response : Bytes(-1), spec.credit_batch,
          receiver.dynamic_threshold.value_or(0), spec.dcqcn != nullptr,
          sender.multipath == Multipath::adaptive));
}

Colour colour_of(const Device& device) {
  return mix(device.kind, device.latency, device.multipath, device.drain_rate.value_or(Rate()),
             device.forwards, device.peer_access, device.gpudirect,
             control_crossings(device.initiator.value_or(Initiator::nic)),
             device.doorbell.value_or(Seconds()));
}

ColourSet::ColourSet(std::size_t most) : table_(std::bit_ceil(most + most / 2 + 1)) {}

bool ColourSet::insert(Colour colour) {
  const Colour key = colour | Colour{1} << 63U;
  std::size_t place = key & (table_.size() - 1);
  while (table_[place] != 0 && table_[place] != key) place = (place + 1) & (table_.size() - 1);
  return std::exchange(table_[place], key) == 0;
}

std::size_t count_distinct(std::span<const Colour> colours) {
  ColourSet seen(colours.size());
  std::size_t count = 0;
  for (const Colour colour : colours) count += seen.insert(colour) ? 1 : 0;
  return count;
}

DeviceRefinement::DeviceRefinement(const Platform& platform, std::vector<DeviceId> open,
                                   std::span<const Colour> link_marks)
    : open_(std::move(open)) {
  for (const DeviceId id : open_) {
    for (const ChannelId out : platform.channels_from(id)) {
      const Channel& channel = platform.channel(out);
      // A path changes its virtual channel by the order of its devices, so that order must be alike too.
      const bool rises = channel.spec->virtual_channels > 1 && channel.to > id;
      neighbours_.push_back(
          {channel.to, mix(colour_of(platform, out), std::hash<std::string>()(channel.spec->type), rises,
                           link_marks.empty() ? 0 : link_marks[out / 2])});
    }
    ends_.push_back(neighbours_.size());
  }
}

std::vector<Colour> DeviceRefinement::refine(std::vector<Colour> colours) const {
  std::vector<Colour> refined(open_.size());
  for (std::size_t classes = 0;;) {
    for (std::size_t i = 0, next = 0; i < open_.size(); ++i) {
      Colour sum = 0;
      for (; next < ends_[i]; ++next)
        sum += scramble(colours[neighbours_[next].device] + neighbours_[next].link);
      refined[i] = scramble(colours[open_[i]], sum);
    }
    for (std::size_t i = 0; i < open_.size(); ++i) colours[open_[i]] = refined[i];
    const std::size_t count = count_distinct(refined);
    if (std::exchange(classes, count) == count) return colours;
  }
}

}  // namespace icsim
