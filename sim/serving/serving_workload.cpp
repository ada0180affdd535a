#include "icsim/serving/serving_workload.hpp"

#include <algorithm>
#include <set>

namespace icsim::serving {

Events without_failures(Events events) {
  std::erase_if(events.gpus, [](const GpuEvent& event) { return event.speed == 0; });
  return events;
}

void ServingWorkload::join(const RunContext& context, Scheduler& scheduler) {
  context_ = &context;
  LinkSharing& sharing = sharing_.emplace(context);
  const bool has_company = !context.program.parts.empty() || !events_.links.empty();
  for (const auto& [serving, first, end, is_live] : workloads_)
    accounts_.emplace_back(deployments_.emplace_back(
        Deployment::Setup{context, runs_, classes_, sharing, serving, first, end, is_live, has_company,
                          is_drawn_, account_ == Account::whole}));
  std::set<Seconds> instants;
  for (const LinkEvent& event : events_.links) instants.insert(event.at);
  for (const GpuEvent& event : events_.gpus) instants.insert(event.at);
  for (const Seconds instant : instants) context.clock.at(instant, [this] { follow_events(); });
  scheduler.hooks.on_start = [this](TaskId task, const OnExecuted& on_end) {
    const auto own =
        std::ranges::find(deployments_, task + 1, [](const Deployment& each) { return each.setup.end; });
    own != deployments_.end() ? own->start(on_end) : meet(task);
    return own != deployments_.end();
  };
  scheduler.hooks.on_end = [this, &sharing](TaskId task) {
    if (const auto other = others_.extract(task)) sharing.remove(other.mapped());
  };
}

void ServingWorkload::follow_events() {
  const Seconds now = context_->clock.now();
  for (; link_events_ < events_.links.size() && events_.links[link_events_].at <= now; ++link_events_) {
    const LinkEvent& event = events_.links[link_events_];
    health_.links[event.link] = event;
    if (event.live == context_->platform.channel(2 * event.link).count && event.speed == 1)
      health_.links.erase(event.link);
  }
  for (; gpu_events_ < events_.gpus.size() && events_.gpus[gpu_events_].at <= now; ++gpu_events_)
    health_.speeds[events_.gpus[gpu_events_].device] = events_.gpus[gpu_events_].speed;
  for (Deployment& deployment : deployments_) deployment.follow(health_);
}

/// Describes a collective as traffic. Its load on each link is the share of its time for which it keeps that
/// link sending when it is alone.
Traffic ServingWorkload::traffic_of_collective(const Collective& collective) {
  const auto [entry, is_new] = collectives_.try_emplace(
      {collective.group, collective.op, collective.size, collective.matrix_totals.get()});
  Traffic& once = entry->second;
  const auto write = [&collective, &gpus = context_->program.groups[collective.group]](std::size_t repeats,
                                                                                       Program& program) {
    Collective own = collective;
    own.group = program.groups.size();
    own.repeats = repeats;
    program.groups.push_back(gpus);
    program.tasks.push_back({.work = std::move(own)});
  };
  if (is_new) {
    Program alone;
    write(1, alone);
    const RunResult run = runs_.survey(alone);
    once.duration = std::max(run.time, Seconds(1e-6));
    for (const ChannelUse& use : run.channels) {
      if (runs_.router.bundles().first_of(use.channel) == use.channel)
        once.loads.push_back({use.channel, use.busy / once.duration});
    }
    once.write = [write, each = once.duration](Seconds duration, Program& program) {
      write(static_cast<std::size_t>(std::ceil(duration / each)), program);
    };
  }
  return {{}, once.loads, once.duration * collective.repeats, once.write};
}

void ServingWorkload::meet(TaskId task) {
  const Program& program = context_->program;
  const auto* transfer = std::get_if<Transfer>(&program.tasks[task].work);
  const auto* collective = std::get_if<Collective>(&program.tasks[task].work);
  if ((transfer == nullptr && collective == nullptr) || others_.contains(task) ||
      std::ranges::all_of(workloads_, &Workload::is_live))
    return;
  Traffic& traffic = others_[task] = transfer != nullptr
                                         ? traffic_of(*context_, {}, {transfer, 1}, SoftwareCost::none)
                                         : traffic_of_collective(*collective);
  traffic.name = std::ranges::upper_bound(program.parts, task, {}, &ProgramPart::end)->name;
  deployments_.front().setup.sharing.add(traffic);
}

void ServingWorkload::give_up() {
  for (Deployment& deployment : deployments_) {
    for (const Deployment::Member& member : deployment.members)
      obstacle = std::max(obstacle, member.steps->obstacle());
    deployment.give_up();
  }
}

void ServingWorkload::amend(std::vector<TaskRecord>& records) {
  for (std::size_t i = 0; i < deployments_.size(); ++i) {
    records[deployments_[i].tasks_of().of_all()].end = deployments_[i].last_finish;
    results.push_back(accounts_[i].result());
    if (account_ != Account::times_only) accounts_[i].amend(records);
    reliefs.push_back(account_ == Account::whole ? accounts_[i].reliefs(without_failures(events_))
                                                 : std::vector<Relief>());
  }
}

void ServingWorkload::add_counters(RunResult& result) {
  for (const DeploymentAccount& account : accounts_) account.add_counters(result);
  deployments_.front().setup.sharing.deduct_background_load(result.channels);
}

void ServingWorkload::add_timelines(std::map<DeviceId, GpuTimeline>& timelines) {
  for (DeploymentAccount& account : accounts_) account.add_timelines(timelines);
}

void ServingWorkload::add_tracks(Recording& recording) {
  for (const DeploymentAccount& account : accounts_) account.add_tracks(recording);
}

}  // namespace icsim::serving
