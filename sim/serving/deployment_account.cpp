#include "icsim/serving/deployment_account.hpp"

#include <algorithm>

#include "icsim/engine/gpu_classes.hpp"
#include "icsim/engine/stages.hpp"
#include "icsim/serving/statistics.hpp"

namespace icsim::serving {
namespace {

using Member = Deployment::Member;

bool prefills_only(const Member& member) {
  return member.steps->place.pool.role == ServingPool::Role::prefill;
}

/// This sums like steps over all the instances of a pool, and names the instance that spent the longest on
/// them.
struct PoolSteps : StepLog::LikeSteps {
  bool has_prompts = false;
  const InstanceSteps* busiest = nullptr;
  Seconds longest;
};

std::vector<PoolSteps> steps_by_pool(const Deployment& deployment) {
  std::map<std::pair<bool, std::tuple<bool, int, int>>, PoolSteps> sums;
  for (const Member& member : deployment.members) {
    for (const auto& [sizes, own] : member.steps->log.like_steps) {
      if (own.count == 0) continue;
      PoolSteps& sum = sums[{prefills_only(member), sizes}];
      const PoolSteps before = sum;
      if (own.time >= sum.longest) sum = {own, std::get<0>(sizes), member.steps.get(), own.time};
      sum.count = before.count + own.count;
      sum.time = before.time + own.time;
      sum.batch = before.batch + own.batch;
      sum.context = before.context + own.context;
    }
  }
  std::vector<PoolSteps> all;
  all.reserve(sums.size());
  for (auto& [key, sum] : sums) all.push_back(std::move(sum));
  return all;
}

std::vector<ServingResult::Delay> delays_of(const Deployment& deployment) {
  const bool has_pools = deployment.setup.serving.pools.size() > 1;
  std::map<std::pair<std::string, std::string>, Seconds> sums;
  for (const Member& member : deployment.members) {
    for (const auto& [cause, lost] : member.steps->log.delays)
      sums[{prefills_only(member) ? "prefill steps" : has_pools ? "decode steps" : "steps", cause}] += lost;
  }
  sums[{std::string(kv_traffic_name), "steps"}] = deployment.kv.lost_to_steps;
  sums[{std::string(kv_traffic_name), "other transfers"}] = deployment.kv.lost_in_crowds;
  std::vector<ServingResult::Delay> delays;
  for (const auto& [names, lost] : sums) {
    if (lost > Seconds()) delays.push_back({names.first, names.second, lost});
  }
  std::ranges::stable_sort(delays, std::greater(), &ServingResult::Delay::lost);
  return delays;
}

/// Adds the reliefs of a run to `sums`, with their savings multiplied by `times`.
void add_reliefs(const RunResult& run, double times, std::vector<Relief>& sums) {
  for (const Relief& relief : run.reliefs) {
    auto sum = std::ranges::find_if(sums, [&](const Relief& other) {
      return other.set == relief.set && other.limit.kind == relief.limit.kind;
    });
    if (sum == sums.end()) sum = sums.insert(sum, {relief.limit, relief.change, relief.set});
    if (relief.saving * times > sum->saving) sum->limit = relief.limit;
    sum->saving += relief.saving * times;
    sum->most += relief.most * times;
  }
}

}  // namespace

ServingResult DeploymentAccount::result() const {
  const Serving& serving = deployment_.setup.serving;
  ServingResult result = judge(serving, deployment_.times);
  result.instances = serving.pools.front().instances;
  result.prefill_instances = serving.pools.size() > 1 ? serving.pools.back().instances : 0;
  result.restarts = deployment_.restarts;
  result.memory = serving.memory;
  for (const Member& member : deployment_.members) {
    result.gpus += member.steps->place.gpus.size();
    result.kept_waiting += member.scheduler->kept_waiting;
    result.preemptions += member.scheduler->preemptions;
    if (prefills_only(member) && result.span() > Seconds())
      result.prefill_busy +=
          member.steps->log.split.total() /
          (result.span() * (result.prefill_instances * member.steps->model().stages.size()));
  }
  double decode_steps = 0;
  for (const PoolSteps& like : steps_by_pool(deployment_)) {
    const auto mean = [&](double sum) { return static_cast<std::size_t>(std::llround(sum / like.count)); };
    result.steps.push_back(
        {{like.has_prompts, mean(like.batch), mean(like.context)}, like.time / like.count, like.count});
    decode_steps += like.batch > 0 ? like.count : 0;
    result.mean_batch += like.batch;
  }
  result.mean_batch /= std::max(1.0, decode_steps);
  const KvTransfers& kv = deployment_.kv;
  if (!kv.times.empty())
    result.kv_transfers = {kv.times.size(),
                           Bytes(std::llround(kv.bytes / static_cast<double>(kv.times.size()))),
                           spread_of(kv.times)};
  result.delays = delays_of(deployment_);
  return result;
}

void DeploymentAccount::amend(std::vector<TaskRecord>& records) {
  for (std::size_t i = 0; i < deployment_.members.size(); ++i) {
    StepTotals own;
    deployment_.members[i].steps->add_to(own);
    for (const ChannelId channel : own.channels()) users_.try_emplace(channel, i);
    totals_.add(own, {}, 1);
  }
  TaskRecord& all = records[deployment_.tasks_of().of_all()];
  Seconds costs;
  for (const auto& [key, cost] : totals_.costs) costs += std::max(Seconds(), cost);
  const Seconds stalled = std::exchange(all.split[Activity::stall], {});
  if (costs <= Seconds()) all.split[Activity::wire] += stalled;
  for (const auto& [key, cost] : totals_.costs) {
    if (cost <= Seconds()) continue;
    TaskRecord& record = records[key.first];
    if (record.stalled_links.empty()) {
      record.split = {};
      record.started_by = std::exchange(all.started_by, key.first);
    }
    record.split[Activity::stall] += stalled * (cost / costs);
    record.stalled_links.push_back({key.second, cost});
  }
}

void DeploymentAccount::add_timelines(std::map<DeviceId, GpuTimeline>& timelines) {
  constexpr std::size_t most_gpus_with_own_timelines = 72;
  constexpr std::size_t spans_of_profile = 200;
  const Serving& serving = deployment_.setup.serving;
  const bool draws_all = serving.pools.front().gpus() <= most_gpus_with_own_timelines;
  for (Member& member : deployment_.members) {
    InstanceSteps& steps = *member.steps;
    const std::vector<Span> fetches = member.fetches.take();
    for (std::size_t stage = 0; stage < steps.log.timelines.size(); ++stage) {
      const std::vector<Span> spans = steps.log.timelines[stage].take();
      if (stage == 0) profiles_.push_back(summarised(spans, {spans_of_profile}));
      for (const DeviceId gpu : steps.gpus_of(stage)) {
        const bool is_drawn = !spans.empty() && (draws_all || gpu == steps.gpus_of(stage).front());
        if (is_drawn) timelines[gpu] = {spans, fetches};
        if (!is_drawn) timelines.erase(gpu);
      }
    }
  }
}

std::vector<Span> DeploymentAccount::track_of(ChannelId channel, const StepTotals::Link& link) const {
  const std::size_t user = users_.at(channel);
  const bool hides_traffic = deployment_.members[user].steps->model().overlaps_attention;
  const auto weight_of = [&](const Span& span) {
    return span.split.total() - (hides_traffic ? Seconds() : span.split[Activity::compute]);
  };
  std::vector<Span> spans = profiles_[user];
  Seconds all;
  for (const Span& span : spans) all += weight_of(span);
  if (all <= Seconds()) spans = {{.start = deployment_.started, .end = deployment_.last_finish, .merged = 2}};
  for (Span& span : spans) {
    const double share = all > Seconds() ? weight_of(span) / all : 1;
    span = {span.start,
            span.end,
            {},
            span.task,
            no_index,
            link.peak_in_flight,
            link.peak_buffered,
            std::max<std::int64_t>(2, span.merged)};
    span.split[Activity::wire] = link.busy * share;
    for (const auto& [key, time] : link.stalls) {
      if (time > Seconds()) span.blame(key.second, time * share);
    }
  }
  return spans;
}

void DeploymentAccount::add_tracks(Recording& recording) const {
  for (LinkTrack& track : recording.links) {
    const auto found = totals_.links.find(track.channel);
    if (found == totals_.links.end()) continue;
    // The network's own track already shows the background load, so that is taken out here.
    StepTotals::Link link = found->second;
    link.busy =
        std::max(Seconds(), link.busy - deployment_.setup.sharing.background_load_time(track.channel));
    track.layers.push_back(recording.add_once(track_of(track.channel, link)));
  }
  const RunContext& context = deployment_.setup.context;
  const Serving& serving = deployment_.setup.serving;
  const Stages stages(context.platform, context.program);
  for (std::size_t pool = 0; pool < serving.pools.size() && serving.pools.size() > 1; ++pool) {
    Stage& stage = recording.stages[stages.of_device[gpus_of_pool(serving, pool).front()]];
    stage.name =
        stage.name.substr(0, stage.name.rfind("stage")) + (pool == 0 ? "decode pool" : "prefill pool");
    stage.is_pipelined = false;
  }
}

std::vector<Relief> DeploymentAccount::reliefs(const Events& events) const {
  const SideRuns& runs = deployment_.setup.runs;
  const std::vector<PoolSteps> all = steps_by_pool(deployment_);
  std::vector<Relief> sums;
  const auto add = [&](const Program& program, Seconds time) {
    const StepSample sample = runs.run(program, events, Account::whole);
    if (sample.time > Seconds()) add_reliefs(sample.run, time / sample.time, sums);
  };
  for (const bool has_prompts : {false, true}) {
    Seconds time;
    const PoolSteps* commonest = nullptr;
    for (const PoolSteps& like : all) {
      if (like.has_prompts != has_prompts) continue;
      time += like.time;
      if (commonest == nullptr || like.time > commonest->time) commonest = &like;
    }
    if (commonest == nullptr) continue;
    const InstanceSteps& steps = *commonest->busiest;
    add(steps.model().write(steps.place.gpus, steps.model().stages.size() - 1, StagePart::whole,
                            commonest->example),
        time / deployment_.stages());
  }
  Program fetch;
  for (const Transfer& part : deployment_.kv.example) fetch.tasks.push_back({.work = part});
  Seconds busiest;
  for (const auto& [channel, time] : deployment_.kv.needed) busiest = std::max(busiest, time);
  if (!fetch.tasks.empty()) add(fetch, busiest);
  return sums;
}

}  // namespace icsim::serving
