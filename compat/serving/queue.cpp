#include "icsim/serving/queue.hpp"

#include <algorithm>
#include <deque>
#include <map>
#include <set>
#include <utility>

#include "icsim/program/validation.hpp"
#include "icsim/serving/step_table.hpp"

namespace icsim {
namespace {

struct Outage {
  Seconds from;
  Seconds until = max_simulated_time;
};

std::deque<Outage> outages_of(std::span<const std::size_t> gpus, const std::vector<GpuEvent>& events) {
  std::deque<Outage> outages;
  std::set<std::size_t> down;
  for (const GpuEvent& event : events) {
    if (std::ranges::find(gpus, event.device) == gpus.end()) continue;
    if (event.speed == 0 && down.empty()) outages.push_back({event.at});
    if (event.speed == 0)
      down.insert(event.device);
    else if (down.erase(event.device) > 0 && down.empty())
      outages.back().until = event.at;
  }
  return outages;
}

/// Between steps it admits waiting requests, in order, while their whole lengths fit the KV cache. Their
/// prefill goes before the next decode step.
class Instance {
 public:
  Instance(const Serving& serving, StepTable& table, ServingResult& result, std::deque<std::size_t> requests,
           std::deque<Outage> outages)
      : serving_(serving),
        table_(table),
        result_(result),
        waiting_(std::move(requests)),
        outages_(std::move(outages)) {}

  void run() {
    while ((!waiting_.empty() || !running_.empty()) && now_ < max_simulated_time) {
      if (running_.empty()) now_ = std::max(now_, request(waiting_.front()).at);
      if (now_ >= next_failure()) {
        fail();
        continue;
      }
      admit();
      prefilling_.empty() ? decode() : prefill();
    }
  }

 private:
  const ServedRequest& request(std::size_t index) const { return serving_.requests[index]; }
  Seconds next_failure() const { return outages_.empty() ? max_simulated_time : outages_.front().from; }
  bool has_room() const {
    return running_.empty() ||
           reserved_ + serving_.kv_tokens_of(request(waiting_.front()).length()) <= serving_.kv_tokens;
  }

  void admit() {
    while (!waiting_.empty() && request(waiting_.front()).at <= now_ &&
           running_.size() < serving_.most_batched && prefilling_.size() < serving_.most_prefilled) {
      if (!has_room()) {
        if (std::exchange(last_kept_waiting_, waiting_.front()) != waiting_.front()) ++result_.kept_waiting;
        return;
      }
      const std::size_t index = waiting_.front();
      const ServedRequest& next = request(index);
      waiting_.pop_front();
      // A prefill gives the first token.
      running_.emplace(steps_ + next.output - (next.prompt > 0 ? 1 : 0), index);
      (next.prompt > 0 ? prefilling_ : unheard_).push_back(index);
      reserved_ += serving_.kv_tokens_of(next.length());
      context_ += static_cast<double>(next.context + next.prompt);
    }
  }

  /// Says whether the instance lasts that long.
  bool pass(Seconds time) {
    now_ += time;
    if (now_ <= next_failure()) return true;
    now_ = next_failure();
    fail();
    return false;
  }

  /// What a cached part would have taken is saved, but the weights are still read as in a decode step.
  Seconds prefill_time(const ServedRequest& next, double taken) {
    const auto batch = static_cast<double>(prefilling_.size());
    const auto whole = static_cast<double>(next.context + next.prompt);
    if (next.context == 0) return table_.time(true, batch, whole, taken);
    const auto difference = [&](double times) {
      return table_.time(true, batch, whole, times) -
             table_.time(true, batch, static_cast<double>(next.context), -times);
    };
    return difference(0) > table_.time(false, batch, whole) ? difference(taken)
                                                            : table_.time(false, batch, whole, taken);
  }

  void prefill() {
    const std::size_t slowest =
        std::ranges::max(prefilling_, {}, [&](std::size_t index) { return prefill_time(request(index), 0); });
    if (pass(prefill_time(request(slowest), 1))) end_step(prefilling_);
  }

  /// Takes all the steps until a request ends or arrives at once.
  void decode() {
    const auto batch = static_cast<double>(running_.size());
    const auto time_of = [&](double steps, double taken) {
      return table_.time(false, batch, context_ / batch + (steps - 1) / 2, taken) * steps;
    };
    double steps = unheard_.empty() ? static_cast<double>(running_.begin()->first - steps_) : 1;
    const bool may_admit = !waiting_.empty() && running_.size() < serving_.most_batched &&
                           (has_room() || last_kept_waiting_ != waiting_.front());
    const Seconds next_event =
        std::min(next_failure(), may_admit ? request(waiting_.front()).at : max_simulated_time);
    steps = std::clamp(std::floor((next_event - now_) / (time_of(steps, 0) / steps)), 1.0, steps);
    if (!pass(time_of(steps, steps))) return;
    steps_ += static_cast<std::size_t>(steps);
    context_ += steps * batch;
    end_step(unheard_);
  }

