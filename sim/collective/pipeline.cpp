#include "icsim/collective/pipeline.hpp"

#include <algorithm>

namespace icsim {

Pipeline::Pipeline(Ranks parents) : parents_(std::move(parents)), depths_(parents_.size()) {
  for (std::size_t rank = 0; rank < parents_.size(); ++rank) {
    Ranks unknown;
    for (std::size_t above = rank; depths_[above] == 0 && parents_[above] != above; above = parents_[above])
      unknown.push_back(above);
    for (; !unknown.empty(); unknown.pop_back())
      depths_[unknown.back()] = depths_[parents_[unknown.back()]] + 1;
    height_ = std::max(height_, depths_[rank]);
  }
}

Schedule Pipeline::flow(Piece piece, std::size_t chunks, bool rises) const {
  return {height_ + chunks - 1, [tree = *this, piece, chunks, rises](std::size_t round, Messages& messages) {
            for (std::size_t rank = 0; rank < tree.parents_.size(); ++rank) {
              const std::size_t depth = tree.depths_[rank];
              const std::size_t first_round = rises ? tree.height_ - depth : depth - 1;
              if (depth == 0 || round < first_round || round - first_round >= chunks) continue;
              const Piece chunk = piece.part(round - first_round, chunks);
              messages.push_back(rises ? Message{rank, tree.parents_[rank], chunk, Message::Effect::add}
                                       : Message{tree.parents_[rank], rank, chunk});
            }
          }};
}

}  // namespace icsim
