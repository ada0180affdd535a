#pragma once

#include <memory>

#include "icsim/program/result.hpp"

// These types hold what many runs of one scenario found, as plain data.
namespace icsim {

class Platform;

/// A trial holds the result of one run of a study, or the reason why it failed.
struct Trial {
  ExitStatus status = ExitStatus::done;
  std::string error;
  std::shared_ptr<const Platform> platform;
  RunResult run;

  bool succeeded() const { return status == ExitStatus::done; }
  /// Says whether a buffer with PFC was too small to hold what came after a pause.
  bool overflowed() const { return status == ExitStatus::cannot_finish && error.starts_with(overflow_words); }
};

struct SweepAxis {
  std::string key;
  /// The values are kept as the user wrote them.
  std::vector<std::string> values;
  /// These are the values in `unit`. The list is empty unless they are all quantities of one kind.
  std::vector<double> numbers;
  /// The unit is "B", "s", "B/s", or whatever else follows every number.
  std::string unit;
};

/// A deviation is a reason why a point's efficiency is not min(1, buffer / BDP), where BDP is the
/// bandwidth-delay product.
enum class Deviation { whole_packets, headers, switch_time, contention, shared_pool, other_limit, pauses };
inline constexpr std::array<std::string_view, 7> deviation_names{
    "whole packets", "headers", "switch time", "contention", "shared pool", "another limit", "pauses"};

struct BufferFigures {
  /// This is the buffer of the series' channel. It is empty if the buffer is unbounded.
  std::optional<Bytes> buffer;
  Bytes bdp;
  /// This is the series' best value of the knee's metric over this point's.
  double efficiency = 0;
  double formula = 0;
  /// This is the channel's sending time over the sum of its sending and stalled time.
  double link_efficiency = 0;
  std::vector<Deviation> deviations;
};

struct SweepPoint : Trial {
  /// This has an index into the values of each axis.
  std::vector<std::size_t> place;
  std::optional<BufferFigures> figures;
};

/// A series holds the points that differ along only one axis, or two.
struct Series {
  /// The label gives the other keys and their values. It is empty if there are none.
  std::string label;
  std::vector<std::size_t> points;
};

/// A knee is the smallest buffer that meets its series' KneeRule.
struct Knee {
  Bytes buffer;
  Trial trial;
};
inline constexpr double knee_margin = 0.01;

enum class KneeMetric { time, communication };
inline constexpr std::array<std::string_view, 2> knee_metric_names{"time", "communication"};

/// A buffer is large enough if the metric is within the tolerance of its best value.
struct KneeRule {
  KneeMetric metric = KneeMetric::time;
  double tolerance = knee_margin;

  std::string_view metric_name() const { return knee_metric_names.at(static_cast<std::size_t>(metric)); }
  Seconds of(const RunResult& run) const {
    return metric == KneeMetric::time ? run.time : run.communication();
  }
  /// Gives the largest value of the metric that meets the rule. Hidden communication leaves a rounding error
  /// of the step's time, which must not count.
  Seconds most_allowed(const RunResult& best) const { return of(best) * (1 + tolerance) + best.time * 1e-9; }
};

struct BufferSeries : Series {
  /// Of the channels whose buffers the key sets, a small buffer hurts this one most.
  std::size_t channel = 0;
  /// This is the best run by the rule's metric, among the points and a run with unbounded buffers.
  Trial best;
  std::optional<Knee> knee;
  /// If the channel's latency is only assumed, these are the knees for a rising range of latencies.
  std::vector<Knee> knees_by_latency;
  KneeRule rule;
  /// The key sets the buffers of these channels, which are in rising order.
  std::vector<std::size_t> swept;
};

/// A crossover is a size at which another choice becomes the fastest.
struct Crossover {
  std::string label;
  std::string faster_below;
  std::string faster_above;
  Bytes size;
  Seconds time;
};

struct SweepResult {
  std::vector<SweepAxis> axes;
  /// The last axis varies fastest.
  std::vector<SweepPoint> points;
  std::optional<std::size_t> buffer_axis;
  std::vector<BufferSeries> buffer_series;
  /// Both are set if crossovers were looked for.
  std::optional<std::size_t> size_axis;
  std::optional<std::size_t> choice_axis;
  std::vector<Crossover> crossovers;
  /// These say why a search for knees or crossovers stopped. The points remain valid.
  std::vector<std::string> search_errors;

  /// Groups the points that agree on every axis but the `free` ones.
  std::vector<Series> series_along(const std::vector<std::size_t>& free) const;
  /// Gives a label of the form "key=value, ...", without the `free` axes.
  std::string label_of(const SweepPoint& point, const std::vector<std::size_t>& free = {}) const;
  /// Gives the shortest ending of an axis's dotted key that tells it from the other keys.
  std::string short_key(std::size_t axis) const;
};

struct WhatIf {
  std::string change;
  /// This argument of --set makes the change.
  std::string assignment;
  Seconds time;
  Seconds saved;
};

}  // namespace icsim
