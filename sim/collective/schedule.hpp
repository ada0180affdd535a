#pragma once

#include <functional>
#include <vector>

#include "icsim/platform/switch_tree.hpp"
#include "icsim/program/program.hpp"

namespace icsim {

/// Ranks within a collective's group.
using Ranks = std::vector<std::size_t>;

/// A range of the collective's data.
struct Piece {
  Bytes offset;
  Bytes size;

  /// Part `index` of `parts` that differ by a byte at most.
  Piece part(std::size_t index, std::size_t parts) const;
  std::vector<Piece> split(std::size_t parts) const;
};

struct Message {
  enum class Effect { add, copy };

  std::size_t from = 0;
  std::size_t to = 0;
  Piece piece;
  Effect effect = Effect::copy;
  /// If there is a group, a switch makes this tree over it, and `from` and `to` are both its head.
  Tree tree = Tree::merge_to_head;
  const Ranks* group = nullptr;
  /// It stands for this many like messages between like ranks, and its size is that of them all.
  std::size_t copies = 1;
};
using Messages = std::vector<Message>;

/// Rounds of messages, made on demand: a large ring has millions. A message carries what its sender held at
/// the start of the round.
struct Schedule {
  std::size_t rounds = 0;
  /// Appends the messages of a round.
  std::function<void(std::size_t round, Messages&)> add_messages;
  /// For each rank, the pieces that it ends a reduce-scatter with, or starts an all-gather with. They need
  /// not lie together: where a rank's part is kept costs no traffic.
  std::vector<std::vector<Piece>> parts;

  /// How many rounds from this one have the same messages, but for a byte in their sizes. It saves looking at
  /// each, and may say fewer.
  std::function<std::size_t(std::size_t round)> alike = [](std::size_t /*round*/) { return 1; };
  /// Appends each message's bytes over `count` such rounds. Needed only if there can be several.
  std::function<void(std::size_t round, std::size_t count, std::vector<Bytes>&)> add_totals;
};

Schedule one_round(std::function<void(Messages&)> add_messages);
/// The same messages in each round.
Schedule repeated(Messages messages, std::size_t rounds);
Schedule in_turn(std::vector<Schedule> schedules);
Schedule at_once(std::vector<Schedule> schedules);
/// On `copies` groups of `ranks` each, which follow each other in rank order.
Schedule side_by_side(Schedule schedule, std::size_t ranks, std::size_t copies);
Schedule delayed(Schedule schedule, std::size_t rounds);
/// Backwards in time and direction, which turns a reduction into a distribution and back.
Schedule mirrored(Schedule schedule, Message::Effect effect);

}  // namespace icsim
