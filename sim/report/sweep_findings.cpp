#include "icsim/report/sweep_findings.hpp"

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "icsim/core/lists.hpp"
#include "icsim/core/text.hpp"
#include "icsim/program/validation.hpp"
#include "icsim/report/findings.hpp"
#include "icsim/report/switch_memory.hpp"

namespace icsim {
namespace {

std::string prefix_for(const std::string& label) { return label.empty() ? "" : label + ": "; }

/// Says why a point cannot be chosen, however fast it is. The text is empty for a usable point.
std::string_view flaw_of(const RunResult& run) {
  if ((run.step && !run.step->memory.fits()) || (run.serving && !run.serving->memory.fits()))
    return "does not fit";
  return run.serving && !run.serving->meets_deadline ? "misses the deadline" : "";
}

void add_model_cells(const RunResult& run, Row& row) {
  if (const std::optional<ServingResult>& served = run.serving)
    row.insert(row.end(), {percent(served->on_time_share()), to_text(served->first_token.p99),
                           to_text(served->per_token.p99)});
  if (run.step) row.push_back(with_commas(std::llround(run.step->facts.tokens / run.time.value())));
  row.emplace_back(flaw_of(run));
}

std::string describe_knee(const SweepResult& sweep, const BufferSeries& series) {
  const std::string goal =
      fmt::format("within {:.4g} % of the best {}time", series.rule.tolerance * 100,
                  series.rule.metric == KneeMetric::communication ? "communication " : "");
  if (!series.knee) return fmt::format("{}No buffer comes {}.", prefix_for(series.label), goal);
  const Channel& channel = series.best.platform->channel(series.channel);
  const Bytes knee = series.knee->buffer;
  const auto reaches_knee = [&](std::size_t i) {
    const std::optional<Bytes> buffer = sweep.points[i].platform->channel(series.channel).own_buffer();
    return buffer && *buffer >= knee;
  };
  return fmt::format(
      "{}{} ({:.2f} x the BDP of {}) is the smallest buffer {}, {}.{}{}", prefix_for(series.label),
      decimal_text(knee), knee / channel.bdp(), decimal_text(channel.bdp()), goal,
      to_text(series.rule.of(series.best.run)),
      knee == channel.credit_for_full_packet() ? " That is one packet." : "",
      std::ranges::any_of(series.points, reaches_knee) ? "" : " It lies above the sizes swept.");
}

std::string describe_bdp(const Platform& platform, ChannelId id) {
  const Channel& channel = platform.channel(id);
  const LinkSpec& spec = *channel.spec;
  const Seconds packet = spec.format.full_packet() / spec.bandwidth;
  const Seconds inside = channel.round_trip - packet - spec.latency * 2;
  std::string text =
      fmt::format("{} on {}: {} x a round trip of {} ({} on the wire and back, {} for one packet{}).",
                  decimal_text(channel.bdp()), platform.channel_name(id), to_text(spec.bandwidth),
                  to_text(channel.round_trip), to_text(spec.latency * 2), to_text(packet),
                  inside > Seconds(1e-13) ? fmt::format(", {} of switch time", to_text(inside)) : "");
  if (spec.format.efficiency() < 1) {
    text += fmt::format(" Headers take {} of the buffer and of the wire, so 100 % is {} of payload.",
                        percent(1 - spec.format.efficiency()), to_text(spec.payload_rate()));
  }
  return text;
}

std::string explain(Deviation deviation, const BufferSeries& series, const SweepPoint& example) {
  const Platform& platform = *example.platform;
  switch (deviation) {
    case Deviation::whole_packets:
      return fmt::format("only whole packets use a buffer, and each takes {} B of credit.",
                         platform.channel(series.channel).credit_for_full_packet().value());
    case Deviation::pauses:
      return "the formula is for credits, whereas PFC needs its headroom and, under congestion, a backlog to "
             "resume from.";
    case Deviation::shared_pool:
      return fmt::format("the formula counts an input's own buffer, and it also has a share of a pool of {}.",
                         to_text(platform.device(platform.channel(series.channel).to).buffer_pool));
    case Deviation::headers:
      return "short packets spend more of the buffer on headers than full ones.";
    case Deviation::switch_time:
      return "packets stay in the receiver longer than the round trip allows for, as when the next link is "
             "slower.";
    case Deviation::contention: {
      const std::vector<StallCause>& causes = example.run.use_of(series.channel)->causes;
      const auto other = std::ranges::find_if(
          causes, [&](const StallCause& cause) { return cause.root != series.channel && !cause.is_feeding; });
      if (other == causes.end()) return "packets hold their credit while they wait for a port downstream.";
      return fmt::format("packets hold their credit while they wait for {}.",
                         platform.channel_name(other->root));
    }
    case Deviation::other_limit:
      break;
  }
  const RunResult& best = series.best.run;
  const bool is_own_wire = best.limit.kind == Limit::Kind::bandwidth && best.limit.channel == series.channel;
  const ChannelUse* use = best.use_of(series.channel);
  const std::string idle = fmt::format(
      "even with ample buffers the link sends only {} of the time, so a stall costs less than the formula "
      "says.",
      percent(use != nullptr ? use->busy / best.time : 0));
  return is_own_wire
             ? idle
             : fmt::format("{} The limit then: {}", idle, describe_limit(*series.best.platform, best));
}

void add_deviations(const SweepResult& sweep, std::vector<Finding>& findings) {
  std::set<Deviation> told;
  for (const BufferSeries& series : sweep.buffer_series) {
    for (const std::size_t i : series.points) {
      for (const Deviation deviation : sweep.points[i].figures.value_or(BufferFigures()).deviations) {
        if (!told.insert(deviation).second) continue;
        findings.push_back(
            {"Why",
             fmt::format("'{}', as at {}: {}", deviation_names.at(static_cast<std::size_t>(deviation)),
                         sweep.label_of(sweep.points[i]), explain(deviation, series, sweep.points[i]))});
      }
    }
  }
  if (told.empty())
    findings.push_back({"Formula", "Every point is within half a point of min(1, buffer / BDP)."});
}

std::string describe_latency_range(const BufferSeries& series) {
  std::vector<std::string> knees;
  for (const Knee& knee : series.knees_by_latency) {
    knees.push_back(fmt::format("{} at {}", decimal_text(knee.buffer),
                                to_text(knee.trial.platform->channel(series.channel).spec->latency)));
  }
  const LinkSpec& spec = *series.best.platform->channel(series.channel).spec;
  return fmt::format("{}The {} latency of {} is assumed, and the knee moves with it: {}.",
                     prefix_for(series.label), spec.type, to_text(spec.latency),
                     join_some(knees, knees.size()));
}

std::string describe_measured_bound(const BufferSeries& series) {
  const Channel& channel = series.best.platform->channel(series.channel);
  const std::optional<MeasuredBound> measured = measured_bound(series);
  if (!measured) return {};
  return fmt::format(
      "A load over {} took {} there and back, which bounds the credit loop from above; the model's loop is "
      "{}. At that bound the BDP would be {}.",
      channel.spec->type, to_text(measured->round_trip), to_text(channel.round_trip),
      decimal_text(measured->bdp));
}

std::string describe_switch_memory(const BufferSeries& series) {
  const Platform& platform = *series.knee->trial.platform;
  std::vector<std::string> parts;
  for (const SwitchMemory& like : swept_switches(platform, series)) {
    parts.push_back(fmt::format("{} {}{}, on {}", name_devices(platform, like.members),
                                like.memory ? decimal_text(*like.memory) : "unbounded",
                                like.members.size() > 1 ? " each" : "", counted(like.ports, "port")));
  }
  return parts.empty() ? "" : fmt::format("Buffer memory at the knee: {}.", join_some(parts, 8, "; "));
}

bool hides_its_communication(const BufferSeries& series) {
  return series.best.run.communication() <= series.best.run.time * 1e-9 && !series.best.run.serving;
}

void add_buffer_findings(const SweepResult& sweep, std::vector<Finding>& findings) {
  if (sweep.buffer_series.empty()) {
    findings.push_back({"Knee", "None: no link with this buffer carries data."});
    return;
  }
  for (const BufferSeries& series : sweep.buffer_series)
    findings.push_back({"Knee", describe_knee(sweep, series)});
  if (std::ranges::any_of(sweep.buffer_series, hides_its_communication)) {
    findings.push_back({"Hidden",
                        "With ample buffers, all communication is hidden behind compute. The knee is then "
                        "only where it starts to show, and links may stall well above it. Sweep the "
                        "communication alone to size buffers for it."});
  }
  const BufferSeries& first = sweep.buffer_series.front();
  findings.push_back({"BDP", prefix_for(first.label) + describe_bdp(*first.best.platform, first.channel)});
  add_deviations(sweep, findings);
  if (!first.knees_by_latency.empty()) findings.push_back({"Assumed", describe_latency_range(first)});
  if (const std::string bound = describe_measured_bound(first); !bound.empty())
    findings.push_back({"Measured", bound});
  const std::string memory = first.knee ? describe_switch_memory(first) : "";
  if (!memory.empty()) findings.push_back({"Switches", prefix_for(first.label) + memory});
}

void add_buffer_cells(const BufferFigures& figures, Row& row) {
  row.insert(row.end(),
             {figures.buffer ? fmt::format("{:.2f}", *figures.buffer / figures.bdp) : "",
              percent(figures.efficiency), percent(figures.formula), describe_deviations(figures)});
}

void add_inexact_points(const SweepResult& sweep, std::vector<Finding>& findings) {
  std::vector<std::string> reasons;
  const auto is_inexact = [&](const Trial& trial) {
    for (const std::string& reason : trial.run.approximate) find_or_append(reasons, reason);
    return !trial.run.approximate.empty();
  };
  const auto points = std::ranges::count_if(sweep.points, is_inexact);
  const auto knees = std::ranges::count_if(sweep.buffer_series, [&](const BufferSeries& series) {
    return series.knee && is_inexact(series.knee->trial);
  });
  if (reasons.empty()) return;
  findings.push_back(
      {"Inexact", fmt::format("{} of {}{} may differ from --exact by more than the stated error: {}.",
                              counted(points, "point"), sweep.points.size(),
                              knees > 0 ? fmt::format(" and {}", counted(knees, "knee")) : "",
                              join_some(reasons, reasons.size(), "; "))});
}

}  // namespace

std::vector<SeedSpread> seed_spreads(const SweepResult& sweep) {
  const auto axis =
      std::ranges::find_if(sweep.axes, [](const SweepAxis& each) { return each.key.ends_with(".seed"); });
  if (axis == sweep.axes.end()) return {};
  std::vector<SeedSpread> spreads;
  for (const Series& series : sweep.series_along({static_cast<std::size_t>(axis - sweep.axes.begin())})) {
    std::vector<double> times;
    for (const std::size_t i : series.points) {
      if (sweep.points[i].succeeded()) times.push_back(sweep.points[i].run.time.value());
    }
    if (times.empty()) continue;
    spreads.push_back({series.label, times.size(), Seconds(quantile(times, 0)), Seconds(quantile(times, 0.5)),
                       Seconds(quantile(times, 1))});
  }
  return spreads;
}

std::vector<Finding> sweep_findings(const SweepResult& sweep) {
  std::vector<Finding> findings;
  if (sweep.buffer_axis) add_buffer_findings(sweep, findings);
  for (const Crossover& crossover : sweep.crossovers) {
    findings.push_back(
        {"Crossover",
         fmt::format("{}{} is fastest below {:.4g} KiB ({} B) and {} above; both take {} there.",
                     prefix_for(crossover.label), crossover.faster_below, crossover.size.real() / 1024,
                     with_commas(crossover.size.value()), crossover.faster_above, to_text(crossover.time))});
  }
  if (sweep.choice_axis && sweep.crossovers.empty()) {
    findings.push_back({"Crossover", fmt::format("None: the fastest {} is the same at every size swept.",
                                                 sweep.short_key(*sweep.choice_axis))});
  }
  for (const SeedSpread& spread : seed_spreads(sweep)) {
    findings.push_back(
        {"Spread", fmt::format("{}{} at the median of {}; from {} to {}.", prefix_for(spread.label),
                               to_text(spread.median), counted(spread.seeds, "seed"), to_text(spread.least),
                               to_text(spread.most))});
  }
  if (findings.empty()) {
    const bool has_flawed = std::ranges::any_of(
        sweep.points, [](const SweepPoint& point) { return !flaw_of(point.run).empty(); });
    const SweepPoint& fastest = *std::ranges::min_element(sweep.points, {}, [](const SweepPoint& point) {
      return std::tuple(!point.succeeded(), !flaw_of(point.run).empty(), point.run.time);
    });
    findings.push_back(
        {"Fastest",
         fmt::format("{}{}: {}{}{}.",
                     has_flawed && flaw_of(fastest.run).empty() ? "Of the points without a flaw, " : "",
                     sweep.label_of(fastest), to_text(fastest.run.time),
                     flaw_of(fastest.run).empty() ? "" : ", but it ", flaw_of(fastest.run))});
    findings.push_back({"Limit", describe_limit(*fastest.platform, fastest.run)});
  }
  const auto failed = static_cast<std::size_t>(std::ranges::count(sweep.points, false, &Trial::succeeded));
  const auto overflows = static_cast<std::size_t>(std::ranges::count_if(sweep.points, &Trial::overflowed));
  add_inexact_points(sweep, findings);
  if (overflows > 0)
    findings.push_back(
        {"Overflow",
         fmt::format("At {} of {}, a buffer has too little headroom for PFC and would lose packets.",
                     counted(overflows, "point"), sweep.points.size())});
  if (failed > overflows)
    findings.push_back(
        {"Failed", fmt::format("{} of {}.", counted(failed - overflows, "point"), sweep.points.size())});
  return findings;
}

std::optional<MeasuredBound> measured_bound(const BufferSeries& series) {
  const LinkSpec& spec = *series.best.platform->channel(series.channel).spec;
  const auto& round_trips = series.best.platform->calibration().round_trips;
  const auto measured = round_trips.find(spec.type);
  if (measured == round_trips.end()) return std::nullopt;
  return MeasuredBound{measured->second,
                       Bytes(std::llround(spec.bandwidth.value() * measured->second.value()))};
}

PointTable point_table(const SweepResult& sweep) {
  const bool has_figures = !sweep.buffer_series.empty();
  const bool has_busbw = !has_figures && std::ranges::any_of(sweep.points, [](const SweepPoint& point) {
    return point.run.collective.has_value();
  });
  Row heading;
  for (std::size_t axis = 0; axis < sweep.axes.size(); ++axis) heading.push_back(sweep.short_key(axis));
  heading.emplace_back("time");
  const bool has_communication = std::ranges::any_of(sweep.buffer_series, [](const BufferSeries& series) {
    return series.rule.metric == KneeMetric::communication;
  });
  if (has_communication) heading.emplace_back("communication");
  std::string alignment(heading.size(), 'r');
  const auto add_columns = [&](const Row& names, std::string_view sides) {
    heading.insert(heading.end(), names.begin(), names.end());
    alignment += sides;
  };
  if (has_figures) add_columns({"x BDP", "efficiency", "formula", "why they differ"}, "rrrl");
  if (has_busbw) add_columns({"busbw"}, "r");
  const RunResult& example = std::ranges::max_element(sweep.points, {}, &Trial::succeeded)->run;
  if (example.serving) add_columns({"on time", "first token, 99 %", "per token, 99 %", ""}, "rrrl");
  if (example.step) add_columns({"tokens/s", ""}, "rl");
  add_columns({"limit", "stalls most"}, "ll");

  PointTable table{{heading}, alignment};
  for (const SweepPoint& point : sweep.points) {
    Row& row = table.rows.emplace_back();
    for (std::size_t axis = 0; axis < sweep.axes.size(); ++axis)
      row.push_back(sweep.axes[axis].values[point.place[axis]]);
    row.push_back(point.succeeded() ? to_text(point.run.time) : point.overflowed() ? "overflows" : "failed");
    if (!point.succeeded()) continue;
    if (has_communication) row.push_back(to_text(point.run.communication()));
    if (point.figures) add_buffer_cells(*point.figures, row);
    if (has_busbw && point.run.collective) row.push_back(to_text(point.run.collective->busbw));
    if (point.run.step || point.run.serving) add_model_cells(point.run, row);
    row.resize(heading.size() - 2);
    row.emplace_back(limit_name(point.run.limit.kind));
    if (const ChannelUse* use = most_stalled(point.run)) {
      row.push_back(fmt::format("{}, {}", point.platform->channel_name(use->channel),
                                percent(use->held_up() / point.run.time)));
    }
  }
  return table;
}

std::string describe_deviations(const BufferFigures& figures) {
  std::vector<std::string> names;
  names.reserve(figures.deviations.size());
  for (const Deviation deviation : figures.deviations)
    names.emplace_back(deviation_names.at(static_cast<std::size_t>(deviation)));
  return join_some(names, names.size());
}

const ChannelUse* most_stalled(const RunResult& run) {
  const auto worst = std::ranges::max_element(run.channels, {}, &ChannelUse::held_up);
  return worst != run.channels.end() && worst->held_up() > Seconds() ? &*worst : nullptr;
}

std::vector<DeviceClass> switch_classes(const Platform& platform) {
  std::vector<DeviceClass> classes = device_classes(platform);
  std::erase_if(classes, [&](const DeviceClass& like) {
    return platform.device(like.members.front()).kind != DeviceKind::packet_switch;
  });
  return classes;
}

}  // namespace icsim
