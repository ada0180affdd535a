#include "icsim/serving/remembered_steps.hpp"

#include <algorithm>
#include <bit>
#include <set>
#include <utility>

#include "icsim/core/text.hpp"
#include "icsim/serving/kv_transfers.hpp"

namespace icsim::serving {

namespace {

/// Gives the indices in `gpus` of those whose tokens a channel carries, which are the nearest to it. Between
/// domains, tokens are forwarded along rails, so it also carries those of the GPUs in the same position in
/// other domains.
std::vector<std::size_t> gpus_behind(const Platform& platform, ChannelId channel,
                                     std::span<const DeviceId> gpus) {
  std::vector<std::size_t> nearest = nearest_among(platform, channel, gpus);
  if (platform.channel(channel).spec->type == "nvlink") return nearest;
  std::map<std::size_t, std::size_t> members;
  std::vector<std::size_t> rails;
  for (const DeviceId gpu : gpus) rails.push_back(members[platform.device(gpu).domain]++);
  std::vector<std::size_t> places;
  for (std::size_t i = 0; i < gpus.size(); ++i) {
    if (std::ranges::any_of(nearest, [&](std::size_t own) { return rails[own] == rails[i]; }))
      places.push_back(i);
  }
  return places;
}

}  // namespace

RememberedSteps::RememberedSteps(const InstancePlace& at, InstanceClass& like, LinkSharing* sharing)
    : InstanceSteps(at),
      like_(like),
      sharing_(sharing),
      running_(model().stages.size()),
      speeds_(running_.size(), 1) {
  if (sharing_ == nullptr) return;
  const ChannelMap own = like_.match(place.gpus).value_or(ChannelMap());
  std::map<Tier, double> peaks_of_tiers;
  for (const auto& [channel, peak] : like_.footprint()) {
    double& most = tenant_.peaks[place.runs.router.bundles().first_of(own.at(channel))];
    most = std::max(most, peak);
    peaks_of_tiers[tier_of(place.runs.platform, channel)] += peak / static_cast<double>(running_.size());
  }
  for (const auto& [channel, peak] : tenant_.peaks) {
    const Tier tier = tier_of(place.runs.platform, channel);
    tier_shares_[channel] = {tier, peak > 0 ? peak / peaks_of_tiers[tier] : 0};
  }
  tenant_.on_change = [this] { follow_traffic(); };
  sharing_->join(tenant_);
}

std::size_t RememberedSteps::use_of(const Use& use) {
  const auto [entry, is_new] = places_.try_emplace(use.sample, uses_.size());
  if (is_new) uses_.push_back(use);
  return entry->second;
}

/// Gives the ranks whose own tokens cross some channels. It gives none if that is true of all ranks.
StepTimes::Ranks RememberedSteps::ranks_behind(std::span<const ChannelId> channels) {
  std::set<std::size_t> ranks;
  for (const ChannelId channel : model().ranks > 1 ? channels : channels.first(0)) {
    const auto [entry, is_new] = nearest_gpus_.try_emplace(channel);
    if (is_new) entry->second = gpus_behind(place.runs.platform, channel, place.gpus);
    for (const std::size_t gpu : entry->second) ranks.insert(gpu / model().rank_gpus % model().ranks);
  }
  return ranks.size() < model().ranks ? StepTimes::Ranks(ranks.begin(), ranks.end()) : StepTimes::Ranks();
}

/// Finds the samples that a shape is interpolated from, and says whether such a step can end.
bool RememberedSteps::look_up(std::size_t stage, StagePart part, const StepShape& shape, Uses& uses) {
  uses.clear();
  obstacle_.clear();
  for (const auto& [corner, weight] : StepTimes::around(shape)) {
    const StepSample& sample = times_->sample(stage, part, corner);
    if (!sample.obstacle.empty()) obstacle_ = sample.obstacle;
    uses.emplace_back(use_of({&sample, is_healthy(), is_healthy(), true}), weight);
  }
  // A sample's faults come at its own start, so the time in its message is replaced by the run's.
  constexpr std::string_view start = "0.001 ns";
  if (const std::size_t at = obstacle_.find(start); at != std::string::npos)
    obstacle_.replace(at, start.size(), to_text(now()));
  return obstacle_.empty();
}

void RememberedSteps::price(std::size_t stage) {
  Running& own = running_[stage];
  const StageWork& work = own.work;
  const auto time_of = [&](const Compute& compute) {
    return place.runs.time_of(compute, gpus_of(stage).front()).time();
  };
  const StepShape shape = times_->shape_of(work);
  if (std::exchange(own.shape, shape) != shape)
    own.is_blocked = !look_up(stage, StagePart::layers, shape, own.layers);
  if (own.is_blocked) return;
  if (stage + 1 == running_.size() && std::exchange(own.sequences, work.sequences) != work.sequences) {
    own.head = time_of(model().head(work.sequences));
    own.host = time_of({.kernels = 0, .host_sequences = work.sequences});
  }
  own.split = {};
  Seconds layers;
  for (const auto& [use, weight] : own.layers) {
    const StepSample& sample = *uses_[use].sample;
    own.split += sample.run.split.scaled(weight);
    layers += sample.time * weight;
  }
  // A closed-form estimate has a time but no split, so its time counts as compute.
  Seconds& computing = own.split[Activity::compute];
  computing += layers - own.split.total();
  computing +=
      (own.head + (model().overlaps_attention ? Seconds() : time_of(work.attention))) / speeds_[stage];
  const Seconds alone = std::max(own.split.total(), work.launching);
  own.beside.clear();
  if (contention_) price_contention(stage, *contention_, layers);
  computing += std::max(Seconds(), work.launching - own.split.total());
  own.lost = own.split.total() - alone;
  computing += own.host / speeds_[stage];
}

/// Gives the comparison for a shape under a contention. A busy instance meets hundreds of those, most of them
/// briefly, so one is simulated only once it has lasted for a 200th of the instance's time. If the delays are
/// to be reported, the first few are simulated too, and any that makes up a tenth of all contention. Until
/// then, the last one that was simulated for the same kind of step stands in.
const RememberedSteps::Comparison* RememberedSteps::compare(std::size_t stage, const StepShape& shape,
                                                            const StepTimes::Ranks& hit,
                                                            const LinkSharing::Contention& contention,
                                                            Seconds exposure) {
  constexpr std::size_t first_few = 4;
  constexpr Seconds least_time{0.2};
  Comparison& own = comparisons_[{times_, stage, shape, contention}];
  const Comparison*& last = last_comparisons_.at(shape.has_prompts ? 1 : 0);
  own.exposure += exposure;
  exposure_ += exposure;
  if (own.is_known) return last = &own;
  const bool matters =
      own.exposure * 200 >= std::max(log.split.total(), least_time) ||
      (place.is_reported && (comparisons_.size() <= first_few || own.exposure * 10 >= exposure_));
  if (!matters) return last;
  const Program program = times_->write(place.gpus, stage, StagePart::sample, shape, hit);
  own.is_known = true;
  own.alone = place.runs.run(program, times_->events());
  // Messages that are all latency pass other traffic by round robin, and are the dearest to simulate beside
  // it, so they are taken to lose nothing.
  Seconds sending;
  for (const ChannelUse& use : own.alone.run.channels) sending = std::max(sending, use.busy);
  if (sending * 100 > own.alone.time)
    own.beside =
        place.runs.run_beside(program, times_->events(), LinkSharing::rivals_of(tenant_), own.alone.time);
  return last = &own;
}

void RememberedSteps::price_contention(std::size_t stage, const LinkSharing::Contention& contention,
                                       Seconds layers) {
  Running& own = running_[stage];
  const StepTimes::Ranks hit =
      ranks_behind(std::array{LinkSharing::most_contested(tenant_).value_or(ChannelLoad()).channel});
  // The steps of other instances have no known end, so they count for all of the layers' time.
  const Traffic& newest = *tenant_.traffic.back();
  const Seconds exposure = newest.write ? std::min(layers, newest.duration) : layers;
  for (const auto& [corner, weight] : StepTimes::coarsely_around(times_->shape_of(own.work, hit))) {
    const Comparison* known = compare(stage, corner, hit, contention, exposure * weight);
    if (known == nullptr) continue;
    const StepSample& alone = known->alone;
    const StepSample& beside = known->beside;
    if (!beside.obstacle.empty() || beside.time <= alone.time) continue;
    const double repeats = weight * (layers / alone.time);
    const Seconds lost = (beside.time - alone.time) * repeats;
    const Seconds stalled = std::clamp(
        (beside.run.split[Activity::stall] - alone.run.split[Activity::stall]) * repeats, Seconds(), lost);
    own.split[Activity::stall] += stalled;
    own.split[Activity::wire] += lost - stalled;
    const bool is_for_any_rank = is_healthy() && contention.cause == kv_traffic_name;
    own.beside.emplace_back(use_of({&beside, false, is_for_any_rank}), repeats);
    own.beside.emplace_back(use_of({&alone, false, is_for_any_rank}), -repeats);
  }
}

/// Gives a running step's load on each channel. The ranks take turns at being the fullest, so a link has its
/// usual share of what its whole tier sends.
LinkSharing::StepLoad RememberedSteps::load_of(const Running& running) const {
  return [this, &running](ChannelId channel) {
    const auto& [tier, share] = tier_shares_.at(channel);
    Seconds busy;
    for (const auto& [use, weight] : running.layers) {
      const std::map<Tier, Seconds>& tiers = uses_[use].sample->busy;
      if (const auto found = tiers.find(tier); found != tiers.end()) busy += found->second * weight;
    }
    return running.step != nullptr && busy > Seconds() ? busy * share / running.split.total() : 0;
  };
}

/// Counts the part of a step that has run since it was last priced.
void RememberedSteps::settle(std::size_t stage) {
  Running& own = running_[stage];
  const Seconds elapsed = now() - std::exchange(own.since, now());
  if (own.is_blocked) return;
  const Seconds whole = own.split.total();
  const double share = whole > Seconds() ? std::min(own.left, elapsed / whole) : own.left;
  own.left -= share;
  for (const Uses* uses : {&own.layers, &own.beside}) {
    for (const auto& [use, weight] : *uses) uses_[use].times += weight * share;
  }
  note_time(stage, own.work.has_prompts, own.split.scaled(share));
  if (contention_ && own.lost > Seconds()) log.delays[contention_->cause] += own.lost * share;
}

void RememberedSteps::plan_end(std::size_t stage) {
  Running& own = running_[stage];
  price(stage);
  const std::uint32_t version = ++own.version;
  if (own.is_blocked) return;
  // The captures are kept small, so that the call fits a std::function without an allocation.
  place.context.clock.at(now() + own.split.total() * own.left,
                         [this, at = static_cast<std::uint32_t>(stage), version] {
                           if (running_[at].version == version) end(at);
                         });
}

void RememberedSteps::run(std::size_t stage, const StepWork& work, OnEnd on_end) {
  Running& own = running_[stage];
  own.step = &work;
  describe(stage, work, own.work);
  own.on_end = std::move(on_end);
  own.start = own.since = now();
  own.left = 1;
  plan_end(stage);
  if (sharing_ == nullptr || own.is_blocked) return;
  sharing_->show_to_other_instances(tenant_, load_of(own));
  sharing_->show_to_live_traffic(tenant_, load_of(own), own.split.total(), place.tasks.of_all());
}

void RememberedSteps::end(std::size_t stage) {
  Running& own = running_[stage];
  settle(stage);
  note_step(stage, *std::exchange(own.step, nullptr), own.work, now() - own.start);
  std::exchange(own.on_end, {})();
  const auto runs = [](const Running& each) { return each.step != nullptr; };
  if (sharing_ != nullptr && std::ranges::none_of(running_, runs))
    sharing_->show_to_other_instances(tenant_, load_of(own));
}

void RememberedSteps::send(std::size_t stage, const StepWork& work, OnEnd on_end) {
  StageWork described;
  describe(stage, work, described);
  StepShape shape = times_->shape_of(described);
  shape.attention = 0;
  Uses uses;
  if (!look_up(stage, StagePart::send, shape, uses)) {
    stranded_.emplace_back([this, stage, &work, on_end] { send(stage, work, on_end); });
    return;
  }
  Seconds time;
  for (const auto& [use, weight] : uses) {
    uses_[use].times += weight;
    time += uses_[use].sample->time * weight;
  }
  place.context.clock.at(now() + time, [this, failures = failures_, on_end = std::move(on_end)] {
    if (failures == failures_) on_end();
  });
}

void RememberedSteps::abandon() {
  ++failures_;
  stranded_.clear();
  for (std::size_t stage = 0; stage < running_.size(); ++stage) {
    if (std::exchange(running_[stage].step, nullptr) != nullptr) settle(stage);
    ++running_[stage].version;
  }
  if (sharing_ != nullptr) sharing_->show_to_other_instances(tenant_, load_of(running_.front()));
}

/// Makes a change to what the steps depend on, and prices the remainder of each running step anew.
void RememberedSteps::change(const std::function<void()>& apply) {
  for (std::size_t stage = 0; stage < running_.size(); ++stage) {
    if (running_[stage].step != nullptr) settle(stage);
  }
  apply();
  for (std::size_t stage = 0; stage < running_.size(); ++stage) {
    if (running_[stage].step != nullptr) plan_end(stage);
  }
}

void RememberedSteps::follow_traffic() {
  if (const std::optional<LinkSharing::Contention> present = sharing_->contention_of(tenant_);
      present != contention_)
    change([&] { contention_ = present; });
  for (const Running& own : running_) {
    if (own.step != nullptr && !own.is_blocked)
      sharing_->show_to_live_traffic(tenant_, load_of(own), own.since + own.split.total() * own.left - now(),
                                     place.tasks.of_all());
  }
}

void RememberedSteps::follow(const Health& health) {
  std::vector<std::tuple<std::size_t, std::size_t, double>> faults;
  Events events;
  std::vector<ChannelId> impaired;
  std::vector<double> speeds(running_.size(), HUGE_VAL);
  for (std::size_t stage = 0; stage < running_.size(); ++stage) {
    for (const DeviceId gpu : gpus_of(stage)) {
      // A failed GPU stops its instance, whose steps are then not priced.
      const double speed = health.speed_of(gpu) > 0 ? health.speed_of(gpu) : 1;
      speeds[stage] = std::min(speeds[stage], speed);
      if (speed == 1) continue;
      faults.emplace_back(gpu, no_index, speed);
      events.gpus.push_back({{}, gpu, speed});
    }
  }
  for (auto [link, event] : health.links) {
    if (tenant_.peaks.contains(2 * link) || tenant_.peaks.contains(2 * link + 1)) {
      faults.emplace_back(link, event.live, event.speed);
      impaired.push_back(2 * link);
    }
    // Software plans around only the links that are down when it starts, so a later fault must stay just
    // after time 0.
    event.at = std::min(event.at, Seconds(1e-12));
    events.links.push_back(event);
  }
  std::ranges::stable_sort(events.links, {}, &LinkEvent::at);
  StepTimes* times =
      faults.empty()
          ? &like_.times
          : &by_faults_.try_emplace(faults, place.runs, model(), place.gpus, events, ranks_behind(impaired))
                 .first->second;
  if (times == times_) return;
  change([&] {
    times_ = times;
    speeds_ = speeds;
    for (Running& own : running_) own.shape.reset();
  });
  for (const std::function<void()>& retry : std::exchange(stranded_, {})) retry();
}

/// Spreads totals over the ranks. In the samples the first rank is the fullest, but in a run all take turns
/// at that. Swapping rank r with r XOR n keeps the ranks of a node together, and so is a symmetry of most
/// instances.
StepTotals RememberedSteps::spread_over_ranks(const StepTotals& totals) const {
  const std::size_t width = model().rank_gpus;
  const std::vector<ChannelId> used = totals.channels();
  std::vector<ChannelMap> symmetries(1);
  for (std::size_t n = 1; n < (std::size_t{1} << std::countr_zero(model().ranks)) && !used.empty() &&
                          !model().has_fixed_favourites;
       ++n) {
    std::vector<DeviceId> swapped;
    for (std::size_t i = 0; i < place.gpus.size(); ++i)
      swapped.push_back(place.gpus[((i / width) ^ n) * width + i % width]);
    if (std::optional<ChannelMap> matches = match_links(place.runs.platform, place.gpus, swapped, used))
      symmetries.push_back(std::move(*matches));
  }
  StepTotals spread;
  for (const ChannelMap& matches : symmetries)
    spread.add(totals, matches, 1 / static_cast<double>(symmetries.size()));
  return spread;
}

void RememberedSteps::add_to(StepTotals& totals) {
  StepTotals of_class;
  StepTotals for_any_rank;
  for (const Use& use : uses_) {
    StepTotals& into = use.is_of_class ? of_class : use.is_for_any_rank ? for_any_rank : totals;
    use.adds_bytes ? into.add(use.sample->run, place.tasks, use.times)
                   : into.add_stalls(use.sample->run, place.tasks, use.times);
  }
  std::optional<ChannelMap> own =
      match_links(place.runs.platform, like_.gpus, place.gpus, of_class.channels());
  if (!own) own = like_.match(place.gpus);
  for_any_rank.add(of_class, own.value_or(ChannelMap()), 1);
  totals.add(spread_over_ranks(for_any_rank), {}, 1);
}

}  // namespace icsim::serving
