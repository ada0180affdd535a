#include "icsim/workload/llm/routing.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <map>
#include <numeric>
#include <set>
#include <span>
#include <utility>

#include "icsim/core/random.hpp"

namespace icsim {
namespace {

/// The loads of this many tokens scatter by under 2 %, so no more are drawn. In a larger batch each drawn
/// token stands for several.
constexpr double most_tokens_drawn = 4096;

/// Gives chances that are in proportion to the weights and sum to `picks`, except that none exceeds 1.
std::vector<double> chances_of(std::vector<double> weights, std::size_t picks) {
  std::vector<double> sorted = weights;
  std::ranges::sort(sorted);
  // The sums run from the smallest weight up, so that tiny weights keep their proportions beside those that
  // are certain to be picked.
  std::vector<double> sums(sorted.size());
  std::partial_sum(sorted.begin(), sorted.end(), sums.begin());
  std::size_t open = sorted.size();
  for (; picks > 1 && sorted[open - 1] * static_cast<double>(picks) > sums[open - 1]; --picks) --open;
  for (double& weight : weights) weight = std::min(1.0, weight * static_cast<double>(picks) / sums[open - 1]);
  return weights;
}

std::vector<double> chances_of_counts(std::vector<double> counts, std::size_t per_token) {
  for (double& count : counts) count += 1e-9;
  return chances_of(std::move(counts), per_token);
}

/// Popularity falls by the same factor from each expert to the next. This gives the logarithm of its whole
/// fall.
double fall_for(double favourite_share) {
  double low = 1e-6;
  double high = 200;
  while (high - low > 1e-6) {
    const double fall = (low + high) / 2;
    (std::expm1(-fall / 4) / std::expm1(-fall) < favourite_share ? low : high) = fall;
  }
  return low;
}

class ExpertPicker {
 public:
  ExpertPicker(const Routing& routing, const Model::Experts& experts)
      : routing_(routing),
        experts_(experts),
        weights_(routing.counts),
        draws_(scramble(routing.seed) + (routing.draw << 48U)) {
    weights_.resize(experts.count, 1);
    if (routing.kind == Routing::Kind::counts) prepare_counts();
    for (std::size_t i = 0; i < experts.count && routing.kind == Routing::Kind::zipf; ++i)
      weights_[i] = std::pow(static_cast<double>(i + 1), -routing.exponent);
    const bool is_skewed = routing.kind == Routing::Kind::skewed;
    const double fall =
        is_skewed ? fall_for(routing.favourite_share) / static_cast<double>(experts.count) : 0;
    for (std::size_t i = 0; i < experts.count && is_skewed; ++i)
      weights_[i] = std::exp(-fall * static_cast<double>(i));
    // Skewed favourites lie anywhere, and so do those of each further draw of Zipf's law.
    if (is_skewed || (routing.kind == Routing::Kind::zipf && routing.draw > 0)) shuffle(weights_);
  }

