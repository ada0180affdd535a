#include "icsim/workload/llm/routing.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include <fmt/format.h>

#include "icsim/core/random.hpp"
#include "icsim/core/schema.hpp"
#include "icsim/core/values.hpp"

namespace icsim {
namespace {

/// More tokens than this scatter by under 2 %, and each drawn one stands for several.
constexpr double most_tokens_drawn = 4096;

double read_token_count(const Node& node) {
  return static_cast<double>(read_whole_number(node, 0, std::size_t{1} << 50U));
}

class ExpertPicker {
 public:
  ExpertPicker(const Routing& routing, const Model::Experts& experts)
      : routing_(routing), experts_(experts), weights_(routing.counts), draws_(scramble(routing.seed)) {
    weights_.resize(experts.count, 1);
    for (std::size_t i = 0; i < experts.count && routing.kind == Routing::Kind::zipf; ++i)
      weights_[i] = std::pow(static_cast<double>(i + 1), -routing.exponent);
  }

  /// Weighted draws without replacement are the first to ring of exponential clocks.
  std::vector<std::size_t> pick() {
    std::vector<double>& clocks = clocks_;
    clocks.resize(experts_.count);
    // Only the clocks' order counts, and with equal weights the draws have that order without their
    // logarithms.
    const bool are_equal = routing_.kind == Routing::Kind::uniform || routing_.kind == Routing::Kind::hot;
    for (std::size_t i = 0; i < clocks.size(); ++i)
      clocks[i] = are_equal ? 1 - draw() : -std::log(draw()) / (weights_[i] + 1e-200);
    if (routing_.kind == Routing::Kind::hot)
      clocks[routing_.hot_expert] = draw() <= routing_.hot_share ? 0 : 1e300;
    close_groups(clocks);
    return earliest(clocks, experts_.per_token);
  }

 private:
  double draw() { return to_share(scramble(draws_++)); }

  static std::vector<std::size_t> earliest(const std::vector<double>& clocks, std::size_t count) {
    std::vector<std::size_t> order;
    order.reserve(count + 1);
    for (std::size_t i = 0; i < clocks.size(); ++i) {
      if (order.size() == count && clocks[i] >= clocks[order.back()]) continue;
      order.insert(std::ranges::upper_bound(order, clocks[i], {}, [&](std::size_t n) { return clocks[n]; }),
                   i);
      if (order.size() > count) order.pop_back();
    }
    return order;
  }

  void close_groups(std::vector<double>& clocks) const {
    const std::size_t size = experts_.count / experts_.groups;
    std::vector<double> firsts(experts_.groups, HUGE_VAL);
    const auto clocks_of = [&](std::size_t group) { return std::span(clocks).subspan(group * size, size); };
    for (std::size_t group = 0; group < firsts.size(); ++group)
      firsts[group] = std::ranges::min(clocks_of(group));
    const std::vector<std::size_t> open = earliest(firsts, experts_.groups_per_token);
    for (std::size_t group = 0; group < firsts.size(); ++group) {
      if (std::ranges::count(open, group) == 0) std::ranges::fill(clocks_of(group), HUGE_VAL);
    }
  }

  const Routing& routing_;
  const Model::Experts& experts_;
  std::vector<double> weights_;
  std::uint64_t draws_;
  std::vector<double> clocks_;
};

/// Adds up where tokens go.
class LoadTally {
 public:
  LoadTally(Routing::Dispatch dispatch, const std::vector<std::size_t>& domains)
      : load{std::vector<double>(domains.size()), std::vector<double>(domains.size()),
             std::vector<double>(domains.size() * domains.size())},
        dispatch_(dispatch),
        domains_(domains) {
    for (std::size_t rank = 0; rank < domains.size(); ++rank) {
      rails_.push_back(members_[domains[rank]].size());
      members_[domains[rank]].push_back(rank);
    }
  }

  /// `owners` has a rank for each of a token's experts.
  void send(std::size_t from, std::vector<std::size_t> owners, double tokens) {
    for (const std::size_t owner : owners) load.tokens[owner] += tokens;
    if (dispatch_ == Routing::Dispatch::direct) {
      for (const std::size_t owner : owners) add(from, owner, tokens);
      return;
    }
    std::ranges::sort(owners);
    std::size_t last_relay = from;
    for (std::size_t i = 0; i < owners.size(); ++i) {
      const std::vector<std::size_t>& domain = members_[domains_[owners[i]]];
      const std::size_t relay = domain[rails_[from] % domain.size()];
      if (relay != last_relay) add(from, relay, tokens);
      if (i == 0 || owners[i] != owners[i - 1]) add(relay, owners[i], tokens);
      last_relay = relay;
    }
  }

