#include "icsim/engine/round_sequence.hpp"

#include <algorithm>
#include <set>

#include "icsim/collective/request.hpp"
#include "icsim/engine/all_pairs.hpp"

namespace icsim {
namespace {

using components::append_bytes;

constexpr std::size_t most_messages_in_sequence = 2'000'000;

std::string describe_round(const Messages& messages) {
  std::string key;
  for (const Message& message : messages) {
    append_bytes(key, static_cast<std::uint32_t>(message.from), static_cast<std::uint32_t>(message.to),
                 message.piece.size, message.group);
    if (message.group != nullptr) append_bytes(key, message.tree);
  }
  return key;
}

std::string describe(const Collective& collective, bool by_replica) {
  // This structured binding stops the build when Collective gains a member that the key lacks.
  const auto& [group, op, size, algorithm, channels, chunks, island_size, root, matrix_totals, protocol,
               copies, repeats, exchanges_tokens, token_kernel, with_fewer_copies, origin] = collective;
  std::string key;
  append_bytes(key, by_replica, group, op, size, channels.value_or(no_index), chunks, island_size, root,
               matrix_totals.get(), protocol.has_value(), protocol.value_or(Protocol()), copies,
               exchanges_tokens, token_kernel, with_fewer_copies.get(), origin);
  return key + algorithm.name;
}

/// Gives a collective's load on a GPU. It has a thread block for each NCCL channel, and copies as fast as its
/// slowest kind of hop lets it.
CopyLoad load_of(const Collective& collective, const Layout& layout, const StreamPlan& plan) {
  Rate rate = layout.local.rate;
  if (layout.network.rate > Rate()) {
    // A ring takes all of an island's data through each GPU, but sends take only the GPU's own.
    const bool sends = is_exchange(collective.op);
    const Rate across = layout.network.rate / (sends ? layout.smallest_island() : 1);
    rate = rate > Rate() ? std::min(rate, across) : across;
  }
  return {plan.kernel ? static_cast<double>(plan.channels) : 0, rate};
}

}  // namespace

RoundSequence::RoundSequence(const RunContext& context, const Collective& collective, const Team& team,
                             std::size_t replicas, const Layout& layout, StreamPlan plan)
    : context_(context),
      plan_(std::move(plan)),
      ranking_{.team = team, .replicas = replicas, .connections = plan_.connections},
      load_(load_of(collective, layout, plan_)) {
  const std::size_t ranks = layout.ranks.size();
  for (std::size_t rank = 0; rank < team.gpus.size(); ++rank) {
    ranking_.island_of.push_back(layout.island_of[rank % ranks]);
    ranking_.is_drawn.push_back(std::ranges::binary_search(team.drawn, team.places[rank]));
  }
  if (const std::size_t copies = team.gpus.size() / ranks; copies > 1) {
    plan_.schedule = side_by_side(std::move(plan_.schedule), ranks, copies);
    plan_.chain = plan_.chain.side_by_side(copies);
  }
  if (context.pattern != nullptr)
    plan_.schedule = context.pattern->schedule(collective, plan_.schedule.rounds);
  plan_.samples.empty() ? add_lines() : add_sampled_waves();
  if (!plan_.kernel || lines_.empty() || !lines_.front().round) return;
  // A faster link does not make thread blocks copy faster than they can.
  if (const Rate offered = lines_.front().round->offered_rate() / team.gpus.size(); offered > Rate())
    load_.rate = std::min(load_.rate, offered);
}

void RoundSequence::add_sampled_waves() {
  // Data crosses the network on its receiver's rail, so the links of one rail must not share another's
  // stalls.
  std::vector<std::size_t> rails;
  std::vector<std::size_t> members(ranking_.island_of.size());
  for (const std::size_t island : ranking_.island_of) rails.push_back(members[island]++);
  ranking_.averages_over =
      &like_parts_.emplace(context_.platform, team().gpus, context_.conditions.events, rails).classes();
  context_.network.budget().admit(components::sampled_waves);
  std::vector<std::shared_ptr<PacedRound>> rounds;
  for (StreamPlan& sample : plan_.samples) {
    Messages messages;
    std::exchange(sample.schedule, {}).add_messages(0, messages);
    rounds.push_back(std::make_shared<PacedRound>(context_, ranking_, sample, std::move(messages)));
  }
  for (const auto& [sample, count] : plan_.sampled_waves)
    lines_.push_back({0, count * rounds[sample]->laps(), rounds[sample]});
}

void RoundSequence::add_lines() {
  const Schedule& schedule = plan_.schedule;
  std::unordered_map<std::string, std::shared_ptr<PacedRound>> known;
  for (std::size_t index = 0, count = 1; index < schedule.rounds; index += count) {
    Messages messages;
    schedule.add_messages(index, messages);
    count = messages.empty() || !context_.network.takes_reservations() ? 1 : schedule.alike(index);
    if (messages.empty()) continue;
    Line& line = lines_.emplace_back(Line{index, count});
    if (messages_kept_ > most_messages_in_sequence) continue;
    // A lone round has no other to match, and may be too large to describe.
    std::shared_ptr<PacedRound>& round =
        known[schedule.rounds > 1 ? describe_round(messages) : std::string()];
    if (!round) {
      messages_kept_ += messages.size();
      round = std::make_shared<PacedRound>(context_, ranking_, plan_, std::move(messages));
    }
    line.round = round;
    line.count *= round->laps();
  }
}

std::shared_ptr<PacedRound> RoundSequence::round_of(const Line& line) const {
  if (line.round) return line.round;
  Messages messages;
  plan_.schedule.add_messages(line.first_round, messages);
  return std::make_shared<PacedRound>(context_, ranking_, plan_, std::move(messages));
}

std::optional<CollectiveCosts> RoundSequence::bill(Seconds duration) const {
  if (!plan_.kernel) return std::nullopt;
  CollectiveCosts bill{*plan_.kernel};
  std::map<const PacedRound*, std::size_t> places;
  for (const Line& line : lines_) {
    const std::shared_ptr<PacedRound> round = round_of(line);
    const auto [place, is_new] = places.try_emplace(line.round.get(), bill.chains.size());
    if (is_new || !line.round) bill.chains.emplace_back(round->summary()).repeats = 0;
    (line.round ? bill.chains[place->second] : bill.chains.back()).repeats += line.count / round->laps();
  }
  bill.hindered = duration - bill.time(context_.platform.software().costs);
  return bill;
}

const std::shared_ptr<const Partition::Cells>& RoundSequence::cells() {
  if (std::exchange(cells_version_, context_.routes.version()) == context_.routes.version() ||
      (!lines_.empty() && !lines_.back().round))
    return cells_;
  std::set<const PacedRound*> seen;
  std::vector<components::Resource> all;
  for (const Line& line : lines_) {
    if (seen.insert(line.round.get()).second)
      std::ranges::copy(line.round->at(1).resources(), std::back_inserter(all));
  }
  if (seen.size() == 1) return cells_ = lines_.front().round->at(1).cells();
  std::ranges::sort(all);
  all.erase(std::unique(all.begin(), all.end()), all.end());
  return cells_ = context_.network.cells_of(all);
}

void RoundSequence::correct_payload(std::size_t line, PacedRound& round) {
  const auto& [first_round, count, kept] = lines_[line];
  if (count == 1 || like_parts_) return;
  const auto [entry, is_new] = corrections_.try_emplace(line);
  std::vector<Bytes> totals;
  std::map<ChannelId, Bytes> extras;
  if (is_new) plan_.schedule.add_totals(first_round, count / round.laps(), totals);
  for (std::size_t i = 0; i < totals.size(); ++i) {
    const Bytes extra = totals[i] - round.messages().all()[i].piece.size / round.laps() * count;
    const Route* route = extra != Bytes() ? round.at(1).batch()->streams[i].route : nullptr;
    if (route == nullptr) continue;
    // A lone byte takes the path that it would be dealt to.
    std::vector<std::int64_t> dealt;
    deal(route->paths, 1, 0, dealt);
    for (const Hop& hop : route->paths[std::ranges::max_element(dealt) - dealt.begin()].hops)
      extras[hop.channel] += extra;
  }
  if (is_new) entry->second = context_.network.correction_of(extras);
  context_.network.commit_unseen(entry->second, 1);
}

const Layout& RoundSequences::layout_of(const Collective& collective, const Team& team) {
  const auto [entry, is_new] =
      layouts_.try_emplace({collective.group, collective.island_size, collective.copies,
                            context_.routes.starts_with_faults() ? &team : nullptr});
  if (!is_new) return entry->second;
  const std::vector<DeviceId>& gpus = context_.program.groups[collective.group];
  const std::size_t ranks = gpus.size() / collective.copies;
  if (context_.conditions.stack != Stack::ideal)
    return entry->second = context_.routes.survey(team.gpus, ranks, collective.island_size);
  const std::span one = std::span(gpus).first(ranks);
  return entry->second = lay_out(context_.platform, context_.routes.healthy_router(),
                                 {one.begin(), one.end()}, collective.island_size);
}

StreamPlan RoundSequences::plan_for(const Collective& collective, const Layout& layout) {
  const Platform& platform = context_.platform;
  const bool is_recorded = collective.origin != Collective::Origin::workload;
  const Launch launch = is_recorded ? Launch::graph : context_.conditions.launch;
  Stack stack = context_.conditions.stack;
  if (stack == Stack::nccl && collective.origin == Collective::Origin::peer_kernel) stack = Stack::vllm;
  const std::vector<DeviceId>& gpus = context_.program.groups[collective.group];
  std::size_t launches = launch == Launch::graph ? 0 : 1;
  if (launch == Launch::one_thread)
    launches = std::ranges::count(gpus, platform.device(gpus.front()).node,
                                  [&](DeviceId id) { return platform.device(id).node; });
  const bool samples_waves =
      context_.network.takes_reservations() &&
      gpus.size() > context_.network.budget().limits().ranks_with_all_waves &&
      why_pairs_are_listed(platform, context_.program, collective, Fidelity::packet).empty();
  return plan_streams({collective, layout}, {stack, platform.software().tuning, launches, samples_waves});
}

RoundSequences::RoundSequences(const RunContext& context) : context_(context) {
  kind_of_.reserve(context.program.tasks.size());
  for (const Task& task : context.program.tasks) {
    const auto* collective = std::get_if<Collective>(&task.work);
    Kind* kind = kind_of_.emplace_back(
        collective != nullptr ? &kinds_[describe(*collective, task.replicas > 1)] : nullptr);
    if (kind != nullptr) ++kind->tasks_left;
  }
}

RoundSequence& RoundSequences::of(TaskId task, CohortId cohort) {
  std::map<CohortId, RoundSequence>& sequences = kind_of_[task]->sequences;
  if (const auto known = sequences.find(cohort); known != sequences.end()) return known->second;
  const Task& own = context_.program.tasks[task];
  const auto& collective = std::get<Collective>(own.work);
  const Team& team = context_.cohorts.team(collective.group, cohort, own.replicas > 1);
  const Layout& layout = layout_of(collective, team);
  return sequences
      .try_emplace(cohort, context_, collective, team, context_.cohorts.replicas(cohort).size(), layout,
                   plan_for(collective, layout))
      .first->second;
}

void RoundSequences::finish(TaskId task) {
  Kind* kind = kind_of_[task];
  if (kind == nullptr || --kind->tasks_left > 0 || kind_of_.size() == 1) return;
  kind->sequences.clear();
  context_.network.count_dropped_solutions();
}

}  // namespace icsim
