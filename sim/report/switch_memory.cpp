#include "icsim/report/switch_memory.hpp"

#include <algorithm>

#include "icsim/report/sweep_findings.hpp"

namespace icsim {
namespace {

/// Gives the channel that an unwired port is taken to be like: the largest swept input that could take its
/// place, or else the largest other one.
const Channel* model_port(const Platform& platform, const BufferSeries& series, DeviceId id,
                          const std::string& type) {
  const Channel* model = nullptr;
  std::pair<bool, Bytes> highest;
  for (const ChannelId out : platform.channels_from(id)) {
    const Channel& in = platform.channel(Platform::opposite(out));
    const std::pair rank(std::ranges::binary_search(series.swept, Platform::opposite(out)),
                         in.own_buffer().value_or(max_size));
    if ((type.empty() || in.spec->type == type) && rank > highest)
      std::tie(model, highest) = std::pair(&in, rank);
  }
  return model;
}

SwitchMemory memory_of(const Platform& platform, const BufferSeries& series, DeviceId id) {
  SwitchMemory whole{{id}, platform.links_at(id, ""), buffer_memory(platform, id)};
  for (const PortLimit& limit : platform.device(id).port_limits) {
    const Channel* model = model_port(platform, series, id, limit.type);
    if (model == nullptr) continue;
    const std::size_t unwired = limit.ports - std::min(limit.ports, platform.links_at(id, limit.type));
    whole.ports += unwired;
    if (!whole.memory) continue;
    const double total =
        whole.memory->real() +
        model->own_buffer()->real() * static_cast<double>(unwired * model->spec->virtual_channels);
    whole.memory = total <= max_size.real() ? std::optional(Bytes(std::llround(total))) : std::nullopt;
  }
  return whole;
}

}  // namespace

std::vector<SwitchMemory> swept_switches(const Platform& platform, const BufferSeries& series) {
  std::vector<bool> is_swept(platform.devices().size());
  for (const ChannelId id : series.swept) is_swept[platform.channel(id).to] = true;
  std::vector<SwitchMemory> classes;
  for (const DeviceClass& like : switch_classes(platform)) {
    for (const DeviceId id : like.members) {
      if (!is_swept[id]) continue;
      SwitchMemory own = memory_of(platform, series, id);
      const auto known = std::ranges::find_if(classes, [&](const SwitchMemory& other) {
        return other.ports == own.ports && other.memory == own.memory &&
               name_without_number(platform.device(other.members.front()).name) ==
                   name_without_number(platform.device(id).name);
      });
      known != classes.end() ? known->members.push_back(id) : classes.push_back(std::move(own));
    }
  }
  for (SwitchMemory& like : classes) std::ranges::sort(like.members);
  return classes;
}

}  // namespace icsim
