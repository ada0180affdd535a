#include "icsim/engine/shortcuts/symmetry.hpp"

#include <algorithm>
#include <numeric>

#include "icsim/engine/shortcuts/components.hpp"
#include "icsim/platform/path_finder.hpp"

namespace icsim {
namespace {

bool repeats_every(std::size_t step, std::size_t ranks, const Messages& messages) {
  const std::size_t first_copy = messages.size() / ranks * step;
  if (ranks % step != 0 || ranks == step || messages.size() % ranks != 0) return false;
  for (std::size_t i = 0; i < messages.size(); ++i) {
    const Message& model = messages[i % first_copy];
    const Message& message = messages[i];
    const std::size_t shift = i / first_copy * step;
    if (message.group != nullptr || model.from >= step || message.from != model.from + shift ||
        message.to != (model.to + shift) % ranks ||
        std::abs((message.piece.size - model.piece.size).value()) > 1) {
      return false;
    }
  }
  return true;
}

bool are_alike(const Platform& platform, ChannelId one, ChannelId other) {
  std::array<std::string, 2> keys;
  for (const std::size_t i : {0, 1}) {
    const ChannelId id = i == 0 ? one : other;
    const Device& end = platform.device(platform.channel(id).to);
    add_channel_to_key(keys[i], platform, id);
    add_to_key(keys[i], end.kind, end.drain_rate.value_or(Rate()), end.forwards, end.peer_access,
               end.gpudirect, end.multipath);
    keys[i] += platform.channel(id).spec->type;
  }
  return keys[0] == keys[1];
}

/// Extends a map of the GPUs to the whole platform: a device that moves takes its n-th channel to its image's
/// n-th. Gives each channel's image, or nothing if that is no symmetry.
std::optional<std::vector<ChannelId>> extend(const Platform& platform, const std::vector<DeviceId>& gpus,
                                             std::size_t step) {
  std::vector<DeviceId> image(platform.devices().size(), no_index);
  for (std::size_t rank = 0; rank < gpus.size(); ++rank)
    image[gpus[rank]] = gpus[(rank + step) % gpus.size()];
  std::vector<ChannelId> channels(platform.channels().size());
  std::iota(channels.begin(), channels.end(), 0);
  for (std::vector<DeviceId> moved = gpus; !moved.empty();) {
    const DeviceId here = moved.back();
    moved.pop_back();
    const std::vector<ChannelId>& exits = platform.channels_from(here);
    const std::vector<ChannelId>& other_exits = platform.channels_from(image[here]);
    if (exits.size() != other_exits.size()) return std::nullopt;
    for (std::size_t i = 0; i < exits.size(); ++i) {
      const DeviceId next = platform.channel(exits[i]).to;
      const DeviceId next_image = platform.channel(other_exits[i]).to;
      if (image[next] == no_index && next != next_image) moved.push_back(next);
      if (image[next] == no_index) image[next] = next_image;
      if (image[next] != next_image) return std::nullopt;
      channels[exits[i]] = other_exits[i];
      channels[Platform::opposite(exits[i])] = Platform::opposite(other_exits[i]);
    }
    if (const auto drain = platform.drain_of(here))
      channels[*drain] = platform.drain_of(image[here]).value_or(*drain);
  }
  std::vector<bool> is_taken(channels.size());
  for (ChannelId id = 0; id < channels.size(); ++id) {
    if (is_taken[channels[id]] || !are_alike(platform, id, channels[id])) return std::nullopt;
    is_taken[channels[id]] = true;
  }
  return channels;
}

}  // namespace

std::optional<Symmetry> Symmetry::find(const Platform& platform, const std::vector<DeviceId>& gpus,
                                       const Messages& messages) {
  // A torus' wrap-around changes the virtual channel at one place only.
  if (platform.torus()) return std::nullopt;
  for (const std::size_t step : {std::size_t{1}, platform.gpus().size() / platform.nodes()}) {
    if (!repeats_every(step, gpus.size(), messages)) continue;
    if (const auto image = extend(platform, gpus, step)) return Symmetry(step, gpus.size() / step, *image);
  }
  return std::nullopt;
}

Symmetry::Symmetry(std::size_t step, std::size_t copies, const std::vector<ChannelId>& image)
    : step_(step), copies_(copies), places_(image.size(), {no_index, 0}) {
  for (ChannelId first = 0; first < image.size(); ++first) {
    if (places_[first].first != no_index) continue;
    std::vector<ChannelId>& orbit = orbits_.emplace_back();
    for (ChannelId id = first; places_[id].first == no_index; id = image[id]) {
      places_[id] = {orbits_.size() - 1, orbit.size()};
      orbit.push_back(id);
    }
  }
}

ChannelId Symmetry::turned(ChannelId id, std::size_t turns) const {
  const std::vector<ChannelId>& orbit = orbits_[places_[id].first];
  return orbit[(places_[id].second + turns) % orbit.size()];
}

std::optional<Route> Symmetry::wrap(const Platform& platform, Route route) const {
  if (route.paths.size() == max_paths) return std::nullopt;
  for (Path& path : route.paths) {
    for (Hop& hop : path.hops) {
      const Channel& channel = platform.channel(hop.channel);
      const Device& receiver = platform.device(channel.to);
      const std::vector<ChannelId>& orbit = orbits_[places_[hop.channel].first];
      if (orbit.size() != copies_ || channel.spec->virtual_channels > 1 || receiver.buffer_pool > Bytes() ||
          receiver.queueing != Queueing::voq || receiver.multipath != Multipath::stripe) {
        return std::nullopt;
      }
      hop.channel = orbit.front();
    }
  }
  return route;
}

}  // namespace icsim
