#pragma once

#include <functional>
#include <vector>

#include "icsim/platform/switch_tree.hpp"
#include "icsim/program/program.hpp"

namespace icsim {

/// Ranks are positions within a collective's group of GPUs.
using Ranks = std::vector<std::size_t>;

/// A piece is a range of the collective's data.
struct Piece {
  Bytes offset;
  Bytes size;

  /// Cuts the piece into `parts` whose sizes differ by a byte at most, and gives the one at `index`.
  Piece part(std::size_t index, std::size_t parts) const;
  std::vector<Piece> split(std::size_t parts) const;
};

struct Message {
  enum class Effect { add, copy };

  std::size_t from = 0;
  std::size_t to = 0;
  Piece piece;
  Effect effect = Effect::copy;
  /// If `group` is set, a switch merges or multicasts over it as `tree` says. `from` and `to` are then both
  /// the head of that tree.
  Tree tree = Tree::merge_to_head;
  const Ranks* group = nullptr;
  /// The message stands for this many like messages between like ranks, and its size is that of them all.
  std::size_t copies = 1;
};
using Messages = std::vector<Message>;

/// A schedule models a textbook collective as rounds of messages, with a barrier after each round. A message
/// carries what its sender held at the start of the round. The schedule holds no times, since the network
/// decides those. For example, a ring all-reduce of M bytes on n ranks is 2 (n - 1) rounds in which each rank
/// sends M / n. With the latency alpha and the rate B, that takes 2 (n - 1) (alpha + M / (n B)).
///
/// The messages are made on demand, since a large ring has millions.
struct Schedule {
  std::size_t rounds = 0;
  /// Appends the messages of a round.
  std::function<void(std::size_t round, Messages&)> add_messages;
  /// For each rank, this lists the pieces that it ends a reduce-scatter with, or starts an all-gather with.
  /// They need not be contiguous, since where a rank keeps its part costs no traffic.
  std::vector<std::vector<Piece>> parts;

  /// Gives how many rounds, from this one on, have the same messages but for a byte in their sizes. This
  /// saves looking at each round, and it may give too low a number.
  std::function<std::size_t(std::size_t round)> alike = [](std::size_t /*round*/) { return 1; };
  /// Appends each message's total bytes over `count` such rounds. It is needed only if `alike` can give more
  /// than 1.
  std::function<void(std::size_t round, std::size_t count, std::vector<Bytes>&)> add_totals;
};

Schedule one_round(std::function<void(Messages&)> add_messages);
/// Gives a schedule with the same messages in each round.
Schedule repeated(Messages messages, std::size_t rounds);
Schedule in_turn(std::vector<Schedule> schedules);
Schedule at_once(std::vector<Schedule> schedules);
/// Runs the schedule on `copies` groups of `ranks` ranks each, which follow each other in rank order.
Schedule side_by_side(Schedule schedule, std::size_t ranks, std::size_t copies);
Schedule delayed(Schedule schedule, std::size_t rounds);
/// Reverses a schedule in time and in direction, which turns a reduction into a distribution and back.
Schedule mirrored(Schedule schedule, Message::Effect effect);

}  // namespace icsim
