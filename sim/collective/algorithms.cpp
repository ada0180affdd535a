#include "icsim/collective/algorithms.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "icsim/core/text.hpp"
#include "icsim/core/values.hpp"

namespace icsim {

using Planner = Schedule(const Request&);
Planner plan_ring, plan_binomial_tree, plan_double_tree, plan_halving_doubling, plan_direct, plan_one_shot,
    plan_pairwise, plan_hierarchical, plan_by_dimension, plan_in_switch, plan_pat;

const std::vector<Algorithm>& all_algorithms() {
  using enum Op;
  using enum Algorithm::Option;
  const auto kernels = [](Family family, std::initializer_list<Op> ops, std::map<Op, Family> more = {}) {
    for (const Op op : ops) more[op] = family;
    return more;
  };
  static const std::vector<Algorithm> algorithms{
      {.name = "ring",
       .plan = plan_ring,
       .ops = {all_reduce, all_gather, reduce_scatter, broadcast, reduce},
       .option = channels,
       .kernels = kernels(Family::ring, {all_reduce, all_gather, reduce_scatter, broadcast, reduce})},
      {.name = "direct",
       .plan = plan_direct,
       .ops = {all_reduce, all_gather, reduce_scatter, broadcast, reduce, all_to_all, send_recv},
       .kernels = kernels(Family::sends, {all_to_all, send_recv}, {{all_reduce, Family::peer}}),
       .joins_all_pairs = true},
      {.name = "tree",
       .plan = plan_binomial_tree,
       .ops = {all_reduce, broadcast, reduce},
       .kernels = {{all_reduce, Family::tree}}},
      {.name = "double_tree",
       .plan = plan_double_tree,
       .ops = {all_reduce},
       .option = chunks,
       .kernels = {{all_reduce, Family::tree}}},
      {.name = "halving_doubling",
       .plan = plan_halving_doubling,
       .ops = {all_reduce, all_gather, reduce_scatter}},
      {.name = "one_shot",
       .plan = plan_one_shot,
       .ops = {all_reduce},
       .kernels = {{all_reduce, Family::peer}},
       .joins_all_pairs = true,
       .sends_whole_buffer = true},
      {.name = "two_shot",
       .plan = plan_direct,
       .ops = {all_reduce},
       .kernels = {{all_reduce, Family::peer}},
       .joins_all_pairs = true},
      {.name = "pairwise", .plan = plan_pairwise, .ops = {all_to_all, send_recv}},
      {.name = "ring", .plan = plan_pairwise, .ops = {all_to_all, send_recv}},
      {.name = "hierarchical",
       .plan = plan_hierarchical,
       .ops = {all_reduce, all_gather, reduce_scatter},
       .option = island_size},
      {.name = "torus", .plan = plan_by_dimension, .ops = {all_reduce, all_gather, reduce_scatter}},
      {.name = "nvls",
       .plan = plan_in_switch,
       .ops = {all_reduce, all_gather, reduce_scatter, broadcast, reduce},
       .option = island_size,
       .kernels = kernels(Family::nvls, {all_reduce, all_gather, reduce_scatter}),
       .uses_switches = true},
      {.name = "nvls_tree",
       .plan = plan_in_switch,
       .ops = {all_reduce},
       .option = island_size,
       .kernels = {{all_reduce, Family::nvls}},
       .uses_switches = true},
      {.name = "pat",
       .plan = plan_pat,
       .ops = {all_gather, reduce_scatter},
       .kernels = kernels(Family::pat, {all_gather, reduce_scatter})}};
  return algorithms;
}

bool Algorithm::runs(Op op) const { return std::ranges::find(ops, op) != ops.end(); }

bool is_automatic(const Collective& collective) { return lower_case(collective.algorithm.name) == "auto"; }

const Algorithm& choose_algorithm(const Collective& collective) {
  std::vector<std::string_view> names{"auto"};
  std::vector<std::string> able;
  for (const Algorithm& algorithm : all_algorithms()) {
    if (std::ranges::find(names, algorithm.name) == names.end()) names.push_back(algorithm.name);
    if (algorithm.runs(collective.op)) able.emplace_back(algorithm.name);
  }
  const AlgorithmChoice& choice = collective.algorithm;
  const std::string_view name = names[read_choice(
      {.kind = Node::Kind::scalar, .text = choice.name, .key = "algorithm", .at = choice.at}, names)];
  for (const Algorithm& algorithm : all_algorithms()) {
    if (algorithm.runs(collective.op) && (name == "auto" || name == algorithm.name)) return algorithm;
  }
  reject(choice.at, fmt::format("algorithm: '{}' cannot run {}; use one of {}", name, name_of(collective.op),
                                join_some(able, able.size())));
}

std::vector<std::string> unread_options(const Collective& collective) {
  using enum Algorithm::Option;
  const Algorithm& algorithm = choose_algorithm(collective);
  const bool is_chain = algorithm.option == channels && has_root(collective.op);
  std::vector<std::string> keys;
  if (collective.channels.value_or(1) != 1 && algorithm.option != channels) keys.emplace_back("channels");
  if (collective.chunks > 0 && algorithm.option != chunks && !is_chain) keys.emplace_back("chunks");
  if (collective.island_size > 0 && algorithm.option != island_size && algorithm.option != channels)
    keys.emplace_back("island_size");
  return keys;
}

double bus_factor(Op op, std::size_t ranks) {
  if (has_root(op) || op == Op::send_recv) return 1;
  return (op == Op::all_reduce ? 2 : 1) * static_cast<double>(ranks - 1) / static_cast<double>(ranks);
}

}  // namespace icsim
