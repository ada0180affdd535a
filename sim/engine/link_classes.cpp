#include "icsim/engine/link_classes.hpp"

#include <algorithm>
#include <set>

#include <boost/container_hash/hash.hpp>

#include "icsim/platform/tiers.hpp"

namespace icsim {
namespace {

constexpr std::size_t most_classes = 400;
constexpr std::size_t most_tracks = 1500;
constexpr std::size_t most_stalls_drawn = 100;

/// Says whether a stall counts. One under 1 % of the busy time is rounding, or the brief wait that any two
/// packets may have.
bool matters(Seconds stalled, const ChannelUse& use) { return stalled > use.busy / 100; }

/// Gives the pairs (operation, root) in which the operation lost time to a root that it does not use, while
/// some other operation that stalls for that root does use it.
std::set<std::pair<std::size_t, std::size_t>> victims_of(const Operations& operations,
                                                         const std::vector<TaskRecord>& records,
                                                         const RunResult& result) {
  std::set<std::pair<std::size_t, std::size_t>> victims;
  for (TaskId id = 0; id < records.size(); ++id) {
    if (records[id].harm.lost > result.time / 1000)
      victims.emplace(operations.of_task[id], records[id].harm.root);
  }
  std::set<std::size_t> with_culprits;
  for (const Stall& stall : victims.empty() ? std::span<const Stall>() : result.stalls) {
    if (!victims.contains({stall.operation, stall.root})) with_culprits.insert(stall.root);
  }
  std::erase_if(victims, [&](const auto& victim) { return !with_culprits.contains(victim.second); });
  return victims;
}

/// Channels are *kin*, and may be alike, if they agree in role, stage, the sorts of their ends and the kind
/// of link.
using Kin = std::tuple<LinkRole, std::size_t, std::size_t, std::size_t, const LinkSpec*>;

/// These channels are kin, and their times differ by a few percent at most.
struct Cluster {
  Kin kin;
  std::vector<const ChannelUse*> uses;

