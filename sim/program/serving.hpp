#pragma once

#include <algorithm>
#include <functional>
#include <optional>
#include <tuple>
#include <typeindex>
#include <vector>

#include "icsim/program/limit.hpp"
#include "icsim/program/program.hpp"
#include "icsim/program/serving_pool.hpp"

namespace icsim {

struct ServedRequest {
  Seconds at;
  /// These count the tokens that are already in the KV cache, those to prefill, and those to generate.
  std::size_t context = 0;
  std::size_t prompt = 0;
  std::size_t output = 1;

  std::size_t length() const { return context + prompt + output; }
};

/// This describes a step to simulate, in which each sequence has `context` tokens.
struct StepPoint {
  bool is_prefill = false;
  std::size_t batch = 1;
  std::size_t context = 0;
};

/// This describes a serving workload: its requests, and the instances (copies) of a model that serve them.
struct Serving {
  struct Deadline {
    Seconds total = max_simulated_time;
    Seconds first_token = max_simulated_time;
    Seconds per_token = max_simulated_time;
  };

  /// The requests are in order of arrival.
  std::vector<ServedRequest> requests;
  std::size_t instances = 1;
  std::size_t instance_gpus = 1;
  /// The instances take these GPUs in order, one after another, and those of a prefill pool come last.
  std::vector<std::size_t> gpus;
  /// An instance works on at most `most_batched` requests at once, and prefills at most `most_prefilled`
  /// together.
  std::size_t most_batched = 1;
  std::size_t most_prefilled = 1;
  /// An instance's KV cache holds this many tokens.
  double kv_tokens = 0;
  Deadline deadline;
  double required_share = 0.99;
  /// This is the memory in use when the longest request runs alone.
  MemoryUse memory;

  /// This share of the layers keeps only the last `window` tokens.
  double windowed_share = 0;
  std::size_t window = 0;

  /// This writes the program of one step on all instances at once.
  std::function<Program(const StepPoint&)> step;
  /// If this is set, it gives how much of `kv_tokens` a sequence of some length takes, in place of the
  /// window's rule. It suits any mixture of caches and states.
  std::function<double(std::size_t)> kv_demand;

  // icsim itself reads only `requests`, `gpus`, the deadline and what follows. The members between describe
  // the first pool for compat/.

  /// The first pool decodes. A second one, if there is any, prefills.
  std::vector<ServingPool> pools;
  /// Unless this is 0, this many clients each send the next request when their last has ended.
  std::size_t concurrency = 0;
  /// The requests are a sample of a load that goes on: they come at a rate, or from clients.
  bool is_sustained = false;
  /// This says whether each step goes through the run's network, if the scenario has chosen.
  std::optional<bool> has_live_steps;

  /// These are the members that describe the first pool, as one value. A step counts by its function's type.
  using PoolDescription = std::tuple<std::size_t, std::size_t, std::size_t, std::size_t, double, double,
                                     std::size_t, std::type_index>;
  /// This is the description that the scenario gave, which shows whether a program has changed it since.
  std::optional<PoolDescription> as_read;

  PoolDescription pool_description() const {
    return {instances, instance_gpus,  most_batched, most_prefilled,
            kv_tokens, windowed_share, window,       step.target_type()};
  }
  /// Says whether `pools` holds what is to be run. It does not if a program that was written for release
  /// 0.1.0, which had no pools, has built this Serving or changed its description.
  bool follows_pools() const { return !pools.empty() && (!as_read || *as_read == pool_description()); }

