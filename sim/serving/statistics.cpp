#include "icsim/serving/statistics.hpp"

#include <numeric>

#include "icsim/program/validation.hpp"

namespace icsim::serving {
namespace {

using Times = RequestTimes;

bool has_ended(const Times& times) { return times.finish < max_simulated_time; }

Seconds per_token_of(const ServedRequest& request, const Times& times) {
  return request.output > 1 ? (times.finish - times.first_token) / (request.output - 1) : Seconds();
}

bool is_on_time(const Serving& serving, std::size_t request, const Times& times) {
  const Serving::Deadline& deadline = serving.deadline;
  return has_ended(times) && times.first_token - times.arrival <= deadline.first_token &&
         per_token_of(serving.requests[request], times) <= deadline.per_token &&
         times.finish - times.arrival <= deadline.total;
}

bool is_enough(const Serving& serving, double on_time, std::size_t of) {
  return on_time > 0 && on_time >= serving.required_share * static_cast<double>(of) - 1e-9;
}

SteadyLoad count_between(const Serving& serving, const std::vector<Times>& times, std::size_t first,
                         std::size_t end) {
  SteadyLoad counts;
  for (std::size_t i = first; i < end; ++i) {
    const double tokens = has_ended(times[i]) ? static_cast<double>(serving.requests[i].output) : 0;
    const double on_time = is_on_time(serving, i, times[i]) ? 1 : 0;
    counts = {{}, counts.tokens + tokens, counts.on_time + on_time, counts.on_time_tokens + on_time * tokens};
  }
  return counts;
}

/// Says whether the requests' waits keep growing. A backlog that grows evenly makes the last quarter of the
/// requests wait 7/3 as long as the second quarter. About half that growth counts, if it is also over
/// `least_share` of the time between the two quarters.
bool keeps_growing(const std::vector<Times>& times, Seconds Times::*reached, double least_share) {
  const std::size_t quarter = times.size() / 4;
  const auto mean_in = [&](std::size_t nth, const auto& time_of) {
    Seconds sum;
    for (const Times& each : std::span(times).subspan(nth * quarter, quarter)) sum += time_of(each);
    return sum / quarter;
  };
  const auto wait = [&](const Times& each) { return each.*reached - each.arrival; };
  const auto arrival = [](const Times& each) { return each.arrival; };
  const Seconds growth = mean_in(3, wait) - mean_in(1, wait);
  return growth > mean_in(1, wait) * 0.6 &&
         growth > (mean_in(3, arrival) - mean_in(1, arrival)) * least_share;
}

/// Gives the steady part of a load, if it has one. Clients start all at once, so their first *wave* of one
/// request each is left out, and the span ends where a later wave starts.
std::optional<SteadyLoad> steady_state(const Serving& serving, const std::vector<Times>& times) {
  constexpr std::size_t least_requests = 100;
  constexpr double latencies_in_long_span = 10;
  const std::size_t wave = std::max<std::size_t>(1, serving.concurrency);
  const std::size_t first = serving.concurrency;
  const std::size_t end = (times.size() - 1) / wave * wave;
  if (end < first + wave || times.size() < (serving.concurrency > 0 ? 3 * wave : least_requests))
    return std::nullopt;
  const Seconds span = times[end].arrival - times[first].arrival;
  if (span <= Seconds() || times[end].arrival >= max_simulated_time) return std::nullopt;
  // The first requests show the latency without a backlog. In a short span, batches are still filling at the
  // end.
  Seconds latency;
  for (const Times& each : std::span(times).first(times.size() / 20 + 1))
    latency += (each.finish - each.arrival) / (times.size() / 20 + 1);
  const bool is_long = span >= latency * latencies_in_long_span;
  // A trace's own load may rise at its end, so only a backlog that grows fast counts.
  const double least_share = is_long && serving.is_sustained ? 0.005 : 0.1;
  SteadyLoad steady = count_between(serving, times, first, end);
  steady.span = span;
  steady.settles =
      serving.concurrency > 0 || !(keeps_growing(times, &Times::first_token, least_share) ||
                                   (is_long && keeps_growing(times, &Times::finish, least_share)));
  if (!serving.is_sustained) return is_long || !steady.settles ? std::optional(steady) : std::nullopt;
  const std::size_t half = times.size() / 2;
  steady.holds =
      is_enough(serving, count_between(serving, times, half, times.size()).on_time, times.size() - half);
  return steady;
}

std::vector<ServingResult::LoadSample> load_over_time(const std::vector<Times>& times, Seconds start,
                                                      Seconds end) {
  constexpr std::size_t count = 200;
  const Seconds width = (end - start) / count;
  if (width <= Seconds()) return {};
  // For each sample, this holds the change of a count at its start, and what is added to its mean within it.
  using Changes = std::array<std::array<double, 2>, count + 1>;
  Changes waiting{};
  Changes decoding{};
  const auto change = [&](Changes& changes, Seconds time, double by) {
    const double place = (time - start) / width;
    if (place >= count) return;
    const auto sample = static_cast<std::size_t>(place);
    changes.at(sample + 1)[0] += by;
    changes.at(sample)[1] += by * (static_cast<double>(sample + 1) - place);
  };
  for (const Times& each : times) {
    change(waiting, each.arrival, 1);
    change(waiting, each.first_token, -1);
    change(decoding, each.first_token, 1);
    change(decoding, each.finish, -1);
  }
  std::vector<ServingResult::LoadSample> samples;
  ServingResult::LoadSample level;
  for (std::size_t i = 0; i < count; ++i) {
    level = {{}, level.waiting + waiting.at(i)[0], level.decoding + decoding.at(i)[0]};
    samples.push_back(
        {start + width * (i + 1), level.waiting + waiting.at(i)[1], level.decoding + decoding.at(i)[1]});
  }
  return samples;
}

}  // namespace

Spread spread_of(std::vector<double> seconds) {
  std::ranges::sort(seconds);
  const double sum = std::accumulate(seconds.begin(), seconds.end(), 0.0);
  const auto at = [&](double share) { return Seconds(sorted_quantile(seconds, share)); };
  return {Seconds(sum / std::max(1.0, static_cast<double>(seconds.size()))), at(0.5), at(0.9), at(0.99),
          at(1)};
}

ServingResult judge(const Serving& serving, const std::vector<Times>& times) {
  constexpr std::size_t most_listed = 1000;
  const SteadyLoad all = count_between(serving, times, 0, times.size());
  ServingResult result{.requests = times.size(),
                       .on_time = static_cast<std::size_t>(all.on_time),
                       .meets_deadline = is_enough(serving, all.on_time, times.size()),
                       .first_arrival = times.front().arrival,
                       .last_finish = times.front().arrival,
                       .tokens = all.tokens,
                       .on_time_tokens = all.on_time_tokens};
  std::vector<double> first_tokens;
  std::vector<double> per_tokens;
  std::vector<double> totals;
  for (std::size_t i = 0; i < times.size(); ++i) {
    const Times& own = times[i];
    result.unfinished += has_ended(own) ? 0 : 1;
    if (!has_ended(own)) continue;
    first_tokens.push_back((own.first_token - own.arrival).value());
    totals.push_back((own.finish - own.arrival).value());
    if (serving.requests[i].output > 1) per_tokens.push_back(per_token_of(serving.requests[i], own).value());
    result.late_first_tokens += own.first_token - own.arrival > serving.deadline.first_token ? 1 : 0;
    result.last_finish = std::max(result.last_finish, own.finish);
  }
  result.first_token = spread_of(std::move(first_tokens));
  result.per_token = spread_of(std::move(per_tokens));
  result.total = spread_of(std::move(totals));
  result.steady = steady_state(serving, times);
  result.load = load_over_time(times, result.first_arrival, result.last_finish);
  for (const Times& own : std::span(times).first(times.size() <= most_listed ? times.size() : 0)) {
    result.times.push_back({own.first_token, own.finish});
    result.arrivals.push_back(own.arrival);
  }
  return result;
}

}  // namespace icsim::serving
