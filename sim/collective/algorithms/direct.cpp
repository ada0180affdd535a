#include "icsim/collective/scatter.hpp"

namespace icsim {
namespace {

/// Gives one round in which every rank sends to every other, starting with rank + 1.
template <class PieceFor>
Schedule everyone_to_everyone(std::size_t ranks, Message::Effect effect, PieceFor piece_for) {
  return one_round([=](Messages& messages) {
    messages.reserve(messages.size() + ranks * ranks);
    for (std::size_t from = 0; from < ranks; ++from) {
      for (std::size_t step = 1; step < ranks; ++step) {
        const std::size_t to = (from + step) % ranks;
        if (const std::optional<Piece> piece = piece_for(from, to))
          messages.push_back({from, to, *piece, effect});
      }
    }
  });
}

Scatter direct_step(const Ranks& members, const std::vector<Piece>& parts) {
  return {everyone_to_everyone(members.size(), Message::Effect::add,
                               [parts](std::size_t, std::size_t to) { return parts[to]; }),
          everyone_to_everyone(members.size(), Message::Effect::copy,
                               [parts](std::size_t from, std::size_t) { return parts[from]; })};
}

/// Gives the block that one rank sends to another. An uneven all-to-all sends nothing for an empty cell of
/// its matrix.
std::optional<Piece> block_to_send(const Request& request, std::size_t from, std::size_t to) {
  const Piece block = request.block(from, to);
  if (request.collective.matrix_totals && block.size == Bytes()) return std::nullopt;
  return block;
}

}  // namespace

/// In round k, counted from 1, each rank sends to the rank k places further on.
Schedule plan_pairwise(const Request& request) {
  const std::size_t rounds =
      request.op() == Op::send_recv ? std::min<std::size_t>(1, request.ranks() - 1) : request.ranks() - 1;
  return {rounds, [request](std::size_t round, Messages& messages) {
            for (std::size_t from = 0; from < request.ranks(); ++from) {
              const std::size_t to = (from + round + 1) % request.ranks();
              if (const std::optional<Piece> block = block_to_send(request, from, to))
                messages.push_back({from, to, *block});
            }
          }};
}

/// Every rank sends its whole buffer to every other.
Schedule plan_one_shot(const Request& request) {
  return everyone_to_everyone(request.ranks(), Message::Effect::add,
                              [whole = request.whole()](std::size_t, std::size_t) { return whole; });
}

/// Data goes straight to where it is needed. An all-reduce takes two shots: to each part's owner, and back.
Schedule plan_direct(const Request& request) {
  const std::size_t ranks = request.ranks();
  if (request.op() == Op::send_recv) return plan_pairwise(request);
  if (request.op() == Op::all_to_all) {
    return everyone_to_everyone(ranks, Message::Effect::copy, [request](std::size_t from, std::size_t to) {
      return block_to_send(request, from, to);
    });
  }
  if (!has_root(request.op())) {
    return schedule_for(request.op(), nest({{direct_step, {request.layout.ranks}}}, request.whole(), ranks));
  }
  Schedule broadcast =
      one_round([ranks, root = request.collective.root, whole = request.whole()](Messages& messages) {
        for (std::size_t step = 1; step < ranks; ++step)
          messages.push_back({root, (root + step) % ranks, whole});
      });
  return request.op() == Op::broadcast ? broadcast : mirrored(broadcast, Message::Effect::add);
}

}  // namespace icsim
