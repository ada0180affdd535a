#include "icsim/study/buffer_study.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "icsim/platform/flow_control.hpp"
#include "icsim/study/buffer_figures.hpp"
#include "icsim/study/search.hpp"

namespace icsim {
namespace {

constexpr std::array latency_factors{0.5, 2.0, 4.0};

class BufferStudy {
 public:
  BufferStudy(TrialRunner& runner, const Grid& grid, SweepResult& sweep, std::size_t axis)
      : runner_(runner), grid_(grid), sweep_(sweep), axis_(axis) {}

  void run() {
    find_series();
    for (const BufferSeries& series : sweep_.buffer_series) {
      for (const std::size_t i : series.points) {
        sweep_.points[i].figures = compare_with_formula(sweep_.points[i], series.channel,
                                                        series.rule.of(series.best.run), series.rule);
      }
    }
    find_knees();
    // The first series is enough to show how much the assumed latency matters.
    if (!sweep_.buffer_series.empty()) find_knees_by_latency(sweep_.buffer_series.front());
  }

 private:
  Changes changes_of(const Series& series, const std::string& buffer) const {
    return with(grid_.changes_at(sweep_.points[series.points.front()].place),
                change_to(sweep_.axes[axis_].key, buffer));
  }

  void find_series() {
    std::vector<Series> all = sweep_.series_along({axis_});
    for (Series& series : all)
      std::erase_if(series.points, [&](std::size_t i) { return !sweep_.points[i].succeeded(); });
    std::erase_if(all, [](const Series& series) { return series.points.empty(); });
    std::vector<Changes> variants;
    variants.reserve(all.size());
    for (const Series& series : all) variants.push_back(changes_of(series, "unbounded"));
    const std::vector<Trial> unbounded = runner_.run("unbounded buffers", variants);
    for (std::size_t i = 0; i < all.size(); ++i) {
      if (!unbounded[i].succeeded()) throw Error(unbounded[i].status, unbounded[i].error);
      std::vector<ChannelId> swept = swept_channels(all[i], *unbounded[i].platform);
      const std::optional<ChannelId> channel = most_hurt(all[i], swept, *unbounded[i].platform);
      if (!channel) continue;
      const KneeRule rule = read_scenario(runner_.resolve(variants[i])).knee;
      const Trial* best = &unbounded[i];
      for (const std::size_t point : all[i].points) {
        if (rule.of(sweep_.points[point].run) < rule.of(best->run)) best = &sweep_.points[point];
      }
      sweep_.buffer_series.push_back({all[i], *channel, *best, {}, {}, rule, std::move(swept)});
    }
  }

  std::vector<ChannelId> swept_channels(const Series& series, const Platform& unbounded) const {
    std::vector<ChannelId> swept;
    for (ChannelId id = 0; id < unbounded.channels().size(); ++id) {
      const auto differs = [&](std::size_t i) {
        return sweep_.points[i].platform->channel(id).buffer != unbounded.channel(id).buffer;
      };
      if (std::ranges::any_of(series.points, differs)) swept.push_back(id);
    }
    return swept;
  }

  std::optional<ChannelId> most_hurt(const Series& series, const std::vector<ChannelId>& swept,
                                     const Platform& unbounded) const {
    const Trial& slowest = sweep_.points[std::ranges::max(
        series.points, {}, [&](std::size_t i) { return sweep_.points[i].run.time; })];
    std::optional<ChannelId> worst;
    std::tuple<bool, Bytes, Seconds> worst_harm;
    for (const ChannelUse& use : slowest.run.channels) {
      if (!std::ranges::binary_search(swept, use.channel)) continue;
      // Among the channels that wait for their own credit, the one with the longest credit loop needs the
      // largest buffer.
      const std::tuple harm(use.stalled_by_buffer() > slowest.run.time * knee_margin,
                            unbounded.channel(use.channel).bdp(), use.stalled);
      if (!worst || harm > worst_harm) {
        worst = use.channel;
        worst_harm = harm;
      }
    }
    return worst;
  }

