#include "icsim/engine/overlap.hpp"

#include <algorithm>
#include <unordered_set>
#include <utility>

namespace icsim {

void Overlap::run(const Work& work, Seconds alone, std::function<void()> on_end) {
  pace(running_.insert(running_.end(), {work, std::move(on_end), alone, clock_.now()}));
  pace_those_beside(work);
}

Overlap::Handle Overlap::begin(const Work& work) {
  const auto running = running_.insert(running_.end(), {work});
  pace_those_beside(work);
  return running;
}

void Overlap::end(Handle running) {
  const Running ended = std::move(*running);
  running_.erase(running);
  pace_those_beside(ended.work);
  if (ended.on_end) ended.on_end();
}

bool Overlap::share_gpus(GroupId one, GroupId other) {
  const std::size_t groups = program_.groups.size();
  share_gpus_.resize(groups * groups);
  std::optional<bool>& known = share_gpus_[one * groups + other];
  if (!known) {
    const std::unordered_set<DeviceId> own(program_.groups[one].begin(), program_.groups[one].end());
    known = std::ranges::any_of(program_.groups[other], [&](DeviceId id) { return own.contains(id); });
  }
  return *known;
}

bool Overlap::slows(const Work& one, const Work& other) {
  if (one.compute) return false;
  if (other.compute) return share_gpus(one.group, other.group);
  return one.operation != nullptr && other.operation != nullptr &&
         book_->shared_load(*other.operation, *one.operation).other > 0;
}

double Overlap::stretch_of(const Running& running) {
  // The hardware's schedulers leave an operator this much.
  constexpr double least_share = 0.25;
  const Work& work = running.work;
  double memory = 1;
  double processors = 1;
  OperationBook::SharedLoad links;
  for (const Running& other : running_) {
    if (&other == &running || !slows(other.work, work)) continue;
    memory = std::max(least_share, memory - other.work.memory_share);
    processors = std::max(least_share, processors - other.work.processor_share);
    if (work.compute) continue;
    const OperationBook::SharedLoad load = book_->shared_load(*work.operation, *other.work.operation);
    links = {std::max(links.own, load.own), links.other + load.other};
  }
  if (!work.compute) return std::max(1.0, links.own + links.other);
  return running.left > Seconds() ? work.compute->time(memory, processors) / work.compute->time() : 1;
}

void Overlap::pace(Handle running) {
  const double stretch = stretch_of(*running);
  if (stretch == running->stretch) return;
  if (running->stretch > 0)
    running->left = std::max(Seconds(), running->left - (clock_.now() - running->since) / running->stretch);
  running->since = clock_.now();
  running->stretch = stretch;
  clock_.at(clock_.now() + running->left * stretch,
            [this, running, calls = running->calls, call = ++*running->calls] {
              if (*calls == call) end(running);
            });
}

void Overlap::pace_those_beside(const Work& work) {
  if (work.compute) return;
  for (auto other = running_.begin(); other != running_.end(); ++other) {
    if (other->on_end && slows(work, other->work)) pace(other);
  }
}

}  // namespace icsim
