#include "icsim/serving/sizing.hpp"

#include <algorithm>
#include <bit>

namespace icsim::serving {
namespace {

using Role = ServingPool::Role;

/// Says whether the requests are a short list. That is no steady load, and more instances need not do better
/// on it.
bool is_short_job(const Serving& serving) {
  constexpr std::size_t most_requests = 2000;
  return !serving.is_sustained && serving.requests.size() <= most_requests;
}

/// Gives the numbers of instances to try: every one up to 8, and then steps of a quarter at most.
std::vector<std::size_t> instance_counts(std::size_t most) {
  std::vector<std::size_t> counts;
  for (std::size_t count = 1; count < most; count += std::max<std::size_t>(1, std::bit_floor(count) / 4))
    counts.push_back(count);
  counts.push_back(most);
  return counts;
}

Serving one_instance_of(const Serving& serving, Role role, std::size_t instances, double rate) {
  Serving one{.gpus = serving.gpus,
              .deadline = serving.deadline,
              .required_share = serving.required_share,
              .memory = serving.memory,
              .pools = {role == Role::prefill ? serving.pools.back() : serving.pools.front()},
              .concurrency = (serving.concurrency + instances - 1) / instances,
              .is_sustained = serving.is_sustained};
  one.pools.front().instances = 1;
  one.pools.front().role = Role::both;
  for (std::size_t i = 0; i < serving.requests.size(); i += instances) {
    ServedRequest& request = one.requests.emplace_back(serving.requests[i]);
    if (role == Role::decode) request = {request.at, request.context + request.prompt, 0, request.output};
    if (role == Role::prefill) request.output = 1;
    if (role == Role::prefill && serving.concurrency > 0) request.at = Seconds(static_cast<double>(i) / rate);
  }
  if (role == Role::prefill) one.concurrency = 0;
  return one;
}

ServingResult sample_of(ServingRuns& runs, const Serving& serving, Role role, std::size_t instances,
                        double rate) {
  ServingResult result = runs.serve_undisturbed(one_instance_of(serving, role, instances, rate));
  const double factor = static_cast<double>(serving.requests.size()) / static_cast<double>(result.requests);
  result.on_time = static_cast<std::size_t>(std::llround(static_cast<double>(result.on_time) * factor));
  result.requests = serving.requests.size();
  result.instances = instances;
  result.gpus *= instances;
  SteadyLoad none;
  SteadyLoad& steady = result.steady ? *result.steady : none;
  for (double* count :
       {&result.tokens, &result.on_time_tokens, &steady.tokens, &steady.on_time, &steady.on_time_tokens})
    *count *= factor;
  return result;
}

std::vector<ServingResult> bisect(ServingRuns& runs, const Serving& serving, Role role, std::size_t most,
                                  double rate) {
  std::vector<ServingResult> results;
  const auto sustains = [&](std::size_t instances) {
    return results.emplace_back(sample_of(runs, serving, role, instances, rate)).is_sustainable();
  };
  if (!sustains(most)) return results;
  for (std::size_t failing = 0, passing = most; passing - failing > 1;) {
    const std::size_t middle = (failing + passing) / 2;
    (sustains(middle) ? passing : failing) = middle;
  }
  return results;
}

std::size_t most_useful(const Serving& serving, std::size_t instances) {
  return std::min(instances, serving.concurrency > 0 ? serving.concurrency : serving.requests.size());
}

/// Makes whole runs with given numbers of instances, and never makes the same run twice.
class PoolSearch {
 public:
  using Counts = std::array<std::size_t, 2>;

  PoolSearch(ServingRuns& runs, Serving& serving) : runs_(runs), serving_(serving) {}

  /// Gives the most instances of a pool that fit beside the other pool.
  std::size_t most_of(std::size_t pool, const Counts& counts) const {
    const ServingPool& own = serving_.pools[pool];
    const std::size_t taken =
        serving_.pools.size() > 1 ? counts.at(1 - pool) * serving_.pools[1 - pool].model->gpus() : 0;
    return own.seeks_fewest ? most_useful(serving_, (serving_.gpus.size() - taken) / own.model->gpus())
                            : counts.at(pool);
  }

