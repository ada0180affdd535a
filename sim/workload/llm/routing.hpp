#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "icsim/workload/model.hpp"

namespace icsim {

/// How tokens pick their experts, and how they get there.
struct Routing {
  enum class Kind { uniform, even, zipf, hot, counts, skewed };
  /// `direct` sends a copy for each expert, and so does `all_to_all`, but by NCCL. `one_sided` sends one to
  /// each rank. `forwarded` sends one to each NVLink domain, and on from there to each rank. With
  /// `none`, every rank has all the tokens already.
  enum class Dispatch { direct, forwarded, one_sided, all_to_all, none };

  Kind kind = Kind::uniform;
  double exponent = 1;
  std::size_t hot_expert = 0;
  /// Of the tokens, that pass it.
  double hot_share = 1;
  /// By expert.
  std::vector<double> counts;
  std::uint64_t seed = 0;
  Dispatch dispatch = Dispatch::direct;
  /// The layers take so many draws in turn, and this is the draw with that number.
  std::size_t draws = 1;
  std::size_t draw = 0;
  /// With `skewed`, the favourite quarter of the experts has this share of their popularity.
  double favourite_share = 0.6;
  /// If set, these are the experts of many tokens, one token after another. See `pool_draws`.
  std::shared_ptr<const std::vector<std::size_t>> pooled_picks;
};

Routing read_routing(const Node& node, const Model& model);
/// Reads one routing or a list, and gives one for each draw. The layers with experts take them in turn.
std::vector<Routing> read_routings(const Node& node, const Model& model);

/// Draws many tokens once, for all the steps of a serving run. Their dispatches then keep the load of the
/// fullest rank and of the fullest domain, and give the others their mean, which makes them far cheaper to
/// simulate.
void pool_draws(Routing& routing, const Model::Experts& experts);

/// Gives for each expert the chance that a token passes it.
std::vector<double> pick_chances(const Routing& routing, const Model::Experts& experts);

/// What one layer's routing asks of the ranks of an EP group.
struct ExpertLoad {
  /// By rank: the tokens that its experts work on, and how many of them have any.
  std::vector<double> tokens;
  std::vector<double> active_experts;
  /// Copies of tokens that each rank sends to each, row by row.
  std::vector<double> copies;
  /// It would send these with a copy for each expert, as the textbook does.
  std::vector<double> direct_copies;
};

/// `tokens` and `domains` are by rank.
ExpertLoad route_tokens(const Routing& routing, const Model::Experts& experts,
                        const std::vector<double>& tokens, const std::vector<std::size_t>& domains);

}  // namespace icsim
