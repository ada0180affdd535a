#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "icsim/workload/model.hpp"

namespace icsim {

/// A Routing models the router of a mixture of experts: how tokens pick their experts, and how they travel
/// there. A *draw* picks the experts of up to 4,096 tokens a rank at random, and larger batches are scaled
/// from it. The kinds are
///
///   uniform   all experts are equally likely
///   even      nothing is drawn, and every rank gets what it can expect under `uniform`
///   zipf      expert i has the weight 1 / (i + 1)^exponent
///   hot       a share of the tokens passes one expert, and the other picks are uniform
///   counts    the experts' loads are in proportion to given counts
///   skewed    popularity falls by a constant factor from expert to expert, in a random order
///
/// For example, under `zipf` with the exponent 1, a token's first pick is expert 0 twice as often as expert
/// 1. There is no token limit for an expert, and no redundant experts or other balancing.
struct Routing {
  enum class Kind { uniform, even, zipf, hot, counts, skewed };
  /// `direct` sends a copy of a token for each of its experts, and so does `all_to_all`, but through NCCL.
  /// `one_sided` sends one copy to each rank. `forwarded` sends one to each NVLink domain, and on from there
  /// to each rank. With `none`, every rank has all the tokens already.
  enum class Dispatch { direct, forwarded, one_sided, all_to_all, none };

  Kind kind = Kind::uniform;
  double exponent = 1;
  std::size_t hot_expert = 0;
  /// With `hot`, this share of the tokens passes `hot_expert`.
  double hot_share = 1;
  /// With `counts`, this holds the relative load of each expert.
  std::vector<double> counts;
  std::uint64_t seed = 0;
  Dispatch dispatch = Dispatch::direct;
  /// The layers take `draws` different draws in turn, and this routing is the one numbered `draw`.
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

/// Draws the experts of many tokens once, for all the steps of a serving run. Those steps' dispatches then
/// keep the load of the fullest rank and of the fullest domain, and give the others their mean, which makes
/// them far cheaper to simulate.
void pool_draws(Routing& routing, const Model::Experts& experts);

/// Gives for each expert the chance that a token passes it.
std::vector<double> pick_chances(const Routing& routing, const Model::Experts& experts);

/// An ExpertLoad is what one layer's routing asks of the ranks of an EP group.
struct ExpertLoad {
  /// For each rank, these give the tokens that its experts work on, and the number of its experts that have
  /// any.
  std::vector<double> tokens;
  std::vector<double> active_experts;
  /// Each rank sends this many copies of tokens to each other. The matrix has one row for each sender.
  std::vector<double> copies;
  /// This is the same matrix with one copy for each expert, which is what the `ideal` stack sends.
  std::vector<double> direct_copies;
};

/// Routes one layer's tokens. `tokens` gives the number that each rank sends off, and `domains` each rank's
/// NVLink domain.
ExpertLoad route_tokens(const Routing& routing, const Model::Experts& experts,
                        const std::vector<double>& tokens, const std::vector<std::size_t>& domains);

}  // namespace icsim
