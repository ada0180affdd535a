#include "icsim/serving/deployment.hpp"

#include <algorithm>
#include <utility>

#include "icsim/serving/live_steps.hpp"
#include "icsim/serving/remembered_steps.hpp"

namespace icsim::serving {

Deployment::Deployment(const Setup& given)
    : setup(given),
      times(given.serving.requests.size()),
      kv(given.context, given.sharing, tasks_of().of_kv_transfers()) {
  for (std::size_t pool = 0; pool < serving_.pools.size(); ++pool) {
    for (std::size_t instance = 0; instance < serving_.pools[pool].instances; ++instance)
      add_member(pool, instance);
  }
}

StandIns Deployment::tasks_of(ServingPool::Role role) const {
  return {std::span(setup.context.program.tasks).first(setup.end).subspan(setup.first), setup.first, role};
}

std::size_t Deployment::stages() const {
  std::size_t count = 0;
  for (const ServingPool& pool : serving_.pools) count += pool.instances * pool.model->stages.size();
  return count;
}

void Deployment::add_member(std::size_t pool, std::size_t instance) {
  constexpr std::size_t spans_in_all = 24'000;
  constexpr std::size_t most_drawn = 64;
  const ServingPool& own = serving_.pools[pool];
  const ServedModel& model = *own.model;
  const TrackBudget budget{
      setup.is_drawn && instance < most_drawn ? spans_in_all / std::min(stages(), 4 * most_drawn) : 0};
  const InstancePlace place{setup.context,
                            setup.runs,
                            own,
                            gpus_of_pool(serving_, pool).subspan(instance * model.gpus(), model.gpus()),
                            tasks_of(own.role),
                            budget,
                            setup.is_reported};
  const bool shares_links = setup.has_company || serving_.pools.size() > 1 || own.instances > 1;
  std::unique_ptr<InstanceSteps> steps;
  if (setup.is_live) {
    steps = std::make_unique<LiveSteps>(place);
  } else {
    steps = std::make_unique<RememberedSteps>(place, setup.classes.of(model, place.gpus),
                                              shares_links ? &setup.sharing : nullptr);
  }
  const std::size_t member = members.size();
  Instance::Listener listener{
      [this](std::size_t request) { times[request].first_token = clock_.now(); },
      [this](std::size_t request) { finish(request); },
      [this, member](const Sequence& sequence, std::size_t rank) { hand_over(sequence, member, rank); },
      [this, member](const Sequence& sequence, std::size_t rank) { fetch(sequence, member, rank); }};
  auto scheduler =
      std::make_unique<Instance>(own, clock_, *steps, std::move(listener), setup.runs.costs != nullptr);
  members.push_back({std::move(steps), std::move(scheduler), SpanTrack({budget.capacity / 4})});
}

void Deployment::start(OnExecuted on_end) {
  on_end_ = std::move(on_end);
  started = last_finish = clock_.now();
  if (serving_.concurrency == 0) return await_next_arrival();
  while (sent_ < std::min(serving_.concurrency, times.size())) send_next();
}

void Deployment::await_next_arrival() {
  if (sent_ == times.size()) return;
  clock_.at(started + serving_.requests[sent_].at, [this] {
    while (sent_ < times.size() && started + serving_.requests[sent_].at <= clock_.now()) send_next();
    await_next_arrival();
  });
}

/// Sends the next request to the front end, which takes it in and cuts its text into tokens. That work runs
/// beside the steps and the other requests.
void Deployment::send_next() {
  const std::size_t request = sent_++;
  times[request].arrival = clock_.now();
  const Costs* costs = setup.runs.costs;
  if (costs == nullptr) return deal(request);
  clock_.at(
      clock_.now() + costs->serving.request + costs->serving.prompt_token * serving_.requests[request].prompt,
      [this, request] { deal(request); });
}

void Deployment::deal(std::size_t request) {
  const ServedRequest& own = serving_.requests[request];
  const bool has_prompt = own.prompt > 0;
  instance_for(has_prompt ? serving_.pools.size() - 1 : 0, request)
      .enqueue({request, own.context, own.prompt, own.output,
                has_prompt ? std::optional(own.context) : std::nullopt});
}

/// Picks a request's instance. With one pool, a request waits for its own instance to come back. With two, a
/// router passes over a failed instance, since the caches that waited for it would otherwise fill the prefill
/// pool.
Instance& Deployment::instance_for(std::size_t pool, std::size_t request) {
  const std::size_t first = pool > 0 ? serving_.pools.front().instances : 0;
  const std::size_t count = serving_.pools[pool].instances;
  Instance& own = *members[first + request % count].scheduler;
  if (!own.is_down() || serving_.pools.size() == 1) return own;
  std::vector<Instance*> working;
  for (const Member& member : std::span(members).subspan(first, count)) {
    if (!member.scheduler->is_down()) working.push_back(member.scheduler.get());
  }
  return working.empty() ? own : *working[request / count % working.size()];
}

void Deployment::hand_over(Sequence sequence, std::size_t member, std::size_t rank) {
  const Instance& holder = *members[member].scheduler;
  sequence.is_remote = true;
  clock_.at(clock_.now() + (setup.runs.costs != nullptr ? setup.runs.costs->serving.handover : Seconds()),
            [this, sequence, &holder, held = Held{member, rank}, failures = holder.failures] {
              if (holder.failures != failures) {
                ++restarts;
                return deal(sequence.request);
              }
              held_[sequence.request] = held;
              instance_for(0, sequence.request).enqueue(sequence);
            });
}

void Deployment::fetch(const Sequence& sequence, std::size_t member, std::size_t rank) {
  const Held held = held_.extract(sequence.request).mapped();
  Member& from = members[held.member];
  Member& to = members[member];
  kv.send(kv_parts_to_move({from.steps->model(), from.steps->place.gpus, held.rank},
                           {to.steps->model(), to.steps->place.gpus, rank}, sequence.cached,
                           sequence.request / serving_.pools.back().instances),
          [this, &from, &to, sequence, held,
           failures = std::pair(from.scheduler->failures, to.scheduler->failures)](const TimeSplit& split) {
            if (to.fetches.is_recording())
              to.fetches.add({std::max(Seconds(), clock_.now() - split.total()), clock_.now(), split,
                              tasks_of().of_kv_transfers()});
            if (from.scheduler->failures == failures.first) from.scheduler->release(sequence, held.rank);
            if (to.scheduler->failures == failures.second) to.scheduler->receive(sequence.request);
          });
}

void Deployment::finish(std::size_t request) {
  times[request].finish = last_finish = clock_.now();
  setup.context.on_progress(last_finish);
  if (serving_.concurrency > 0 && sent_ < times.size()) send_next();
  // The task ends through the clock, because the step that finished this request has yet to be noted.
  if (++finished_ == times.size()) clock_.at(clock_.now(), [this] { give_up(); });
}

void Deployment::give_up() {
  if (on_end_) std::exchange(on_end_, {})({setup.context.cohorts.whole(1), {.split = mean_split()}});
}

TimeSplit Deployment::mean_split() const {
  TimeSplit sum;
  for (const Member& member : members) sum += member.steps->log.split;
  sum = sum.scaled(1 / static_cast<double>(stages()));
  const Seconds span = last_finish - started;
  if (const Seconds idle = span - sum.total(); idle > span * 1e-9) sum[Activity::waiting] += idle;
  return sum;
}

void Deployment::follow(const Health& health) {
  for (std::size_t i = 0; i < members.size(); ++i) {
    const auto has_failed = [&](DeviceId gpu) { return health.speed_of(gpu) == 0; };
    const bool is_down = std::ranges::any_of(members[i].steps->place.gpus, has_failed);
    if (is_down != members[i].scheduler->is_down()) is_down ? fail(i) : members[i].scheduler->recover();
    members[i].steps->follow(health);
  }
}

void Deployment::fail(std::size_t member) {
  Instance& failed = *members[member].scheduler;
  std::vector<std::size_t> lost = failed.fail();
  const auto was_held_there = [&](const Sequence& sequence) {
    return sequence.is_remote && held_.at(sequence.request).member == member;
  };
  for (const Member& other : members) {
    for (const Sequence& sequence : other.scheduler->withdraw(was_held_there))
      lost.push_back(sequence.request);
  }
  restarts += lost.size();
  for (const Sequence& sequence : failed.withdraw([](const Sequence& /*waiting*/) { return true; }))
    sequence.is_remote ? instance_for(0, sequence.request).enqueue(sequence)
                       : lost.push_back(sequence.request);
  std::ranges::sort(lost);
  for (const std::size_t request : lost) deal(request);
}

}  // namespace icsim::serving