  const ServingResult& run(const Counts& counts) {
    const auto known = std::ranges::find(results, counts, [](const ServingResult& each) {
      return Counts{each.instances, each.prefill_instances};
    });
    if (known != results.end()) return *known;
    set(counts);
    return results.emplace_back(runs_.serve(serving_));
  }

  void set(const Counts& counts) {
    for (std::size_t pool = 0; pool < serving_.pools.size(); ++pool)
      serving_.pools[pool].instances = counts.at(pool);
  }

  /// Adds instances to the pool that is to blame until the load is sustained, or nothing more fits.
  Counts grow(Counts counts) {
    while (!run(counts).is_sustainable()) {
      const ServingResult& result = run(counts);
      const bool waits_for_prefill =
          result.prefill_busy > 0.9 ||
          (result.late_first_tokens * 2 > result.requests - result.on_time && result.kept_waiting == 0);
      const std::size_t pool = counts[1] > 0 && waits_for_prefill ? 1 : 0;
      const std::size_t most = most_of(pool, counts);
      if (counts.at(pool) >= most) break;
      counts.at(pool) = std::min(most, counts.at(pool) + 1 + counts.at(pool) / 10);
    }
    return counts;
  }

  std::vector<ServingResult> results;

 private:
  ServingRuns& runs_;
  Serving& serving_;
};

}  // namespace

const ServingResult& leanest(const std::vector<ServingResult>& results) {
  return *std::ranges::min_element(results, {}, [](const ServingResult& each) {
    return std::tuple(!each.is_sustainable(), each.is_sustainable() ? 0 : each.requests - each.on_time,
                      each.is_sustainable() ? each.gpus : SIZE_MAX - each.gpus);
  });
}

double requests_a_second(const ServingResult& result) {
  return static_cast<double>(result.requests) / std::max(result.span().value(), 1e-9);
}

std::vector<ServingResult> sample_pool(ServingRuns& runs, const Serving& serving, Role role, double rate) {
  const std::size_t most = most_useful(serving, serving.gpus.size() / serving.pools.front().model->gpus());
  if (!is_short_job(serving)) return bisect(runs, serving, role, most, rate);
  std::vector<ServingResult> results;
  for (const std::size_t count : instance_counts(most))
    results.push_back(sample_of(runs, serving, role, count, rate));
  return results;
}

std::vector<ServingResult> size_pools(ServingRuns& runs, Serving& serving) {
  PoolSearch search(runs, serving);
  const bool has_prefill = serving.pools.size() > 1;
  PoolSearch::Counts counts{serving.pools.front().instances,
                            has_prefill ? serving.pools.back().instances : 0};
  if (is_short_job(serving) && !has_prefill) {
    for (const std::size_t count : instance_counts(search.most_of(0, counts))) search.run({count, 0});
  } else {
    double rate = 0;
    for (std::size_t pool = 0; pool < serving.pools.size(); ++pool) {
      const Role role = serving.pools[pool].role;
      const ServingResult found =
          serving.pools[pool].seeks_fewest
              ? leanest(bisect(runs, serving, role, search.most_of(pool, counts), rate))
              : sample_of(runs, serving, role, counts.at(pool), rate);
      counts.at(pool) = found.instances;
      rate = requests_a_second(found);
    }
    const PoolSearch::Counts first = counts;
    counts = search.grow(counts);
    // A sample has few requests and may have been unlucky, so fewer instances are tried too.
    const bool may_shrink = counts == first && serving.pools.front().seeks_fewest && !has_prefill;
    while (may_shrink && counts[0] > 1 && search.run(counts).is_sustainable() &&
           search.run({counts[0] - 1, 0}).is_sustainable())
      --counts[0];
    // Runs with more instances show how much faster a user's tokens would come.
    for (const std::size_t count : {counts[0] * 3 / 2, counts[0] * 2, SIZE_MAX}) {
      if (search.run(counts).is_sustainable() && (count == counts[0] * 2 || !has_prefill))
        search.run({std::min(count, search.most_of(0, counts)), counts[1]});
    }
  }
  const ServingResult& best = leanest(search.results);
  search.set({best.instances, best.prefill_instances});
  return std::move(search.results);
}

}  // namespace icsim::serving
