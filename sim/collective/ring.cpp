#include "icsim/collective/schedule.hpp"

namespace icsim {

/// Each of n pieces goes once around to be summed, and once more to be copied.
Schedule plan_ring(const Request& request) {
  const std::size_t ranks = request.ranks;
  return {2 * (ranks - 1), [ranks, whole = Piece{{}, request.size}](std::size_t round) {
            const auto effect = round < ranks - 1 ? Message::Effect::add : Message::Effect::copy;
            std::vector<Message> messages;
            for (std::size_t rank = 0; rank < ranks; ++rank) {
              messages.push_back(
                  {rank, (rank + 1) % ranks, whole.part((rank + 2 * ranks - round) % ranks, ranks), effect});
            }
            return messages;
          }};
}

}  // namespace icsim