  const ChannelUse& first() const { return *uses.front(); }
};

bool is_worse(const ChannelUse* one, const ChannelUse* other) {
  // Links that differ only by rounding keep the platform's order.
  const auto figures = [](const ChannelUse* use) {
    return std::pair(static_cast<float>(use->held_up().value()), static_cast<float>(use->busy.value()));
  };
  return figures(one) != figures(other) ? figures(one) > figures(other) : one < other;
}

std::vector<Cluster> fine_clusters(const Platform& platform, const Stages& stages,
                                   std::span<const LinkRole> roles, const RunResult& result) {
  const SortNumbers sorts(platform);
  const auto step = [](Seconds time) { return std::lround(std::log1p(time.value() * 1e9) * 30); };
  using Key = std::tuple<Kin, long, long>;
  std::unordered_map<Key, std::size_t, boost::hash<Key>> places;
  std::map<std::string_view, const LinkSpec*> types;
  std::vector<Cluster> clusters;
  for (std::size_t i = 0; i < result.channels.size(); ++i) {
    const ChannelUse& use = result.channels[i];
    const Channel& channel = platform.channel(use.channel);
    const Kin kin{roles[i], std::min(stages.of_device[channel.from], stages.of_device[channel.to]),
                  sorts.of(channel.from), sorts.of(channel.to),
                  types.try_emplace(channel.spec->type, channel.spec.get()).first->second};
    const auto [place, is_new] = places.try_emplace(
        {kin, step(use.busy), roles[i] == LinkRole::busy ? 0 : step(use.held_up())}, clusters.size());
    std::vector<const ChannelUse*>& uses =
        (is_new ? clusters.emplace_back(Cluster{kin}) : clusters[place->second]).uses;
    uses.push_back(&use);
    if (is_worse(uses.back(), uses.front())) std::swap(uses.back(), uses.front());
  }
  std::ranges::sort(clusters, is_worse, [](const Cluster& cluster) { return &cluster.first(); });
  return clusters;
}

/// Joins each cluster to the first of its kin whose times are within `tolerance` of that one's active time.
std::vector<Cluster> join(std::vector<Cluster> fine, double tolerance) {
  std::vector<Cluster> joined;
  std::unordered_map<Kin, std::vector<std::size_t>, boost::hash<Kin>> by_kin;
  for (Cluster& cluster : fine) {
    std::vector<std::size_t>& kin = by_kin[cluster.kin];
    const auto like = std::ranges::find_if(kin, [&](std::size_t place) {
      const ChannelUse& first = joined[place].first();
      const Seconds room = (first.busy + first.held_up()) * tolerance;
      return std::abs((first.busy - cluster.first().busy) / room) <= 1 &&
             first.held_up() - cluster.first().held_up() <= room;
    });
    if (like != kin.end()) {
      std::ranges::copy(cluster.uses, std::back_inserter(joined[*like].uses));
    } else {
      kin.push_back(joined.size());
      joined.push_back(std::move(cluster));
    }
  }
  return joined;
}

}  // namespace

std::vector<LinkRole> find_roles(const Operations& operations, const std::vector<TaskRecord>& records,
                                 const RunResult& result) {
  const auto victims = victims_of(operations, records, result);
  std::vector<LinkRole> roles(result.channels.size(), LinkRole::busy);
  for (std::size_t i = 0; i < roles.size(); ++i) {
    const ChannelUse& use = result.channels[i];
    if (use.causes.empty() || !matters(use.held_up(), use)) continue;
    Seconds as_victim;
    for (const auto& [task, root, time] : use.task_stalls)
      as_victim += victims.contains({operations.of_task[task], root}) ? time : Seconds();
    roles[i] =
        std::min(roles[i], as_victim > use.held_up() * 0.9 ? LinkRole::victim : LinkRole::backpressured);
    for (const StallCause& cause : use.causes) {
      const ChannelUse* root =
          !cause.is_feeding && cause.time > use.held_up() / 10 ? result.use_of(cause.root) : nullptr;
      if (root != nullptr) roles[root - result.channels.data()] = LinkRole::root;
    }
  }
  return roles;
}

std::vector<LinkClass> find_link_classes(const Platform& platform, const Stages& stages,
                                         std::span<const LinkRole> roles, const RunResult& result) {
  std::vector<Cluster> clusters = fine_clusters(platform, stages, roles, result);
  for (const double tolerance : {0.15, 0.4, 1e9}) {
    clusters = join(std::move(clusters), tolerance);
    if (clusters.size() <= most_classes) break;
  }
  std::map<std::size_t, Seconds> caused;
  std::set<std::size_t> named;
  for (std::size_t i = 0; i < result.stalls.size(); ++i) {
    const Stall& stall = result.stalls[i];
    caused[stall.root] += stall.cost + stall.stalled * 1e-9;
    if (stall.like == i && named.size() < 2 * most_stalls_drawn) named.insert({stall.link, stall.root});
  }
  // The costliest root stands for its class, since a root need not stall itself.
  const auto cost_of = [&](const ChannelUse* use) {
    return caused.contains(use->channel) ? caused[use->channel] : Seconds();
  };
  for (Cluster& cluster : clusters) {
    if (std::get<LinkRole>(cluster.kin) == LinkRole::root)
      std::iter_swap(cluster.uses.begin(), std::ranges::max_element(cluster.uses, {}, cost_of));
  }
  std::ranges::stable_sort(clusters, {}, [&](const Cluster& cluster) {
    const LinkRole role = std::get<LinkRole>(cluster.kin);
    return std::tuple(role, role == LinkRole::root ? Seconds() - cost_of(&cluster.first()) : Seconds(),
                      role == LinkRole::busy ? std::get<1>(cluster.kin) : 0);
  });
  clusters.resize(std::min(clusters.size(), most_tracks));

  std::vector<LinkClass> classes;
  const std::size_t each = result.channels.size() <= most_tracks
                               ? most_tracks
                               : std::clamp<std::size_t>(most_tracks / clusters.size(), 1, 16);
  for (Cluster& cluster : clusters) {
    std::sort(cluster.uses.begin() + 1, cluster.uses.end());
    LinkClass& like = classes.emplace_back(
        LinkClass{std::get<LinkRole>(cluster.kin), std::get<1>(cluster.kin), cluster.uses.size()});
    for (const ChannelUse* use : cluster.uses) {
      if (like.members.size() < each || named.contains(use->channel)) like.members.push_back(use->channel);
    }
  }
  return classes;
}

}  // namespace icsim
