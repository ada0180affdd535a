#include "icsim/engine/round.hpp"

#include <algorithm>

namespace icsim {

void Round::load(const Schedule& schedule, std::size_t index) {
  messages_.clear();
  schedule.add_messages(index, messages_);
  for (const Message& message : messages_) {
    if (message.group == nullptr) continue;
    std::vector<DeviceId>& devices = groups_[message.group];
    for (std::size_t i = devices.size(); i < message.group->size(); ++i)
      devices.push_back(gpus_[(*message.group)[i]]);
  }
}

void Round::for_each_parcel(std::size_t count,
                            const std::function<void(const Message&, const Parcel&)>& visit) const {
  // A sender's messages get different salts, and like senders and like rounds get the same.
  std::vector<std::size_t> sent(gpus_.size());
  for (const Message& message : std::span(messages_).first(count)) {
    Parcel parcel{gpus_[message.from], gpus_[message.to], message.piece.size, SoftwareCost::paid, task_,
                  sent[message.from]++};
    if (message.group != nullptr) {
      parcel.tree = message.tree;
      parcel.devices = &groups_.at(message.group);
      parcel.salt = message.from % message.group->size();
    }
    visit(message, parcel);
  }
}

void RoundTally::count(const Round& round, const Message& message, const Arrival& arrival) {
  const Seconds time = arrival.split.total();
  const auto keep_later = [&](TimeSplit& kept) {
    if (time >= kept.total()) kept = arrival.split;
  };
  const auto count_for = [&](std::size_t rank) {
    if (rank >= by_rank_.size()) by_rank_.resize(rank + 1);
    keep_later(by_rank_[rank]);
  };
  keep_later(critical_);
  Seconds& moving = round.leaves_its_island(message) ? network_ : local_;
  moving = std::max(moving, time - arrival.split[Activity::startup]);
  count_for(message.from);
  count_for(message.to);
  if (message.group != nullptr) std::ranges::for_each(*message.group, count_for);
  harm_.note(arrival.foreign_root, arrival.split, message.from, message.to);
}

TimeSplit RoundTally::surcharge(const Charge& charge) const {
  const Seconds extra = std::max(Seconds(), charge.total - duration());
  TimeSplit split;
  split[Activity::startup] = std::clamp(charge.fixed - critical_[Activity::startup], Seconds(), extra);
  split[Activity::wire] = extra - split[Activity::startup];
  return split;
}

void RoundTally::add_to(TaskOutcome& outcome, std::size_t times) const {
  outcome.critical += critical_ * times;
  for (std::size_t rank = 0; rank < outcome.by_device.size(); ++rank) {
    TimeSplit own = rank < by_rank_.size() ? by_rank_[rank] : TimeSplit();
    own[Activity::waiting] += duration() - own.total();
    outcome.by_device[rank] += own * times;
  }
  if (harm_.lost > outcome.harm.lost) outcome.harm = harm_;
}

}  // namespace icsim
