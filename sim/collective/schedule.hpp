#pragma once

#include <functional>
#include <vector>

#include "icsim/program/program.hpp"

namespace icsim {

/// A range of the collective's buffer.
struct Piece {
  Bytes offset;
  Bytes size;

  /// Part `index` of `parts` that differ by a byte at most.
  Piece part(std::size_t index, std::size_t parts) const;
};

struct Message {
  enum class Effect { add, copy };

  /// Ranks within the group.
  std::size_t from = 0;
  std::size_t to = 0;
  Piece piece;
  Effect effect = Effect::copy;
};

/// Rounds of messages, made on demand: a large ring has millions.
struct Schedule {
  std::size_t rounds = 0;
  std::function<std::vector<Message>(std::size_t round)> messages;
};

struct Request {
  std::size_t ranks = 0;
  Bytes size;
};

}  // namespace icsim
