#include "icsim/collective/schedule.hpp"

#include <algorithm>
#include <map>
#include <memory>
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

Schedule repeated(Messages messages, std::size_t rounds) {
  const auto each = std::make_shared<const Messages>(std::move(messages));
  return {.rounds = rounds,
          .add_messages = [each](std::size_t /*round*/,
                                 Messages& into) { into.insert(into.end(), each->begin(), each->end()); },
          .alike = [rounds](std::size_t round) { return rounds - round; },
          .add_totals =
              [each](std::size_t /*round*/, std::size_t count, std::vector<Bytes>& totals) {
                for (const Message& message : *each) totals.push_back(message.piece.size * count);
              }};
}

Schedule at_once(std::vector<Schedule> schedules) {
  Schedule whole{schedules.empty() ? 0 : std::ranges::max_element(schedules, {}, &Schedule::rounds)->rounds};
  const auto for_each_running = [all = std::make_shared<const std::vector<Schedule>>(std::move(schedules))](
                                    std::size_t round, const auto& visit) {
    for (const Schedule& schedule : *all) {
      if (round < schedule.rounds) visit(schedule);
    }
  };
  whole.add_messages = [=](std::size_t round, Messages& messages) {
    for_each_running(round, [&](const Schedule& schedule) { schedule.add_messages(round, messages); });
  };
  whole.alike = [=](std::size_t round) {
    std::size_t alike = SIZE_MAX;
    for_each_running(round,
                     [&](const Schedule& schedule) { alike = std::min(alike, schedule.alike(round)); });
    return alike;
  };
  whole.add_totals = [=](std::size_t round, std::size_t count, std::vector<Bytes>& totals) {
    for_each_running(round, [&](const Schedule& schedule) { schedule.add_totals(round, count, totals); });
  };
  return whole;
}

Schedule side_by_side(Schedule schedule, std::size_t ranks, std::size_t copies) {
  const auto groups = std::make_shared<std::map<std::pair<const Ranks*, std::size_t>, Ranks>>();
  schedule.add_messages = [add = schedule.add_messages, groups, ranks, copies](std::size_t round,
                                                                               Messages& messages) {
    Messages first;
    add(round, first);
    for (std::size_t shift = 0; shift < ranks * copies; shift += ranks) {
      for (Message message : first) {
        message.from += shift;
        message.to += shift;
        if (message.group != nullptr) {
          Ranks& shifted = (*groups)[{message.group, shift}];
          for (std::size_t i = shifted.size(); i < message.group->size(); ++i)
            shifted.push_back((*message.group)[i] + shift);
          message.group = &shifted;
        }
        messages.push_back(message);
      }
    }
  };
  schedule.add_totals = [add = schedule.add_totals, copies](std::size_t round, std::size_t count,
                                                            std::vector<Bytes>& totals) {
    for (std::size_t copy = 0; copy < copies; ++copy) add(round, count, totals);
  };
  return schedule;
}

Schedule delayed(Schedule schedule, std::size_t rounds) {
  const auto later = std::make_shared<const Schedule>(std::move(schedule));
  return {
      .rounds = later->rounds + rounds,
      .add_messages =
          [=](std::size_t round, Messages& messages) {
            if (round >= rounds) later->add_messages(round - rounds, messages);
          },
      .alike =
          [=](std::size_t round) { return round >= rounds ? later->alike(round - rounds) : rounds - round; },
      .add_totals =
          [=](std::size_t round, std::size_t count, std::vector<Bytes>& totals) {
            if (round >= rounds) later->add_totals(round - rounds, count, totals);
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
