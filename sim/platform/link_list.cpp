#include "icsim/platform/link_list.hpp"

#include <map>
#include <set>
#include <tuple>

#include <fmt/core.h>

#include "icsim/core/schema.hpp"
#include "icsim/core/values.hpp"

namespace icsim {
namespace {

constexpr std::size_t max_links = 1'000'000;
constexpr std::size_t max_ganged = 1024;

enum class Wiring { all, in_order, ring };
constexpr std::array<std::string_view, 3> wiring_names{"all", "in_order", "ring"};
constexpr std::array<KeyInfo, 4> wiring_keys{
    {{"between", "the two devices or groups that it joins"},
     {"type", "the name of one of link_types"},
     {"count", "parallel links, or a count for each device of the second side"},
     {"wiring", "all, in_order or ring"}}};

/// Each pair is a device of the first side, and the position of its partner in the second side.
using Pairs = std::vector<std::pair<DeviceId, std::size_t>>;

Pairs pair_all(const std::vector<DeviceId>& left, const std::vector<DeviceId>& right, const Location& where) {
  if (left.size() * right.size() > 2 * max_links)
    reject(where, fmt::format("a platform holds at most {} links", max_links));
  Pairs pairs;
  std::set<std::pair<DeviceId, DeviceId>> joined;
  for (const DeviceId a : left) {
    for (std::size_t i = 0; i < right.size(); ++i) {
      // A group against itself is a full mesh, with each pair once.
      if (a != right[i] && joined.insert(std::minmax(a, right[i])).second) pairs.emplace_back(a, i);
    }
  }
  return pairs;
}

Pairs pair_in_order(const std::vector<DeviceId>& left, const std::vector<DeviceId>& right, std::size_t shift,
                    const Location& where) {
  const std::size_t most = std::max(left.size(), right.size());
  if (most % left.size() != 0 || most % right.size() != 0) {
    reject(where,
           fmt::format("cannot wire {} devices to {} in order; one side must be a multiple of the other",
                       left.size(), right.size()));
  }
  Pairs pairs;
  for (std::size_t i = 0; i < most; ++i) {
    pairs.emplace_back(left[i * left.size() / most], (i * right.size() / most + shift) % right.size());
  }
  return pairs;
}

/// Gives the number of parallel links for each device of the second side.
std::vector<std::size_t> read_counts(const Node* count, std::size_t partners) {
  std::vector<std::size_t> counts;
  if (count == nullptr || !count->is_list()) {
    counts.assign(partners, count != nullptr ? read_whole_number(*count, 0, max_ganged) : 1);
    return counts;
  }
  if (count->children.size() != partners) {
    reject(count->at,
           fmt::format("count has {} values; give one, or one for each of the {} devices on the second side",
                       count->children.size(), partners));
  }
  for (const Node& item : count->children) counts.push_back(read_whole_number(item, 0, max_ganged));
  return counts;
}

std::vector<Link> read_entry(const Node& entry, const Node& link_types, const Scale& scale,
                             const DeviceTable& devices) {
  const Node& between = require_key(entry, "a link", wiring_keys[0]);
  const auto spec = read_changed_link_type(entry, link_types, scale, "a link", wiring_keys);
  if (between.items().size() != 2)
    reject(between.at, "between needs two devices or groups, like [gpu0, gpu1]");
  const std::vector<DeviceId> left = devices.select(between.children[0]);
  const std::vector<DeviceId> right = devices.select(between.children[1]);
  const Node* given_wiring = entry.find("wiring");
  const Wiring wiring = given_wiring != nullptr ? one_of<Wiring>(wiring_names)(*given_wiring) : Wiring::all;
  const Pairs pairs = wiring == Wiring::all
                          ? pair_all(left, right, entry.at)
                          : pair_in_order(left, right, wiring == Wiring::ring ? 1 : 0, entry.at);
  const std::vector<std::size_t> counts = read_counts(entry.find("count"), right.size());
  std::vector<Link> links;
  for (const auto& [a, partner] : pairs) {
    if (a != right[partner]) links.push_back({a, right[partner], counts[partner], spec, entry.at});
  }
  if (links.empty() || links.size() < pairs.size()) {
    reject(between.at, "this joins a device to itself; name two different devices");
  }
  return links;
}

}  // namespace

std::shared_ptr<const LinkSpec> read_changed_link_type(const Node& entry, const Node& link_types,
                                                       const Scale& scale, std::string_view noun,
                                                       std::span<const KeyInfo> own_keys) {
  const Node& name = require_key(entry, noun, {"type", "the name of one of link_types"});
  Node merged = link_type_named(link_types, name.scalar(), name.at);
  Node changes = entry;
  for (const KeyInfo& key : own_keys) changes.erase(key.name);
  set_layer(changes, top_layer(merged) + 1);
  overlay(merged, std::move(changes));
  merged.at = entry.at;
  LinkSpec spec = read_link_spec(merged, name.text, noun, own_keys);
  scale.apply(spec);
  return std::make_shared<const LinkSpec>(std::move(spec));
}

const Node& link_type_named(const Node& link_types, const std::string& name, const Location& where) {
  if (const Node* type = link_types.find(name)) return *type;
  std::vector<std::string> names;
  for (const Node& type : link_types.children) names.push_back(type.key);
  reject(where, fmt::format("unknown link type '{}'; {}", name, suggest(name, names)));
}

std::vector<Link> read_links(const Node& list, const Node& link_types, const Scale& scale,
                             const DeviceTable& devices) {
  struct Earlier {
    int layer = 0;
    std::vector<std::size_t> links;
  };
  std::map<std::tuple<DeviceId, DeviceId, std::string>, Earlier> by_ends_and_type;
  std::vector<Link> links;
  for (const Node& entry : list.items()) {
    for (Link& link : read_entry(entry, link_types, scale, devices)) {
      Earlier& earlier =
          by_ends_and_type[{std::min(link.a, link.b), std::max(link.a, link.b), link.spec->type}];
      if (earlier.layer < entry.layer) {
        for (const std::size_t replaced : earlier.links) links[replaced].count = 0;
        earlier = {entry.layer};
      }
      earlier.links.push_back(links.size());
      links.push_back(std::move(link));
    }
    if (links.size() > max_links)
      reject(entry.at, fmt::format("a platform holds at most {} links", max_links));
  }
  std::erase_if(links, [](const Link& link) { return link.count == 0; });
  return links;
}

}  // namespace icsim
