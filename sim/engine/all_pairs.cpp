#include "icsim/engine/all_pairs.hpp"

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "icsim/collective/algorithms.hpp"
#include "icsim/collective/family.hpp"
#include "icsim/network/components/footprints.hpp"

namespace icsim {
namespace {

/// Says whether a route crosses two links of one class. Like links in a row, such as those of a mesh's
/// relays, would feed themselves if they were treated as one wide link.
bool crosses_a_class_twice(const Route& route, const Bundles& classes) {
  return std::ranges::any_of(route.paths, [&](const Path& path) {
    std::set<ChannelId> crossed;
    for (const Hop& hop : path.hops) crossed.insert(classes.first_of(hop.channel));
    return crossed.size() < path.hops.size();
  });
}

bool share_a_narrowing(components::Footprints& footprints, const Route& one, const Route& other) {
  const auto& places = footprints.of(one).narrowings;
  return std::ranges::find_first_of(places, footprints.of(other).narrowings) != places.end();
}

}  // namespace

bool sends_between_all_pairs(const Collective& collective) {
  return choose_algorithm(collective).joins_all_pairs && !has_root(collective.op) &&
         collective.op != Op::send_recv;
}

bool sends_all_at_once(const Collective& collective, Stack stack) {
  return sends_between_all_pairs(collective) &&
         (stack == Stack::ideal || family_of(collective) != Family::sends || collective.exchanges_tokens);
}

std::string_view why_pairs_are_listed(const Platform& platform, const Program& program,
                                      const Collective& collective, Fidelity fidelity) {
  if (collective.matrix_totals) return "its sizes are uneven";
  if (program.tasks.size() > 1 || collective.copies > 1) return "other work runs on the same network";
  if (fidelity == Fidelity::flow) return "the flow fidelity takes no shortcuts";
  if (platform.has_congestion_control()) return "each connection has its own congestion control";
  for (const Device& device : platform.devices()) {
    if (device.multipath == Multipath::hash) return "switches hash each pair onto a path of its own";
    if (device.forwards) return "GPUs pass data on for each other";
  }
  return {};
}

void check_listing(const Program& program, const Collective& collective, std::string_view reason) {
  if (program.groups[collective.group].size() / collective.copies <= most_listed_ranks ||
      !sends_between_all_pairs(collective))
    return;
  reject(collective.algorithm.at,
         fmt::format(
             "'{}' sends a message between every two ranks, and is limited to {} ranks when {}; use fewer "
             "ranks, or 'algorithm: ring'",
             choose_algorithm(collective).name, most_listed_ranks, reason));
}

void check_exact(const Program& program, bool is_exact) {
  // A program of several tasks has had to list its pairs in any case.
  const auto* collective = std::get_if<Collective>(&program.tasks.front().work);
  if (is_exact && collective != nullptr) check_listing(program, *collective, "--exact moves every packet");
}

bool has_few_senders(const LikeParts& parts, std::size_t ranks) {
  constexpr std::size_t most_senders = 256;
  return parts.senders().size() <= std::min(most_senders, ranks / 2);
}

std::unique_ptr<AllPairs> AllPairs::find(const Platform& platform, Router& router, const Program& program,
                                         const Conditions& conditions, std::size_t listed_ranks) {
  const auto* collective = std::get_if<Collective>(&program.tasks.front().work);
  if (collective == nullptr) return nullptr;
  const std::vector<DeviceId>& gpus = program.groups[collective->group];
  if (gpus.size() <= listed_ranks || !sends_between_all_pairs(*collective) ||
      !why_pairs_are_listed(platform, program, *collective, Fidelity::packet).empty())
    return nullptr;
  auto pattern = std::make_unique<AllPairs>(AllPairs{{platform, gpus, conditions.events}, gpus.size()});
  std::optional<std::vector<PairClass>> pairs =
      has_few_senders(pattern->parts, gpus.size()) ? find_pair_classes(pattern->parts, gpus) : std::nullopt;
  if (!pairs) return nullptr;
  components::Footprints footprints(platform, router.bundles());
  const auto route_of = [&](std::size_t from, std::size_t to) -> const Route& {
    return conditions.path.choose(platform, router.between(gpus[from], gpus[to]),
                                  collective->size / gpus.size(), SoftwareCost::paid);
  };
  for (const auto& [from, to, count] : *pairs) {
    if (crosses_a_class_twice(route_of(from, to), pattern->parts.classes())) return nullptr;
    const std::size_t beside = (from + 1) % gpus.size();
    if (beside != to && platform.device(gpus[beside]).node == platform.device(gpus[from]).node &&
        share_a_narrowing(footprints, route_of(from, to), route_of(beside, to)))
      pattern->may_form_convoys = true;
  }
  pattern->pairs = std::move(*pairs);
  return pattern;
}

/// The parts of a buffer may differ by a byte, so each pair gets their mean size.
Schedule AllPairs::schedule(const Collective& collective, std::size_t rounds) const {
  const bool sends_whole = choose_algorithm(collective).sends_whole_buffer;
  const double each = collective.size.real() / static_cast<double>(sends_whole ? 1 : ranks);
  Messages messages;
  for (const auto& [from, to, count] : pairs) {
    const double size = each * static_cast<double>(count);
    if (size > max_size.real() * 1000)
      reject(collective.algorithm.at, "the ranks' messages together are over the limit of 1000 PiB");
    messages.push_back({.from = from, .to = to, .piece = {{}, Bytes(std::llround(size))}, .copies = count});
  }
  return repeated(std::move(messages), rounds);
}

}  // namespace icsim