  /// Picks one token's experts. Each expert gets a *clock*: an exponential random time with its weight as the
  /// rate. Taking the earliest clocks equals a weighted draw without replacement.
  std::vector<std::size_t> pick() {
    if (routing_.kind == Routing::Kind::counts) return pick_by_counts();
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
  void shuffle(auto& items) {
    for (std::size_t i = 1; i < items.size(); ++i) std::swap(items[i], items[scramble(draws_++) % (i + 1)]);
  }

  std::size_t group_size() const { return experts_.count / experts_.groups; }

  /// Works out the chances of the experts and of their groups. A group is *open* if a token may pick from it,
  /// and must be open at least as often as its most popular expert is picked.
  void prepare_counts() {
    weights_ = chances_of_counts(weights_, experts_.per_token);
    const double open_for_each_pick =
        static_cast<double>(experts_.groups_per_token) / static_cast<double>(experts_.per_token);
    for (std::size_t group = 0; group < experts_.groups; ++group) {
      const std::span own = std::span(weights_).subspan(group * group_size(), group_size());
      group_chances_.push_back(
          std::max(std::ranges::max(own), std::accumulate(own.begin(), own.end(), 0.0) * open_for_each_pick));
    }
    group_chances_ = chances_of(group_chances_, experts_.groups_per_token);
  }

  /// This is Madow's systematic sampling, which picks each thing with exactly its chance: the chances lie end
  /// to end in a random order, and a comb of unit spacing falls on them.
  std::vector<std::size_t> sample(const std::vector<double>& chances, std::size_t picks) {
    std::vector<std::size_t> order(chances.size());
    std::iota(order.begin(), order.end(), 0);
    shuffle(order);
    std::vector<std::size_t> picked;
    double covered = draw() - 1;
    for (const std::size_t i : order) {
      covered += chances[i];
      if (covered > static_cast<double>(picked.size()) && picked.size() < picks) picked.push_back(i);
    }
    return picked;
  }

  std::vector<std::size_t> pick_by_counts() {
    if (experts_.groups_per_token == experts_.groups) return sample(weights_, experts_.per_token);
    std::vector<double> open(experts_.count);
    for (const std::size_t group : sample(group_chances_, experts_.groups_per_token)) {
      for (std::size_t i = group * group_size(); i < (group + 1) * group_size(); ++i)
        open[i] = weights_[i] / group_chances_[group];
    }
    return sample(chances_of(std::move(open), experts_.per_token), experts_.per_token);
  }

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
    const std::size_t size = group_size();
    std::vector<double> firsts(experts_.groups, HUGE_VAL);
    const auto clocks_of = [&](std::size_t group) { return std::span(clocks).subspan(group * size, size); };
    for (std::size_t group = 0; group < firsts.size(); ++group)
      firsts[group] = std::ranges::min(clocks_of(group));
    const std::vector<std::size_t> open = earliest(firsts, experts_.groups_per_token);
    for (std::size_t group = 0; group < firsts.size(); ++group) {
      if (std::ranges::count(open, group) == 0) std::ranges::fill(clocks_of(group), HUGE_VAL);
    }
  }

  Routing routing_;
  const Model::Experts& experts_;
  std::vector<double> weights_;
  std::uint64_t draws_;
  std::vector<double> clocks_;
  std::vector<double> group_chances_;
};

/// A LoadTally adds up where tokens go.
class LoadTally {
 public:
  LoadTally(Routing::Dispatch dispatch, const std::vector<std::size_t>& domains)
      : load{std::vector<double>(domains.size()), std::vector<double>(domains.size()),
             std::vector<double>(domains.size() * domains.size()),
             std::vector<double>(domains.size() * domains.size())},
        dispatch_(dispatch),
        domains_(domains) {
    for (std::size_t rank = 0; rank < domains.size(); ++rank) {
      rails_.push_back(members[domains[rank]].size());
      members[domains[rank]].push_back(rank);
    }
  }

  bool saves_copies() const {
    return dispatch_ == Routing::Dispatch::forwarded || dispatch_ == Routing::Dispatch::one_sided;
  }

  /// Records that `tokens` tokens of the rank `from` each need one expert of the rank `owner`.
  void ask_expert(std::size_t from, std::size_t owner, double tokens) {
    load.tokens[owner] += tokens;
    add(load.direct_copies, from, owner, tokens);
    if (!saves_copies()) add(load.copies, from, owner, tokens);
  }
  /// These record that `tokens` tokens need at least one expert of a rank, or of an NVLink domain.
  void reach_rank(std::size_t from, std::size_t owner, double tokens) {
    add(load.copies, relay(from, domains_[owner]), owner, tokens);
  }
  void reach_domain(std::size_t from, std::size_t domain, double tokens) {
    add(load.copies, from, relay(from, domain), tokens);
  }

  /// `owners` has a rank for each of a token's experts.
  void send(std::size_t from, std::vector<std::size_t> owners, double tokens) {
    for (const std::size_t owner : owners) ask_expert(from, owner, tokens);
    if (!saves_copies()) return;
    for (const std::size_t owner : distinct(owners)) reach_rank(from, owner, tokens);
    for (std::size_t& owner : owners) owner = domains_[owner];
    for (const std::size_t domain : distinct(owners)) reach_domain(from, domain, tokens);
  }

  ExpertLoad load;
  /// These are the ranks of each domain.
  std::map<std::size_t, std::vector<std::size_t>> members;

