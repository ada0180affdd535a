#include "icsim/collective/schedule.hpp"

#include <algorithm>
#include <span>

namespace icsim {

Piece Piece::part(std::size_t index, std::size_t parts) const {
  const Bytes least = size / parts;
  const auto longer_parts = static_cast<std::size_t>((size - least * parts).value());
  return {offset + least * index + Bytes(1) * std::min(index, longer_parts),
          least + Bytes(index < longer_parts ? 1 : 0)};
}

std::vector<Piece> Piece::split(std::size_t parts) const {
  std::vector<Piece> pieces(parts);
  for (std::size_t i = 0; i < parts; ++i) pieces[i] = part(i, parts);
  return pieces;
}

Schedule one_round(std::function<void(Messages&)> add_messages) {
  return {1, [add = std::move(add_messages)](std::size_t /*round*/, Messages& messages) { add(messages); }};
}

Schedule at_once(std::vector<Schedule> schedules) {
  const std::size_t rounds =
      schedules.empty() ? 0 : std::ranges::max_element(schedules, {}, &Schedule::rounds)->rounds;
  return {rounds, [all = std::move(schedules)](std::size_t round, Messages& messages) {
            for (const Schedule& schedule : all) {
              if (round < schedule.rounds) schedule.add_messages(round, messages);
            }
          }};
}

Schedule delayed(Schedule schedule, std::size_t rounds) {
  return {schedule.rounds + rounds,
          [rounds, add = std::move(schedule.add_messages)](std::size_t round, Messages& messages) {
            if (round >= rounds) add(round - rounds, messages);
          }};
}

Schedule in_turn(std::vector<Schedule> schedules) {
  std::size_t start = 0;
  for (Schedule& schedule : schedules) {
    schedule = delayed(std::move(schedule), start);
    start = schedule.rounds;
  }
  return at_once(std::move(schedules));
}

Schedule mirrored(Schedule schedule, Message::Effect effect) {
  return {schedule.rounds, [effect, rounds = schedule.rounds, add = std::move(schedule.add_messages)](
                               std::size_t round, Messages& messages) {
            const std::size_t first = messages.size();
            add(rounds - 1 - round, messages);
            for (Message& message : std::span(messages).subspan(first)) {
              std::swap(message.from, message.to);
              message.effect = effect;
              message.tree = effect == Message::Effect::add ? Tree::merge_to_head : Tree::multicast_from_head;
            }
          }};
}

}  // namespace icsim