  /// Gives the tokens of KV cache that a sequence of this length keeps in the mean layer.
  double kv_tokens_of(std::size_t length) const {
    if (kv_demand) return kv_demand(length);
    return static_cast<double>(length) -
           windowed_share * static_cast<double>(length - std::min(length, window));
  }
};

struct Spread {
  Seconds mean;
  Seconds p50;
  Seconds p90;
  Seconds p99;
  Seconds most;
};

/// This describes the load without its start and its drain. The counts are of the requests that arrive in
/// `span`.
struct SteadyLoad {
  Seconds span;
  double tokens = 0;
  double on_time = 0;
  double on_time_tokens = 0;
  /// This is false if the backlog still grows at the end.
  bool settles = true;
  /// The later half of the requests meets the deadline by itself.
  bool holds = true;
};

struct ServingResult {
  struct Times {
    /// These count from the start of the run. They are `max_simulated_time` if the request's instance never
    /// came back.
    Seconds first_token;
    Seconds finish;
  };
  struct Step {
    StepPoint point;
    Seconds time;
    /// The step stands for this many of the instances' steps.
    double weight = 0;
    Limit limit;
  };

  std::size_t instances = 0;
  std::size_t gpus = 0;
  std::size_t requests = 0;
  std::size_t on_time = 0;
  std::size_t unfinished = 0;
  std::size_t restarts = 0;
  /// This many requests had to wait for room in the KV cache.
  std::size_t kept_waiting = 0;
  bool meets_deadline = false;
  Seconds first_arrival;
  Seconds last_finish;
  double tokens = 0;
  double on_time_tokens = 0;
  double mean_batch = 0;
  Spread first_token;
  Spread per_token;
  Spread total;
  MemoryUse memory;
  /// These are indexed by request. They are kept only if the requests are few.
  std::vector<Times> times;
  std::vector<Step> steps;

  struct KvTransfers {
    std::size_t count = 0;
    Bytes mean_size;
    Spread time;
  };
  /// The `victim` took this much longer than on links of its own, summed over all instances or transfers.
  struct Delay {
    std::string victim;
    std::string cause;
    Seconds lost;
  };
  /// These are means over the time since the last sample.
  struct LoadSample {
    Seconds end;
    double waiting = 0;
    double decoding = 0;
  };

  /// This counts the times that a running request lost its KV cache to older ones, and had to be prefilled
  /// again.
  std::size_t preemptions = 0;
  std::size_t prefill_instances = 0;
  /// The mean prefill instance was in a step for this share of the time.
  double prefill_busy = 0;
  /// This many requests had their first token too late.
  std::size_t late_first_tokens = 0;
  /// These are the arrival times of the requests in `times`.
  std::vector<Seconds> arrivals;
  std::optional<SteadyLoad> steady;
  KvTransfers kv_transfers;
  std::vector<Delay> delays;
  std::vector<LoadSample> load;
  /// A search for the fewest instances has also tried these.
  std::vector<ServingResult> tried;

  /// Says whether the deadline is met, and would still be if the load went on.
  bool is_sustainable() const { return meets_deadline && (!steady || (steady->settles && steady->holds)); }
  /// Gives the steady state if the load reaches one, and otherwise the whole run.
  SteadyLoad priced() const {
    return steady && steady->settles
               ? *steady
               : SteadyLoad{span(), tokens, static_cast<double>(on_time), on_time_tokens};
  }
  double tokens_a_second_for_user() const {
    return per_token.mean > Seconds() ? 1 / per_token.mean.value() : 0;
  }
  double tokens_a_second_for_gpu() const {
    const SteadyLoad counts = priced();
    return counts.span > Seconds() ? counts.tokens / (counts.span.value() * static_cast<double>(gpus)) : 0;
  }
  /// Gives the KV cache as the limit if waits for room and preemptions number over a tenth of the requests.
  /// Otherwise it gives the limit of the step that took the most time in all.
  Limit limit() const;
  Seconds span() const { return last_finish - first_arrival; }
  double gpu_seconds() const { return static_cast<double>(gpus) * span().value(); }
  std::optional<double> gpu_seconds_per_request() const {
    return on_time > 0 ? std::optional(gpu_seconds() / static_cast<double>(on_time)) : std::nullopt;
  }
  double on_time_share() const { return static_cast<double>(on_time) / static_cast<double>(requests); }
};

}  // namespace icsim
