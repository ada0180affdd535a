#include "icsim/engine/shortcuts/operation_book.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace icsim {

OperationBook::Bench::Bench(const OperationBook& book)
    : courier(book.platform_, clock,
              {book.fidelity_, book.track_budget_, book.conditions_.path, book.conditions_.events.links,
               false, [](Seconds) {}}),
      replayer(
          courier, clock, book.fidelity_, book.track_budget_, [](Seconds) {}, true) {
  clock.run();
}

OperationBook::OperationBook(const Platform& platform, const Conditions& conditions, Fidelity fidelity,
                             std::size_t track_capacity)
    : platform_(platform),
      conditions_(conditions),
      fidelity_(fidelity),
      track_budget_{track_capacity},
      ledger_(track_budget_),
      channels_(platform.channels().size()) {
  std::iota(channels_.begin(), channels_.end(), 0);
}

OperationBook::Operation& OperationBook::find(const Collective& collective, const Start& start) {
  const auto [entry, is_new] = operations_.try_emplace({collective.group, collective.op, collective.size,
                                                        collective.matrix_totals.get(),
                                                        collective.algorithm.name, collective.protocol});
  Operation& operation = entry->second;
  if (!is_new) return operation;
  operation.index = operations_.size() - 1;
  if (!bench_) bench_ = std::make_unique<Bench>(*this);
  const Seconds begun = bench_->clock.now();
  start({bench_->clock, bench_->courier, &bench_->replayer},
        [&](const TaskOutcome& outcome) { operation.outcome = outcome; });
  bench_->clock.run();

  RunResult alone;
  bench_->courier.report(alone);
  const bool has_moved_messages = alone.engine.messages > 0;
  bench_->replayer.report(alone);
  // A network's counters cannot be set back.
  if (has_moved_messages) bench_.reset();
  for (ChannelUse& use : alone.channels) {
    for (Span& span : use.spans) {
      span.start -= begun;
      span.end -= begun;
    }
  }
  if (!path_) path_ = alone.path;
  counts_.add_work(alone.engine);
  operation.solution = {{}, std::move(alone.channels), alone.engine};
  return operation;
}

void OperationBook::book(Operation& operation, const Ledger::Repeats& repeats) {
  constexpr std::size_t most_channels_drawn = 200'000;
  const auto times = static_cast<std::int64_t>(repeats.count);
  counts_.packet_hops += operation.solution.counts.packet_hops * times;
  counts_.messages += operation.solution.counts.messages * times;
  counts_.rounds_reused += (operation.solution.counts.rounds_reused + 1) *
                           (times - (std::exchange(operation.has_run, true) ? 0 : 1));
  channels_drawn_ += operation.solution.channels.size() * std::min<std::size_t>(repeats.count, 16);
  if (track_budget_.capacity > 0 && channels_drawn_ < most_channels_drawn)
    return ledger_.add(operation.solution, channels_, repeats);
  operation.unbooked += repeats.count;
}

OperationBook::SharedLoad OperationBook::shared_load(const Operation& own, const Operation& other) {
  shared_loads_.resize(operations_.size());
  shared_loads_[own.index].resize(operations_.size());
  std::optional<SharedLoad>& known = shared_loads_[own.index][other.index];
  if (known) return *known;
  SharedLoad most;
  auto match = other.solution.channels.begin();
  for (const ChannelUse& use : own.solution.channels) {
    while (match != other.solution.channels.end() && match->channel < use.channel) ++match;
    if (match == other.solution.channels.end() || match->channel != use.channel) continue;
    const SharedLoad load{(use.busy + use.stalled) / own.outcome.critical.total(),
                          (match->busy + match->stalled) / other.outcome.critical.total()};
    if (load.own + load.other > most.own + most.other) most = load;
  }
  return *(known = most);
}

void OperationBook::report(RunResult& result) {
  for (auto& [key, operation] : operations_) {
    if (operation.unbooked == 0) continue;
    for (ChannelUse& use : operation.solution.channels) use.spans.clear();
    ledger_.add(operation.solution, channels_, {.count = operation.unbooked});
  }
  ledger_.report(result);
  result.engine.add_work(counts_);
  result.engine.packet_hops += counts_.packet_hops;
  result.engine.messages += counts_.messages;
  if (!result.path) result.path = path_;
}

}  // namespace icsim
