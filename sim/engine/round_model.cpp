#include "icsim/engine/round_model.hpp"

#include <algorithm>

namespace icsim {
namespace {

void keep_later(TimeSplit& kept, const TimeSplit& other) {
  if (other.total() >= kept.total()) kept = other;
}

}  // namespace

TimeSplit RoundTimes::Slowest::critical() const {
  TimeSplit split = last;
  split[Activity::stall] = std::clamp(duration() - without_stalls, Seconds(), last[Activity::stall]);
  split[Activity::wire] += last[Activity::stall] - split[Activity::stall];
  return split;
}

void RoundTimes::Slowest::take_in(const Slowest& other) {
  if (other.duration() >= duration()) stalled_link = other.stalled_link;
  keep_later(last, other.last);
  without_stalls = std::max(without_stalls, other.without_stalls);
  if (other.harm.lost > harm.lost) harm = other.harm;
}

RoundMessages::RoundMessages(const Ranking& ranking, Messages messages)
    : ranking_(ranking), messages_(std::move(messages)), by_replica_(ranking.replicas) {
  const auto is_shown = [&](std::size_t rank) -> bool { return ranking.is_drawn[rank]; };
  messages_.shrink_to_fit();
  replicas_.reserve(messages_.size());
  for (const Message& message : messages_) {
    ++by_replica_[replicas_.emplace_back(ranking.team.replica_places[message.from])];
    is_drawn_.push_back(is_shown(message.from) || is_shown(message.to) ||
                        (message.group != nullptr && std::ranges::any_of(*message.group, is_shown)));
    represented_ += message.copies;
    if (message.group == nullptr) continue;
    std::vector<DeviceId>& devices = groups_[message.group];
    for (std::size_t i = devices.size(); i < message.group->size(); ++i)
      devices.push_back(ranking.team.gpus[(*message.group)[i]]);
  }
}

Address RoundMessages::address_of(std::size_t index) const {
  const Message& message = messages_[index];
  const std::vector<DeviceId>& gpus = ranking_.team.gpus;
  Address address{gpus[message.from], gpus[message.to], message.piece.size / message.copies,
                  SoftwareCost::paid};
  address.copies = message.copies;
  address.connections = ranking_.connections;
  if (message.group != nullptr) {
    address.tree = message.tree;
    address.devices = &groups_.at(message.group);
  }
  return address;
}

/// An empty message has no cap, so its sender's time becomes a part of its delay.
Seconds RoundModel::delay_of(std::size_t index) const {
  if (paces_.empty()) return {};
  const Pace& pace = paces_[index];
  return pace.delay + (pace.size == Bytes() ? pace.sending : Seconds());
}

void RoundModel::count(std::size_t index, Seconds elapsed, const Delivery& delivery, const Route& route,
                       RoundTimes& times) const {
  const Ranking& ranking = messages_.ranking();
  const Message& message = messages_.all()[index];
  TimeSplit split = split_message_time(
      elapsed, route.software_overhead + delay_of(index), route,
      {.size = size_of(index), .cap = paces_.empty() ? std::nullopt : paces_[index].cap()}, delivery);
  if (!paces_.empty()) {
    const Seconds both = split[Activity::startup] + split[Activity::wire];
    split[Activity::startup] = std::min(both, paces_[index].latency);
    split[Activity::wire] = both - split[Activity::startup];
  }
  RoundTimes::Slowest& slowest = times.by_replica[messages_.replica_of(index)];
  if (split.total() >= slowest.duration()) slowest.stalled_link = delivery.stalled_link;
  keep_later(slowest.last, split);
  slowest.without_stalls = std::max(slowest.without_stalls, elapsed - split[Activity::stall]);
  times.is_lumped = times.is_lumped || delivery.is_lumped;
  slowest.harm.note(harmful_root(delivery, split), split, ranking.team.places[message.from],
                    ranking.team.places[message.to]);

  if (!messages_.is_drawn(index)) return;
  const auto count_for = [&](std::size_t rank) {
    if (ranking.is_drawn[rank])
      keep_later(times.by_gpu[route.bundles->first_like(ranking.team.gpus[rank])], split);
  };
  count_for(message.from);
  count_for(message.to);
  if (message.group != nullptr) std::ranges::for_each(*message.group, count_for);
}

RoundModel::Routed& RoundModel::routed() {
  if (routed_.version != context_.routes.version()) routed_ = {context_.routes.version()};
  return routed_;
}

components::Batch RoundModel::route() const {
  const std::size_t count = messages_.all().size();
  components::Batch batch{.pays_overhead = true};
  // A *salt* varies which paths of a route take a stream's remainder. A sender's messages get different
  // salts, and like senders and like rounds get the same.
  std::vector<std::size_t> sent(messages_.ranking().team.gpus.size());
  batch.streams.reserve(count);
  for (std::size_t i = 0; i < count; ++i) {
    const Message& message = messages_.all()[i];
    const std::size_t earlier = sent[message.from]++;
    batch.streams.push_back(
        {.route = context_.routes.find(messages_.address_of(i)),
         .size = size_of(i),
         .salt = message.group != nullptr ? message.from % message.group->size() : earlier});
    if (paces_.empty()) continue;
    batch.streams.back().cap = paces_[i].cap();
    batch.delays.push_back(delay_of(i));
  }
  return batch;
}

void RoundModel::send(Sending sending) {
  context_.network.send({batch(),
                         sending.start,
                         sending.task,
                         std::move(sending.on_delivery),
                         [&routes = context_.routes, &messages = messages_](std::size_t index) {
                           return routes.require(messages.address_of(index));
                         },
                         {},
                         std::move(sending.on_class_delivery)});
}

const std::shared_ptr<components::Batch>& RoundModel::batch() {
  Routed& now = routed();
  if (!now.batch) now.batch = std::make_shared<components::Batch>(route());
  return now.batch;
}

const std::vector<components::Resource>& RoundModel::resources() {
  batch()->survey(context_.network.footprints());
  return routed_.batch->resources;
}

const std::shared_ptr<const Partition::Cells>& RoundModel::cells() {
  if (routed().cells) return routed_.cells;
  routed_.cells = context_.network.cells_of(resources());
  if (!routed_.batch->cells) routed_.batch->cells = routed_.cells;
  return routed_.cells;
}

void RoundModel::keep(Alone alone) {
  if (const Bundles* classes = messages_.ranking().averages_over) {
    for (Alone::Commit& commit : alone.commits)
      commit.solved = context_.network.average(*commit.solved, *classes);
  }
  Seconds quickest = max_simulated_time;
  for (const RoundTimes::Slowest& replica : alone.times.by_replica) {
    alone.slowest.take_in(replica);
    if (replica.duration() > Seconds()) quickest = std::min(quickest, replica.duration());
  }
  if (alone.times.is_lumped || alone.slowest.duration() <= quickest + slack_of(quickest))
    routed_.alone = std::move(alone);
}

std::optional<RoundModel::Alone> RoundModel::solve() {
  const std::shared_ptr<components::Batch> whole = batch();
  const std::shared_ptr<components::SolvedBatch> solved = context_.network.solve_alone(*whole);
  if (!solved) return std::nullopt;
  Alone made{{{solved}}, solved->quiet, no_times()};
  for (std::size_t i = 0; i < whole->streams.size(); ++i) {
    const auto& [time, delivery] = solved->arrivals[i];
    count(i, time, delivery, *whole->streams[i].route, made.times);
  }
  solved->arrivals = std::vector<components::Solution::Arrival>();
  return made;
}

RoundModel::Alone* RoundModel::alone() {
  if (!std::exchange(routed().is_solved, true)) {
    if (std::optional<Alone> made = solve()) keep(std::move(*made));
  }
  return routed_.alone ? &*routed_.alone : nullptr;
}

}  // namespace icsim