  ExpertLoad load;

 private:
  void add(std::size_t from, std::size_t to, double tokens) {
    load.copies[from * domains_.size() + to] += from == to ? 0 : tokens;
  }

  Routing::Dispatch dispatch_;
  const std::vector<std::size_t>& domains_;
  std::map<std::size_t, std::vector<std::size_t>> members_;
  std::vector<std::size_t> rails_;
};

ExpertLoad expected_load(const Model::Experts& experts, const std::vector<double>& tokens, LoadTally tally) {
  const auto ranks = static_cast<double>(tokens.size());
  const auto count = static_cast<double>(experts.count);
  const auto per_token = static_cast<double>(experts.per_token);
  for (std::size_t from = 0; from < tokens.size(); ++from) {
    for (std::size_t to = 0; to < tokens.size(); ++to)
      tally.send(from, {to}, tokens[from] * per_token / ranks);
  }
  const double reached =
      1 - std::pow(1 - per_token / count, std::accumulate(tokens.begin(), tokens.end(), 0.0));
  std::ranges::fill(tally.load.active_experts, std::max(1.0, count / ranks * reached));
  return tally.load;
}

}  // namespace

Routing read_routing(const Node& node, const Model& model) {
  static constexpr std::array<std::string_view, 5> kind_names{"uniform", "even", "zipf", "hot", "counts"};
  static const Schema<Routing> schema(
      "token routing",
      {{"kind", "uniform, even, zipf, hot or counts", &Routing::kind, one_of<Routing::Kind>(kind_names)},
       {"seed", "of the draws", &Routing::seed, whole_number(0, std::size_t{1} << 50U)},
       {"exponent", "of zipf", &Routing::exponent, read_positive_number},
       {"expert", "the hot one", &Routing::hot_expert, whole_number(0, 4095)},
       {"share", "of the tokens that pass the hot one", &Routing::hot_share, read_share},
       {"counts", "tokens that each expert got", [](const Node& list, Routing& routing) {
          std::ranges::transform(list.items(), std::back_inserter(routing.counts), read_token_count);
        }}});
  Routing routing = node.is_map() ? schema.read(node) : Routing{one_of<Routing::Kind>(kind_names)(node)};
  using enum Routing::Kind;
  if (node.find("counts") != nullptr && node.find("kind") == nullptr) routing.kind = counts;
  for (const auto& [key, applies] : {std::pair{"exponent", routing.kind == zipf},
                                     {"expert", routing.kind == hot},
                                     {"share", routing.kind == hot},
                                     {"counts", routing.kind == counts},
                                     {"seed", routing.kind != even}}) {
    if (!applies && node.find(key) != nullptr)
      reject(node.location_of(key),
             fmt::format("'{}' has no effect on this kind of routing; remove it", key));
  }
  if (routing.hot_expert >= model.experts.count)
    reject(node.location_of("expert"),
           fmt::format("expert: they are numbered from 0 to {}", model.experts.count - 1));
  if (routing.kind == counts &&
      (routing.counts.size() != model.experts.count || std::ranges::max(routing.counts) == 0))
    reject(node.location_of("counts"),
           fmt::format("counts: give a number for each of the {} experts, not all 0", model.experts.count));
  return routing;
}

ExpertLoad route_tokens(const Routing& routing, const Model::Experts& experts,
                        const std::vector<double>& tokens, const std::vector<std::size_t>& domains) {
  LoadTally tally(routing.dispatch, domains);
  if (routing.kind == Routing::Kind::even) return expected_load(experts, tokens, tally);
  ExpertPicker picker(routing, experts);
  const auto owner_of = [&](std::size_t expert) { return expert * tokens.size() / experts.count; };
  std::vector<bool> is_active(experts.count);
  for (std::size_t from = 0; from < tokens.size(); ++from) {
    const double drawn = std::min(std::ceil(tokens[from]), most_tokens_drawn);
    for (auto left = static_cast<std::size_t>(drawn); left > 0; --left) {
      std::vector<std::size_t> picked = picker.pick();
      for (std::size_t& expert : picked) {
        is_active[expert] = true;
        expert = owner_of(expert);
      }
      tally.send(from, std::move(picked), tokens[from] / drawn);
    }
  }
  for (std::size_t expert = 0; expert < experts.count; ++expert)
    tally.load.active_experts[owner_of(expert)] += is_active[expert] ? 1 : 0;
  return tally.load;
}

}  // namespace icsim