  /// Gives the search for a knee. It counts in whole packets of the series' channel, and writes the sizes in
  /// the unit that the user swept.
  Search knee_search(const BufferSeries& series, const Trial& best, const Changes& more,
                     double tolerance) const {
    const Channel& channel = best.platform->channel(series.channel);
    const auto is_relative = [](const std::string& value) {
      return value.ends_with("BDP") || value == "unbounded";
    };
    const bool in_bdps = std::ranges::all_of(sweep_.axes[axis_].values, is_relative);
    return {.variants_at =
                [this, &series, more, in_bdps, bdp = channel.bdp(),
                 packet = channel.credit_for_full_packet()](std::int64_t packets) {
                  const Bytes size = packet * packets;
                  Changes changes = changes_of(
                      series, in_bdps ? fmt::format("{}xBDP", size / bdp) : fmt::format("{}B", size.value()));
                  changes.insert(changes.end(), more.begin(), more.end());
                  return std::vector<Changes>{changes};
                },
            .holds =
                [&series, limit = series.rule.most_allowed(best.run)](std::span<const Trial> trials) {
                  const Trial& trial = trials.front();
                  // A buffer that lacks headroom is not lossless, even if this traffic happens not to
                  // overflow it. So it does not count as large enough.
                  const auto is_unsafe = [&](ChannelId id) {
                    return lacks_headroom(trial.platform->channel(id));
                  };
                  return series.rule.of(trial.run) <= limit && std::ranges::none_of(series.swept, is_unsafe);
                },
            .tolerance = tolerance};
  }

  static std::int64_t packets_in(const Trial& trial, ChannelId id) {
    const Channel& channel = trial.platform->channel(id);
    return whole_pieces(channel.own_buffer().value_or(Bytes()), channel.credit_for_full_packet());
  }

  static std::optional<Knee> knee_of(const Search& search, ChannelId channel) {
    if (!search.answer) return std::nullopt;
    const Trial& trial = search.trials_at_answer.front();
    return Knee{trial.platform->channel(channel).credit_for_full_packet() * *search.answer, trial};
  }

  void find_knees() {
    std::vector<Search> searches;
    for (const BufferSeries& series : sweep_.buffer_series) {
      Search& search = searches.emplace_back(knee_search(series, series.best, {}, 0.002));
      std::map<std::int64_t, const Trial*> swept;
      for (const std::size_t i : series.points)
        swept.emplace(packets_in(sweep_.points[i], series.channel), &sweep_.points[i]);
      swept.erase(0);
      for (const auto& [packets, trial] : swept) {
        if (search.holds({trial, 1})) {
          search.answer = packets;
          search.trials_at_answer = {*trial};
          break;
        }
        search.below = packets;
      }
    }
    bisect(runner_, "knee", searches);
    for (std::size_t i = 0; i < searches.size(); ++i) {
      sweep_.buffer_series[i].knee = knee_of(searches[i], sweep_.buffer_series[i].channel);
    }
  }

  void find_knees_by_latency(BufferSeries& series) {
    const Channel& channel = series.best.platform->channel(series.channel);
    if (!series.knee || std::ranges::find(channel.spec->assumed, "latency") == channel.spec->assumed.end())
      return;
    const Knee knee = *series.knee;
    std::vector<Changes> variants;
    for (const double factor : latency_factors) {
      const Changes unbounded = changes_of(series, "unbounded");
      variants.push_back(
          with(unbounded, runner_.rescale(unbounded, {"latency", channel.spec->type}, factor)));
    }
    const std::vector<Trial> bests = runner_.run("other latencies", variants);
    std::vector<Search> searches;
    for (std::size_t i = 0; i < bests.size(); ++i) {
      if (!bests[i].succeeded()) throw Error(bests[i].status, bests[i].error);
      searches.push_back(knee_search(series, bests[i], {variants[i].back()}, 0.02));
      const Bytes likely =
          scaled(knee.buffer, bests[i].platform->channel(series.channel).bdp() / channel.bdp());
      searches.back().guess = pieces_to_cover(likely, channel.credit_for_full_packet());
    }
    bisect(runner_, "knee at other latencies", searches);
    series.knees_by_latency = {knee};
    for (const Search& search : searches) {
      if (const std::optional<Knee> other = knee_of(search, series.channel))
        series.knees_by_latency.push_back(*other);
    }
    std::ranges::sort(series.knees_by_latency, {}, [&](const Knee& each) {
      return each.trial.platform->channel(series.channel).spec->latency;
    });
  }

  TrialRunner& runner_;
  const Grid& grid_;
  SweepResult& sweep_;
  std::size_t axis_;
};

}  // namespace

void study_buffers(TrialRunner& runner, const Grid& grid, SweepResult& sweep) {
  for (std::size_t axis = 0; axis < sweep.axes.size() && !sweep.buffer_axis; ++axis) {
    const std::string& key = sweep.axes[axis].key;
    if (key.ends_with(".buffer") && !key.starts_with("platform.scale")) sweep.buffer_axis = axis;
  }
  if (sweep.buffer_axis) BufferStudy(runner, grid, sweep, *sweep.buffer_axis).run();
}

}  // namespace icsim
