#include "icsim/report/event_text.hpp"

#include <map>

#include <fmt/core.h>

#include "icsim/core/text.hpp"
#include "icsim/program/recording.hpp"

namespace icsim {
namespace {

std::string describe_speed(double speed) {
  return speed == 1 ? "is at full speed" : fmt::format("runs at {:g} % speed", speed * 100);
}

std::string describe(const Platform& platform, const LinkEvent& event) {
  const Link& link = platform.links()[event.link];
  std::string state = describe_speed(event.speed);
  if (event.live < link.count)
    state = fmt::format("has {} of {} links down{}", link.count - event.live, link.count,
                        event.speed == 1 ? "" : " and " + state);
  return fmt::format("{} - {} {}", platform.device(link.a).name, platform.device(link.b).name,
                     event.live == 0 ? "is down" : state);
}

}  // namespace

std::vector<EventText> describe_events(const Platform& platform, const RunResult& run) {
  std::map<Seconds, std::vector<std::string>> by_time;
  if (!run.recording) return {};
  for (const LinkEvent& event : run.recording->link_events)
    by_time[event.at].push_back(describe(platform, event));
  for (const GpuEvent& event : run.recording->gpu_events)
    by_time[event.at].push_back(fmt::format("{} {}", platform.device(event.device).name,
                                            event.speed == 0 ? "fails" : describe_speed(event.speed)));
  std::vector<EventText> texts;
  for (const auto& [at, changes] : by_time) {
    if (at <= run.time) texts.push_back({at, join_some(changes, 3, "; ")});
  }
  return texts;
}

}  // namespace icsim
