#include <bit>

#include "icsim/collective/scatter.hpp"

namespace icsim {

/// Partners swap half of what they hold over halving distances, and gather the same way back. Ranks beyond a
/// power of two first hand their data to a neighbour, which stands in for both.
Schedule plan_halving_doubling(const Request& request) {
  const std::size_t ranks = request.ranks();
  const std::size_t players = std::bit_floor(ranks);
  const std::size_t pairs = ranks - players;
  const Piece whole = request.whole();
  const auto rank_of = [pairs](std::size_t player) { return player + std::min(player, pairs); };
  const auto held_by = [=](std::size_t first_player, std::size_t count) {
    const Bytes start = whole.part(rank_of(first_player), ranks).offset;
    return Piece{start, whole.part(rank_of(first_player + count), ranks).offset - start};
  };

  std::vector<Schedule> steps;
  steps.push_back(one_round([=](Messages& messages) {
    for (std::size_t i = 0; i < pairs; ++i)
      messages.push_back({2 * i + 1, 2 * i, whole, Message::Effect::add});
  }));
  for (std::size_t distance = players / 2; distance > 0; distance /= 2) {
    steps.push_back(one_round([=](Messages& messages) {
      for (std::size_t player = 0; player < players; ++player) {
        const std::size_t partner = player ^ distance;
        messages.push_back({rank_of(player), rank_of(partner),
                            held_by(partner / distance * distance, distance), Message::Effect::add});
      }
    }));
  }
  if (request.op() != Op::all_reduce) {
    steps.push_back(one_round([=](Messages& messages) {
      for (std::size_t i = 0; i < pairs; ++i)
        messages.push_back({2 * i, 2 * i + 1, whole.part(2 * i + 1, ranks)});
    }));
  }
  const Schedule reduce = in_turn(std::move(steps));
  Scatter scatter{reduce, mirrored(reduce, Message::Effect::copy)};
  for (const Piece& part : whole.split(ranks)) scatter.parts.push_back({part});
  return schedule_for(request.op(), std::move(scatter));
}

}  // namespace icsim
