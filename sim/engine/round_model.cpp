#include "icsim/engine/round_model.hpp"

#include <algorithm>

#include "icsim/engine/shortcuts/symmetry.hpp"

namespace icsim {
namespace {

/// With fewer messages for each rank, components are small enough to fold by their shapes.
constexpr std::size_t messages_worth_folding = 16;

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
  keep_later(last, other.last);
  without_stalls = std::max(without_stalls, other.without_stalls);
  if (other.harm.lost > harm.lost) harm = other.harm;
}

RoundMessages::RoundMessages(const Ranking& ranking, Messages messages)
    : ranking_(ranking), messages_(std::move(messages)) {
  for (const Message& message : messages_) {
    if (message.group == nullptr) continue;
    std::vector<DeviceId>& devices = groups_[message.group];
    for (std::size_t i = devices.size(); i < message.group->size(); ++i)
      devices.push_back(ranking.team.gpus[(*message.group)[i]]);
  }
}

Address RoundMessages::address_of(std::size_t index) const {
  const Message& message = messages_[index];
  const std::vector<DeviceId>& gpus = ranking_.team.gpus;
  Address address{gpus[message.from], gpus[message.to], message.piece.size, SoftwareCost::paid};
  if (message.group != nullptr) {
    address.tree = message.tree;
    address.devices = &groups_.at(message.group);
  }
  return address;
}

/// An empty message has no cap, so its sender's time is a part of its delay.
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
  keep_later(slowest.last, split);
  slowest.without_stalls = std::max(slowest.without_stalls, elapsed - split[Activity::stall]);
  times.is_lumped = times.is_lumped || delivery.is_lumped;
  slowest.harm.note(delivery.foreign_root, split, ranking.team.places[message.from],
                    ranking.team.places[message.to]);

  const auto count_for = [&](std::size_t rank) {
    if (ranking.is_drawn[rank]) keep_later(times.by_gpu[ranking.team.gpus[rank]], split);
  };
  count_for(message.from);
  count_for(message.to);
  if (message.group != nullptr) std::ranges::for_each(*message.group, count_for);
}

RoundModel::Routed& RoundModel::routed() {
  if (routed_.version != context_.routes.version()) routed_ = {context_.routes.version()};
  return routed_;
}

/// Routes the first `count` messages.
components::Batch RoundModel::route(std::size_t count) const {
  components::Batch batch{.pays_overhead = true};
  // A sender's messages get different salts, and like senders and like rounds get the same.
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
  context_.network.send({batch(), sending.start, sending.task, std::move(sending.on_delivery),
                         [&routes = context_.routes, &messages = messages_](std::size_t index) {
                           return routes.require(messages.address_of(index));
                         }});
}

const std::shared_ptr<components::Batch>& RoundModel::batch() {
  Routed& now = routed();
  if (!now.batch) now.batch = std::make_shared<components::Batch>(route(messages_.all().size()));
  return now.batch;
}

/// If every rank does what one a few places before it does, those few are solved and the rest are copies.
void RoundModel::try_fold() {
  const std::vector<DeviceId>& gpus = messages_.ranking().team.gpus;
  const Messages& messages = messages_.all();
  if (std::exchange(routed().has_tried_fold, true) || !may_fold() ||
      messages.size() < messages_worth_folding * gpus.size())
    return;
  const Platform& platform = context_.routes.platform();
  const std::optional<Symmetry> symmetry = Symmetry::find(platform, gpus, messages);
  if (!symmetry) return;
  const components::Batch models = route(messages.size() / symmetry->copies());
  components::Batch wrapped = models;
  for (Stream& stream : wrapped.streams) {
    std::optional<Route> route =
        stream.route != nullptr ? symmetry->wrap(platform, *stream.route) : std::nullopt;
    if (!route) return;
    stream.route = &context_.routes.keep(std::move(*route));
  }
  const std::shared_ptr<components::SolvedBatch> one = context_.network.solve_alone(wrapped);
  if (!one) return;

  wrapped.survey(context_.network.footprints());
  const auto copies = std::make_shared<components::SolvedBatch>();
  Alone whole{{{copies}}, one->quiet, no_times()};
  for (std::size_t copy = 0; copy < symmetry->copies(); ++copy) {
    for (components::PlacedSolution part : one->parts) {
      for (ChannelId& id : part.channels) id = symmetry->turned(id, copy);
      copies->parts.push_back(std::move(part));
    }
    for (const ChannelId id : wrapped.resources)
      routed_.folded_resources.push_back(symmetry->turned(id, copy));
    for (std::size_t i = 0; i < models.streams.size(); ++i) {
      const std::size_t index = copy * models.streams.size() + i;
      count(index, one->arrivals[i].time, one->arrivals[i].delivery, *models.streams[i].route, whole.times);
      const Bytes extra = size_of(index) - models.streams[i].size;
      if (extra == Bytes()) continue;
      for (const Hop& hop : models.streams[i].route->paths.front().hops)
        whole.corrections[symmetry->turned(hop.channel, copy)] += extra;
    }
  }
  std::vector<components::Resource>& used = routed_.folded_resources;
  std::ranges::sort(used);
  used.erase(std::unique(used.begin(), used.end()), used.end());
  context_.network.counts().parts_folded += std::ssize(copies->parts) - std::ssize(one->parts);
  keep(std::move(whole));
}

const std::vector<components::Resource>& RoundModel::resources() {
  try_fold();
  if (!routed_.folded_resources.empty()) return routed_.folded_resources;
  batch()->survey(context_.network.footprints());
  return routed_.batch->resources;
}

const std::shared_ptr<const Partition::Cells>& RoundModel::cells() {
  if (routed().cells) return routed_.cells;
  routed_.cells = context_.network.cells_of(resources());
  if (routed_.folded_resources.empty() && !routed_.batch->cells) routed_.batch->cells = routed_.cells;
  return routed_.cells;
}

void RoundModel::keep(Alone alone) {
  routed_.is_solved = true;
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
  solved->arrivals = {};
  return made;
}

RoundModel::Alone* RoundModel::alone() {
  try_fold();
  if (!std::exchange(routed_.is_solved, true)) {
    if (std::optional<Alone> made = solve()) keep(std::move(*made));
  }
  return routed_.alone ? &*routed_.alone : nullptr;
}

}  // namespace icsim