 private:
  static const std::vector<std::size_t>& distinct(std::vector<std::size_t>& numbers) {
    std::ranges::sort(numbers);
    numbers.erase(std::unique(numbers.begin(), numbers.end()), numbers.end());
    return numbers;
  }

  /// A forwarded token enters a domain at the GPU on its sender's rail.
  std::size_t relay(std::size_t from, std::size_t domain) const {
    if (dispatch_ != Routing::Dispatch::forwarded) return from;
    const std::vector<std::size_t>& ranks = members.at(domain);
    return ranks[rails_[from] % ranks.size()];
  }

  void add(std::vector<double>& copies, std::size_t from, std::size_t to, double tokens) const {
    copies[from * domains_.size() + to] += from == to ? 0 : tokens;
  }

  Routing::Dispatch dispatch_;
  const std::vector<std::size_t>& domains_;
  std::vector<std::size_t> rails_;
};

/// Gives the chance that a token with uniform routing needs at least one of `neighbours` adjacent experts. It
/// is the mean over all places where they could lie, so that like ranks get the same chance.
double chance_to_reach(const Model::Experts& experts, double neighbours) {
  ExpertPicker picker({}, experts);
  const auto spans = static_cast<double>(experts.count) / neighbours;
  double reached = 0;
  for (auto left = static_cast<std::size_t>(most_tokens_drawn); left > 0; --left) {
    std::set<std::size_t> places;
    for (const std::size_t expert : picker.pick())
      places.insert(static_cast<std::size_t>(static_cast<double>(expert) / neighbours));
    // A last run of experts that is shorter than the others does not count.
    reached += static_cast<double>(places.size() - places.count(static_cast<std::size_t>(spans + 1e-9)));
  }
  return reached / most_tokens_drawn / std::floor(spans + 1e-9);
}

void add_expected_copies(const Model::Experts& experts, const std::vector<double>& tokens, LoadTally& tally) {
  std::map<std::size_t, double> chances;
  const auto chance_of = [&](std::size_t ranks) {
    const auto [chance, is_new] = chances.try_emplace(ranks);
    if (is_new)
      chance->second = chance_to_reach(
          experts, static_cast<double>(experts.count * ranks) / static_cast<double>(tokens.size()));
    return chance->second;
  };
  for (std::size_t from = 0; from < tokens.size(); ++from) {
    for (const auto& [domain, ranks] : tally.members) {
      tally.reach_domain(from, domain, tokens[from] * chance_of(ranks.size()));
      for (const std::size_t owner : ranks) tally.reach_rank(from, owner, tokens[from] * chance_of(1));
    }
  }
}

ExpertLoad expected_load(const Model::Experts& experts, const std::vector<double>& tokens, LoadTally tally) {
  const auto ranks = static_cast<double>(tokens.size());
  const auto count = static_cast<double>(experts.count);
  const auto per_token = static_cast<double>(experts.per_token);
  for (std::size_t from = 0; from < tokens.size(); ++from) {
    for (std::size_t to = 0; to < tokens.size(); ++to)
      tally.ask_expert(from, to, tokens[from] * per_token / ranks);
  }
  if (tally.saves_copies()) add_expected_copies(experts, tokens, tally);
  const double reached =
      1 - std::pow(1 - per_token / count, std::accumulate(tokens.begin(), tokens.end(), 0.0));
  std::ranges::fill(tally.load.active_experts, std::max(1.0, count / ranks * reached));
  return tally.load;
}

/// Keeps the largest of some counts, and gives the others their mean.
void even_out_but_largest(std::vector<double>& counts) {
  const auto largest = std::ranges::max_element(counts);
  const double most = *largest;
  const double others = std::accumulate(counts.begin(), counts.end(), -most);
  std::ranges::fill(counts, others / static_cast<double>(std::max<std::size_t>(1, counts.size() - 1)));
  *largest = most;
}

ExpertLoad pooled_load(const std::vector<std::size_t>& picks, const Model::Experts& experts,
                       const std::vector<double>& tokens, const std::vector<std::size_t>& domains,
                       LoadTally tally) {
  const std::size_t ranks = tokens.size();
  const double all = std::accumulate(tokens.begin(), tokens.end(), 0.0);
  const std::size_t drawn =
      std::min(static_cast<std::size_t>(std::ceil(all)), picks.size() / experts.per_token);
  std::vector<std::size_t> place_of_domain(ranks);
  for (std::size_t rank = 0; rank < ranks; ++rank)
    place_of_domain[rank] =
        static_cast<std::size_t>(std::distance(tally.members.begin(), tally.members.find(domains[rank])));
  // These are a token's mean number of rows on each rank, and its chances of reaching each rank and each
  // domain.
  std::vector<double> rows(ranks);
  std::vector<double> reaches_rank(ranks);
  std::vector<double> reaches_domain(tally.members.size());
  std::vector<std::size_t> last_on_rank(ranks, SIZE_MAX);
  std::vector<std::size_t> last_in_domain(ranks, SIZE_MAX);
  std::vector<bool> is_active(experts.count);
  const double each = 1 / static_cast<double>(drawn);
  for (std::size_t i = 0; i < drawn * experts.per_token; ++i) {
    const std::size_t token = i / experts.per_token;
    const std::size_t owner = picks[i] * ranks / experts.count;
    tally.load.active_experts[owner] += is_active[picks[i]] ? 0 : 1;
    is_active[picks[i]] = true;
    rows[owner] += each;
    if (std::exchange(last_on_rank[owner], token) != token) reaches_rank[owner] += each;
    if (std::exchange(last_in_domain[place_of_domain[owner]], token) != token)
      reaches_domain[place_of_domain[owner]] += each;
  }
  const std::vector<double> own_rows = rows;
  for (std::vector<double>* counts : {&rows, &reaches_rank, &reaches_domain}) even_out_but_largest(*counts);
  for (std::size_t cell = 0; cell < ranks * ranks; ++cell) {
    const std::size_t from = cell / ranks;
    const std::size_t to = cell % ranks;
    tally.ask_expert(from, to, tokens[from] * rows[to]);
    if (!tally.saves_copies()) continue;
    tally.reach_rank(from, to, tokens[from] * reaches_rank[to]);
    if (tally.members[domains[to]].front() == to)
      tally.reach_domain(from, domains[to], tokens[from] * reaches_domain[place_of_domain[to]]);
  }
  for (std::size_t rank = 0; rank < ranks; ++rank) tally.load.tokens[rank] = own_rows[rank] * all;
  return tally.load;
}

/// Gives the experts of many tokens, one token after another.
std::vector<std::size_t> many_picks(const Routing& routing, const Model::Experts& experts) {
  ExpertPicker picker(routing, experts);
  std::vector<std::size_t> picks;
  for (auto left = static_cast<std::size_t>(most_tokens_drawn); left > 0; --left)
    std::ranges::copy(picker.pick(), std::back_inserter(picks));
  return picks;
}

}  // namespace

void pool_draws(Routing& routing, const Model::Experts& experts) {
  routing.pooled_picks = std::make_shared<const std::vector<std::size_t>>(many_picks(routing, experts));
}

std::vector<double> pick_chances(const Routing& routing, const Model::Experts& experts) {
  using enum Routing::Kind;
  if (routing.kind == counts) return chances_of_counts(routing.counts, experts.per_token);
  const bool has_hot = routing.kind == hot && experts.count > 1;
  std::vector<double> chances(experts.count,
                              (static_cast<double>(experts.per_token) - (has_hot ? routing.hot_share : 0)) /
                                  static_cast<double>(experts.count - (has_hot ? 1 : 0)));
  if (has_hot) chances[routing.hot_expert] = routing.hot_share;
  if (routing.kind != zipf && routing.kind != skewed) return chances;
  std::ranges::fill(chances, 0);
  for (const std::size_t expert : many_picks(routing, experts)) chances[expert] += 1 / most_tokens_drawn;
  return chances;
}

ExpertLoad route_tokens(const Routing& routing, const Model::Experts& experts,
                        const std::vector<double>& tokens, const std::vector<std::size_t>& domains) {
  LoadTally tally(routing.dispatch, domains);
  if (routing.kind == Routing::Kind::even) return expected_load(experts, tokens, tally);
  if (routing.pooled_picks) return pooled_load(*routing.pooled_picks, experts, tokens, domains, tally);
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
