#pragma once

#include <algorithm>
#include <functional>
#include <optional>
#include <vector>

#include "icsim/program/limit.hpp"
#include "icsim/program/program.hpp"

namespace icsim {

struct ServedRequest {
  Seconds at;
  /// Tokens: already in the KV cache, to prefill, and to generate.
  std::size_t context = 0;
  std::size_t prompt = 0;
  std::size_t output = 1;

  std::size_t length() const { return context + prompt + output; }
};

/// A step to simulate. Each sequence has `context` tokens.
struct StepPoint {
  bool is_prefill = false;
  std::size_t batch = 1;
  std::size_t context = 0;
};

/// Requests, and the instances of a model that serve them.
struct Serving {
  struct Deadline {
    Seconds total = max_simulated_time;
    Seconds first_token = max_simulated_time;
    Seconds per_token = max_simulated_time;
  };

  /// In order of arrival.
  std::vector<ServedRequest> requests;
  std::size_t instances = 1;
  std::size_t instance_gpus = 1;
  /// Of all instances, one after another.
  std::vector<std::size_t> gpus;
  /// Requests that an instance works on at once, and that it prefills together.
  std::size_t most_batched = 1;
  std::size_t most_prefilled = 1;
  /// Of an instance.
  double kv_tokens = 0;
  Deadline deadline;
  double required_share = 0.99;
  /// With the longest request alone.
  MemoryUse memory;

  /// The share of the layers that keep only a window of so many tokens.
  double windowed_share = 0;
  std::size_t window = 0;

  /// Of all instances at once.
  std::function<Program(const StepPoint&)> step;
  /// If it is set, this gives what a sequence of some length takes of `kv_tokens`, in place of the window's
  /// rule. It suits any mixture of caches and states.
  std::function<double(std::size_t)> kv_demand;

  /// Of a sequence, in the mean layer.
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

struct ServingResult {
  struct Times {
    /// From the start of the run; `max_simulated_time` if its instance never came back.
    Seconds first_token;
    Seconds finish;
  };
  struct Step {
    StepPoint point;
    Seconds time;
    /// How many of the instances' steps it stands for.
    double weight = 0;
    Limit limit;
  };

  std::size_t instances = 0;
  std::size_t gpus = 0;
  std::size_t requests = 0;
  std::size_t on_time = 0;
  std::size_t unfinished = 0;
  std::size_t restarts = 0;
  /// That had to wait for room in the KV cache.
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
  /// By request, if there are few.
  std::vector<Times> times;
  std::vector<Step> steps;

  /// Room in the KV cache, or else that of the step that took the most time in all.
  Limit limit() const;
  Seconds span() const { return last_finish - first_arrival; }
  double gpu_seconds() const { return static_cast<double>(gpus) * span().value(); }
  double on_time_share() const { return static_cast<double>(on_time) / static_cast<double>(requests); }
};

}  // namespace icsim
