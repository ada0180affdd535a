#include <bit>

#include "icsim/collective/schedule.hpp"

namespace icsim {

/// The whole buffer is summed towards rank 0 over doubling distances, and copied back the same way.
Schedule plan_binomial_tree(const Request& request) {
  const std::size_t levels = std::bit_width(request.ranks - 1);
  return {2 * levels, [levels, request](std::size_t round) {
            const bool rises = round < levels;
            const std::size_t distance = std::size_t{1} << (rises ? round : 2 * levels - 1 - round);
            const Piece whole{{}, request.size};
            std::vector<Message> messages;
            for (std::size_t parent = 0; parent + distance < request.ranks; parent += 2 * distance) {
              messages.push_back(rises ? Message{parent + distance, parent, whole, Message::Effect::add}
                                       : Message{parent, parent + distance, whole, Message::Effect::copy});
            }
            return messages;
          }};
}

}  // namespace icsim
