#include "icsim/scenario/events.hpp"

#include <algorithm>
#include <map>
#include <set>

#include <fmt/core.h>

#include "icsim/core/schema.hpp"
#include "icsim/core/text.hpp"
#include "icsim/core/values.hpp"
#include "icsim/scenario/faults.hpp"

namespace icsim {
namespace {

enum class State { down, up };
constexpr std::array<std::string_view, 2> state_names{"down", "up"};

struct Entry {
  const Node* map = nullptr;
  Seconds at;
  std::optional<State> state;
  std::optional<std::size_t> count;
  std::optional<double> speed;
  std::optional<Seconds> outage;
};

double read_speed(const Node& node) {
  const double speed = read_positive_number(node);
  if (speed > 1)
    reject(node.at, "speed is a share of the nominal rate; give more than 0 and at most 1, like 0.5");
  return speed;
}

Entry read_entry(const Node& map) {
  static const Schema<Entry> schema(
      "an event",
      {{"at", "when it happens", &Entry::at, read_time},
       {"link", "the two ends of the links that change"},
       {"device", "the device whose links all change"},
       {"gpu", "the GPU whose compute speed changes"},
       {"state", "down or up", &Entry::state, one_of<State>(state_names)},
       {"count", "how many of the links go down or come up", &Entry::count, whole_number(1, 1'000'000)},
       {"speed", "a share of the nominal rate", &Entry::speed, read_speed},
       {"outage", "how long the links are down while they are rewired", &Entry::outage, read_time}});
  const Entry entry = schema.read(map, {&map});
  const auto is_subject = [](const Node& value) {
    return value.key == "link" || value.key == "device" || value.key == "gpu";
  };
  if (std::ranges::count_if(map.children, is_subject) != 1)
    reject(map.at, "an event needs exactly one of 'link', 'device' and 'gpu'");
  if (!entry.state && !entry.speed) reject(map.at, "an event needs 'state: down', 'state: up' or a 'speed'");
  if (map.find("gpu") != nullptr && (entry.count || entry.outage || (entry.state && entry.speed)))
    reject(map.at, "'gpu' takes a 'speed' or a 'state', and nothing else");
  if (entry.count && !entry.state)
    reject(map.location_of("count"), "'count' goes with 'state'; 'speed' applies to all the links of a pair");
  return entry;
}

std::set<std::size_t> links_named(const Node& map, const Platform& platform) {
  const Node* pair = map.find("link");
  if (pair != nullptr && pair->items().size() != 2)
    reject(pair->at, "link needs two devices or groups, like [gpu0, nvswitch0]");
  const Node& near = pair != nullptr ? pair->children[0] : *map.find("device");
  std::vector<DeviceId> far =
      pair != nullptr ? platform.device_table().select(pair->children[1]) : std::vector<DeviceId>();
  std::ranges::sort(far);
  std::set<std::size_t> links;
  std::vector<std::string> neighbours;
  for (const DeviceId device : platform.device_table().select(near)) {
    for (const ChannelId out : platform.channels_from(device)) {
      neighbours.push_back(platform.device(platform.channel(out).to).name);
      if (pair == nullptr || std::ranges::binary_search(far, platform.channel(out).to)) links.insert(out / 2);
    }
  }
  if (links.empty())
    reject(near.at,
           fmt::format("there is no such link; the links here lead to: {}", join_some(neighbours, 8)));
  return links;
}

void add_link_events(const Entry& entry, const Platform& platform, std::map<std::size_t, LinkEvent>& health,
                     Events& events) {
  std::size_t to_change = entry.count.value_or(SIZE_MAX);
  for (const std::size_t link : links_named(*entry.map, platform)) {
    const std::size_t count = platform.links()[link].count;
    LinkEvent& now = health.try_emplace(link, LinkEvent{{}, link, count}).first->second;
    if (entry.state) {
      const bool fails = *entry.state == State::down;
      const std::size_t changed = std::min(to_change, fails ? now.live : count - now.live);
      now.live = fails ? now.live - changed : now.live + changed;
      to_change -= changed;
      if (!fails && !entry.count) now.speed = 1;
    }
    now.speed = entry.speed.value_or(now.speed);
    // A change during an outage takes effect when the outage ends.
    now.at = std::max(now.at, entry.at + entry.outage.value_or(Seconds()));
    if (entry.outage) events.links.push_back({entry.at, link, 0});
    events.links.push_back(now);
  }
  if (entry.count && to_change > 0) {
    reject(
        entry.map->location_of("count"),
        fmt::format("count: only {} of these links can change that way by then", *entry.count - to_change));
  }
}

std::vector<LinkEvent> from_the_start(const std::map<std::size_t, LinkEvent>& health) {
  std::vector<LinkEvent> events;
  events.reserve(health.size());
  for (const auto& [link, now] : health) events.push_back({{}, link, now.live, now.speed});
  return events;
}

std::vector<FaultEntry> fault_entries(const Node& list, const std::vector<Entry>& entries,
                                      const Platform& platform) {
  std::vector<FaultEntry> described;
  for (const Entry& entry : entries) {
    FaultEntry& own =
        described.emplace_back(FaultEntry{.index = static_cast<std::size_t>(entry.map - list.children.data()),
                                          .at = entry.at,
                                          .speed = entry.speed,
                                          .outage = entry.outage,
                                          .takes_down = entry.state == State::down,
                                          .brings_up = entry.state == State::up});
    if (const Node* gpus = entry.map->find("gpu")) {
      own.gpus = platform.device_table().select(*gpus);
      std::ranges::sort(own.gpus);
    } else {
      std::ranges::copy(links_named(*entry.map, platform), std::back_inserter(own.links));
    }
  }
  return described;
}

}  // namespace

Events read_events(const Node& list, const Platform& platform, bool serves) {
  std::vector<Entry> entries;
  for (const Node& map : list.items()) entries.push_back(read_entry(map));
  std::ranges::stable_sort(entries, {}, &Entry::at);
  Events events;
  std::map<std::size_t, LinkEvent> health;
  for (const Entry& entry : entries) {
    const Node* gpus = entry.map->find("gpu");
    if (gpus == nullptr) {
      if (entry.outage && !events.rewiring) events.rewiring = {{}, from_the_start(health)};
      add_link_events(entry, platform, health, events);
      if (entry.outage && events.rewiring)
        events.rewiring = {std::max(events.rewiring->outage, *entry.outage), events.rewiring->before,
                           from_the_start(health)};
      continue;
    }
    if (entry.state && !serves)
      reject(entry.map->location_of("state"),
             "'gpu' takes a 'speed', unless requests are served; to cut a GPU off, name it under 'device'");
    for (const DeviceId gpu : platform.device_table().select(*gpus)) {
      if (platform.device(gpu).kind != DeviceKind::gpu)
        reject(gpus->at, fmt::format("'{}' is not a GPU", platform.device(gpu).name));
      events.gpus.push_back({entry.at, gpu, entry.speed.value_or(entry.state == State::down ? 0 : 1)});
    }
  }
  std::ranges::stable_sort(events.links, {}, &LinkEvent::at);
  events.faults = find_faults(fault_entries(list, entries, platform));
  return events;
}

}  // namespace icsim
