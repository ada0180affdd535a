#include "icsim/engine/shortcuts/replayer.hpp"

#include <algorithm>
#include <utility>

namespace icsim {
namespace {

constexpr std::size_t most_messages_kept = 200'000;

std::string key_of(const Round& round) {
  std::string key;
  for (const DeviceId gpu : round.gpus()) add_to_key(key, static_cast<std::uint32_t>(gpu));
  for (const Message& message : round.messages()) {
    add_to_key(key, static_cast<std::uint32_t>(message.from), static_cast<std::uint32_t>(message.to),
               message.piece.size, round.leaves_its_island(message));
    if (message.group == nullptr) continue;
    add_to_key(key, no_index, message.tree);
    for (const std::size_t rank : *message.group) add_to_key(key, rank);
  }
  return key;
}

}  // namespace

Replayer::Replayer(Courier& courier, const Clock& clock, Fidelity fidelity, const TrackBudget& track_budget,
                   const std::function<void(Seconds)>& on_progress, bool allows_fluid)
    : courier_(courier),
      clock_(clock),
      focus_(track_budget.focus),
      solver_(courier, {courier.platform(),
                        fidelity,
                        {track_budget.capacity},
                        [&clock, on_progress](Seconds time) { on_progress(clock.now() + time); },
                        allows_fluid}),
      ledger_(track_budget) {}

const std::optional<SolvedRound>& Replayer::solution_of(const Round& round) {
  std::string key = key_of(round);
  const bool has_changed = std::exchange(changes_, courier_.changes()) != courier_.changes();
  if (const auto known = rounds_.find(key); !has_changed && known != rounds_.end()) {
    counts_.rounds_reused += known->second ? 1 : 0;
    return known->second;
  }
  if (has_changed || messages_kept_ > most_messages_kept) {
    rounds_.clear();
    messages_kept_ = 0;
  }
  messages_kept_ += round.messages().size() + round.gpus().size();
  return rounds_[std::move(key)] = solver_.solve(round);
}

Replayer::Replayed Replayer::replay(const Round& round, const Schedule& schedule, std::size_t index,
                                    const std::function<Seconds(const RoundTally&)>& length_of) {
  const Seconds now = clock_.now();
  // The round that the user wants to look into is moved for real.
  const Seconds quiet =
      std::min(clock_.quiet_until(), focus_ && *focus_ >= now ? *focus_ : max_simulated_time) - now;
  if (!courier_.is_idle() || quiet <= Seconds()) return {};
  const std::optional<SolvedRound>& solved = solution_of(round);
  if (!solved) return {};
  const Seconds each = length_of(solved->tally);
  std::size_t rounds = solved->routes.empty() ? 1 : schedule.alike(index);
  if (each * rounds > quiet) rounds = static_cast<std::size_t>(quiet / each);
  if (rounds == 0) return {};

  for (const SolvedRound::Part& part : solved->parts) {
    ledger_.add(*part.solution, part.channels, {now, each, rounds, round.task()});
    counts_.packet_hops += part.solution->counts.packet_hops * static_cast<std::int64_t>(rounds);
  }
  for (const auto& [channel, payload] : solved->corrections) ledger_.correct(channel, payload);
  if (rounds > 1) {
    std::vector<Bytes> totals;
    schedule.add_totals(index, rounds, totals);
    correct_sizes(round, *solved, totals, rounds);
  }
  counts_.rounds_reused += static_cast<std::int64_t>(rounds - 1);
  counts_.messages += static_cast<std::int64_t>(rounds * round.messages().size());
  return {&solved->tally, rounds};
}

void Replayer::correct_sizes(const Round& round, const SolvedRound& solved, const std::vector<Bytes>& totals,
                             std::size_t rounds) {
  for (std::size_t i = 0; i < totals.size(); ++i) {
    const Bytes extra = totals[i] - round.messages()[i].piece.size * rounds;
    if (extra == Bytes()) continue;
    // A lone byte takes the path that it would be dealt to.
    std::vector<std::int64_t> dealt;
    deal(solved.routes[i]->paths, 1, 0, dealt);
    for (const Hop& hop : solved.routes[i]->paths[std::ranges::max_element(dealt) - dealt.begin()].hops)
      ledger_.correct(hop.channel, extra);
  }
}

void Replayer::report(RunResult& result) {
  ledger_.report(result);
  result.engine.add_work(solver_.take_counts());
  result.engine.packet_hops += counts_.packet_hops;
  result.engine.messages += counts_.messages;
  result.engine.rounds_reused = std::exchange(counts_, {}).rounds_reused;
}

}  // namespace icsim
