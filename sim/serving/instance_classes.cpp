#include "icsim/serving/instance_classes.hpp"

#include <algorithm>

namespace icsim::serving {

const std::vector<ChannelLoad>& InstanceClass::footprint() {
  if (footprint_) return *footprint_;
  std::map<ChannelId, double> peaks;
  const auto survey = [&](std::size_t stage, StagePart part, const StepShape& shape) {
    const RunResult run = runs_.survey(times.write(gpus, stage, part, shape));
    Seconds busiest;
    for (const ChannelUse& use : run.channels) busiest = std::max(busiest, use.busy);
    for (const ChannelUse& use : run.channels)
      peaks[use.channel] = std::max(peaks[use.channel], busiest > Seconds() ? use.busy / busiest : 0);
  };
  // Small and large steps may take different algorithms, and so different links.
  const double large = std::max(64.0, std::floor(2048 / static_cast<double>(model.ranks)));
  for (std::size_t stage = 0; stage < model.stages.size() && !runs_.is_estimate; ++stage) {
    survey(stage, StagePart::layers, {false, 64, 1});
    if (model.prefills) survey(stage, StagePart::layers, {true, large, 1});
    if (stage + 1 < model.stages.size()) survey(stage, StagePart::send, {false, 64, 1});
  }
  std::vector<ChannelLoad>& all = footprint_.emplace();
  for (const auto& [channel, peak] : peaks) all.push_back({channel, peak});
  return all;
}

std::optional<ChannelMap> InstanceClass::match(std::span<const DeviceId> others) {
  std::vector<ChannelId> used;
  for (const ChannelLoad& each : footprint()) used.push_back(each.channel);
  if (!std::ranges::equal(gpus, others)) return match_links(runs_.platform, gpus, others, used);
  ChannelMap same;
  for (const ChannelId id : used) same.emplace(id, id);
  return same;
}

InstanceClass& InstanceClasses::of(const ServedModel& model, std::span<const DeviceId> gpus) {
  // Hashed routes make every instance a class of its own, so the comparisons are capped to keep their cost
  // from growing with the square.
  constexpr std::size_t most_compared = 16;
  InstanceClass*& known = known_[{&model, gpus.front()}];
  if (known != nullptr) return *known;
  std::size_t compared = 0;
  auto like = std::ranges::find_if(classes_, [&](InstanceClass& each) {
    return &each.model == &model && compared++ < most_compared && each.match(gpus);
  });
  if (like == classes_.end()) like = classes_.emplace(like, runs_, model, gpus);
  classes_.splice(classes_.begin(), classes_, like);
  return *(known = &*like);
}

}  // namespace icsim::serving
