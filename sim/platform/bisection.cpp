#include "icsim/platform/bisection.hpp"

#include <algorithm>
#include <map>

#include "icsim/platform/graph.hpp"

namespace icsim {
namespace {

std::function<bool(std::size_t)> first_half(const Platform& platform) {
  if (const std::optional<Torus>& torus = platform.torus()) {
    const auto longest = std::ranges::max_element(torus->shape);
    std::size_t stride = 1;
    for (auto size = torus->shape.begin(); size != longest; ++size) stride *= *size;
    return [stride, size = *longest](std::size_t rank) { return rank / stride % size < size / 2; };
  }
  const std::size_t gpus = platform.gpus().size();
  const std::size_t half = platform.nodes() > 1 ? gpus / platform.nodes() * (platform.nodes() / 2) : gpus / 2;
  return [half](std::size_t rank) { return rank < half; };
}

}  // namespace

Rate bisection_bandwidth(const Platform& platform) {
  if (platform.gpus().size() < 2) return {};
  const auto is_sender = first_half(platform);
  std::vector<DeviceId> senders;
  std::vector<DeviceId> receivers;
  for (std::size_t rank = 0; rank < platform.gpus().size(); ++rank)
    (is_sender(rank) ? senders : receivers).push_back(platform.gpus()[rank]);
  const Rate direct = max_flow(platform, senders, receivers,
                               [](const Device& device) { return device.kind != DeviceKind::cpu; });
  return direct > Rate() ? direct
                         : max_flow(platform, senders, receivers, [](const Device&) { return true; });
}

std::vector<Taper> tapers(const Platform& platform) {
  const std::vector<std::size_t> hops = hops_from(platform, platform.gpus());
  std::vector<Taper> all;
  std::map<std::tuple<std::string_view, Rate, Rate>, std::size_t> known;
  for (DeviceId id = 0; id < platform.devices().size(); ++id) {
    if (platform.device(id).kind != DeviceKind::packet_switch) continue;
    Taper taper;
    for (const ChannelId out : platform.channels_from(id)) {
      const Channel& channel = platform.channel(out);
      const DeviceKind kind = platform.device(channel.to).kind;
      const Rate rate = channel.spec->bandwidth * channel.count;
      if (hops[channel.to] < hops[id]) {
        taper.down += rate;
        taper.down_links += channel.count;
      } else if (hops[channel.to] > hops[id] && kind != DeviceKind::nic) {
        taper.up += rate;
        taper.is_between_switches = kind == DeviceKind::packet_switch;
      }
    }
    if (taper.up == Rate()) continue;
    const auto [found, is_new] =
        known.try_emplace({name_without_number(platform.device(id).name), taper.down, taper.up}, all.size());
    if (is_new) all.push_back(taper);
    all[found->second].switches.push_back(id);
  }
  return all;
}

double oversubscription(const std::vector<Taper>& all) {
  double worst = 1;
  for (const Taper& taper : all)
    worst = std::max(worst, taper.is_between_switches ? taper.oversubscription() : 1);
  return worst;
}

}  // namespace icsim