  void end_step(std::vector<std::size_t>& heard) {
    for (const std::size_t index : std::exchange(heard, {})) result_.times[index].first_token = now_;
    for (; !running_.empty() && running_.begin()->first == steps_; running_.erase(running_.begin())) {
      const ServedRequest& done = request(running_.begin()->second);
      result_.times[running_.begin()->second].finish = now_;
      reserved_ -= serving_.kv_tokens_of(done.length());
      context_ -= static_cast<double>(done.length() - (done.prompt > 0 ? 1 : 0));
    }
  }

  void fail() {
    if (outages_.empty()) return;
    std::set<std::size_t> lost;
    for (const auto& [end, index] : std::exchange(running_, {})) lost.insert(index);
    waiting_.insert(waiting_.begin(), lost.begin(), lost.end());
    result_.restarts += lost.size();
    prefilling_.clear();
    unheard_.clear();
    reserved_ = context_ = 0;
    now_ = std::max(now_, outages_.front().until);
    outages_.pop_front();
  }

  const Serving& serving_;
  StepTable& table_;
  ServingResult& result_;
  std::deque<std::size_t> waiting_;
  std::deque<Outage> outages_;
  /// By the decode step that each ends with.
  std::multimap<std::size_t, std::size_t> running_;
  /// Of those: the ones that get their first token from a prefill, and from a decode step.
  std::vector<std::size_t> prefilling_;
  std::vector<std::size_t> unheard_;
  std::size_t last_kept_waiting_ = SIZE_MAX;
  std::size_t steps_ = 0;
  Seconds now_;
  /// Tokens of all running requests.
  double reserved_ = 0;
  double context_ = 0;
};

Spread spread_of(std::vector<double> seconds) {
  std::ranges::sort(seconds);
  double sum = 0;
  for (const double each : seconds) sum += each;
  const auto at = [&](double share) { return Seconds(sorted_quantile(seconds, share)); };
  return {Seconds(sum / std::max(1.0, static_cast<double>(seconds.size()))), at(0.5), at(0.9), at(0.99),
          at(1)};
}

void summarise(const Serving& serving, ServingResult& result) {
  std::vector<double> first_tokens;
  std::vector<double> per_tokens;
  std::vector<double> totals;
  for (std::size_t i = 0; i < result.requests; ++i) {
    const ServedRequest& request = serving.requests[i];
    const auto [first_token, finish] = result.times[i];
    if (finish >= max_simulated_time) {
      ++result.unfinished;
      continue;
    }
    const Seconds per_token = request.output > 1 ? (finish - first_token) / (request.output - 1) : Seconds();
    first_tokens.push_back((first_token - request.at).value());
    totals.push_back((finish - request.at).value());
    if (request.output > 1) per_tokens.push_back(per_token.value());
    const bool is_on_time = first_token - request.at <= serving.deadline.first_token &&
                            per_token <= serving.deadline.per_token &&
                            finish - request.at <= serving.deadline.total;
    result.on_time += is_on_time ? 1 : 0;
    result.tokens += static_cast<double>(request.output);
    result.on_time_tokens += is_on_time ? static_cast<double>(request.output) : 0;
    result.last_finish = std::max(result.last_finish, finish);
  }
  result.first_token = spread_of(std::move(first_tokens));
  result.per_token = spread_of(std::move(per_tokens));
  result.total = spread_of(std::move(totals));
  result.meets_deadline =
      result.on_time > 0 && static_cast<double>(result.on_time) >=
                                serving.required_share * static_cast<double>(result.requests) - 1e-9;
  double decode_steps = 0;
  for (const ServingResult::Step& step : result.steps) {
    if (step.point.is_prefill) continue;
    decode_steps += step.weight;
    result.mean_batch += step.weight * static_cast<double>(step.point.batch);
  }
  result.mean_batch /= std::max(1.0, decode_steps);
}

}  // namespace

ServingResult serve(const Serving& serving, std::size_t instances, std::vector<ServingResult::Step> steps,
                    const std::vector<GpuEvent>& events) {
  constexpr std::size_t most_listed = 1000;
  const std::size_t count = serving.requests.size();
  ServingResult result{
      .instances = instances,
      .gpus = instances * serving.instance_gpus,
      .requests = count,
      .first_arrival = serving.requests.front().at,
      .last_finish = serving.requests.front().at,
      .memory = serving.memory,
      .times = std::vector(count, ServingResult::Times{max_simulated_time, max_simulated_time})};
  StepTable table(std::move(steps));
  for (std::size_t instance = 0; instance < instances; ++instance) {
    std::deque<std::size_t> dealt;
    for (std::size_t index = instance; index < count; index += instances) dealt.push_back(index);
    Instance(
        serving, table, result, std::move(dealt),
        outages_of(std::span(serving.gpus).subspan(instance * serving.instance_gpus, serving.instance_gpus),
                   events))
        .run();
  }
  result.steps = table.steps();
  summarise(serving, result);
  if (count > most_listed) result.times = std::vector<ServingResult::Times>();
  return result;
}

}  // namespace icsim
