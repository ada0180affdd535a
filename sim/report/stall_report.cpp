#include "icsim/report/stall_report.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "icsim/core/text.hpp"
#include "icsim/report/table.hpp"

namespace icsim {
namespace {

/// LikeStalls merges the stalls of one operation whose roots are alike. It describes the costliest of them,
/// and has the sums of all.
struct LikeStalls : Stall {
  std::size_t roots = 1;
};

std::vector<LikeStalls> like_stalls(const RunResult& run) {
  std::vector<LikeStalls> all;
  std::vector<std::size_t> places(run.stalls.size());
  for (std::size_t i = 0; i < run.stalls.size(); ++i) {
    const Stall& stall = run.stalls[i];
    if (stall.like == i) {
      places[i] = all.size();
      all.push_back({stall});
      continue;
    }
    LikeStalls& sum = all[places[stall.like]];
    sum.stalled += stall.stalled;
    sum.cost += stall.cost;
    ++sum.roots;
  }
  std::ranges::stable_sort(all, std::greater(), &Stall::weight);
  return all;
}

Json stall_json(const Platform& platform, const RunResult& run, const Stall& stall) {
  Json json{{"operation", run.operations[stall.operation]}};
  json.update(ends_of(platform, stall.root));
  json.update({{"kind", kind_of_root(platform, stall.root, stall.is_own_buffer)},
               {"stall_s", stall.stalled},
               {"cost_s", stall.cost},
               {"link", ends_of(platform, stall.link)}});
  if (stall.task != no_index) json.update({{"start_s", stall.start}, {"end_s", stall.end}});
  if (stall.is_feeding) json["only_feeds"] = true;
  return json;
}

std::string describe_cause(const Platform& platform, const LikeStalls& stall) {
  const std::string others =
      stall.roots > 1
          ? fmt::format(", and {} like it", with_commas(static_cast<std::int64_t>(stall.roots) - 1))
          : "";
  if (stall.is_own_buffer) return "its own buffer" + others;
  return fmt::format("{} {}{}", stall.is_feeding ? "the slower link" : "backpressure from",
                     platform.channel_name(stall.root), others);
}

}  // namespace

std::string_view kind_of_root(const Platform& platform, ChannelId root, bool is_own_buffer) {
  if (is_own_buffer) return "buffer";
  return platform.channel(root).is_drain() ? "drain" : "backpressure";
}

Json stalls_json(const Platform& platform, const RunResult& run, bool lists_all) {
  constexpr std::size_t most_listed = 4096;
  Json json = Json::array();
  if (lists_all || run.stalls.size() <= most_listed) {
    for (const Stall& stall : run.stalls) json.push_back(stall_json(platform, run, stall));
    return json;
  }
  for (const LikeStalls& stall : like_stalls(run))
    json.emplace_back(stall_json(platform, run, stall))["represents"] = stall.roots;
  return json;
}

Json main_stalls_json(const Platform& platform, const RunResult& run) {
  constexpr std::size_t most_shown = 100;
  std::vector<LikeStalls> all = like_stalls(run);
  // Less than a picosecond is rounding.
  std::erase_if(all, [](const Stall& stall) { return std::max(stall.stalled, stall.cost) < Seconds(1e-12); });
  Json json{{"shown", Json::array()}, {"count", all.size()}};
  for (const LikeStalls& stall : std::span(all).first(std::min(all.size(), most_shown))) {
    json["shown"]
        .emplace_back(stall_json(platform, run, stall))
        .update({{"cause", describe_cause(platform, stall)},
                 {"link", stall.link},
                 {"root", stall.root},
                 {"link_name", platform.channel_name(stall.link)},
                 {"task", stall.task < run.task_labels.size() ? Json(run.task_labels[stall.task]) : Json()}});
  }
  return json;
}

std::string stall_table(const Platform& platform, const RunResult& run) {
  constexpr std::size_t most_rows = 5;
  std::vector<Row> rows{{"Costliest stalls", "cost", "", "on", "because of"}};
  Seconds rest;
  for (const LikeStalls& stall : like_stalls(run)) {
    if (rows.size() > most_rows || stall.cost <= run.time / 10'000) {
      rest += stall.cost;
      continue;
    }
    rows.push_back({"  " + run.operations[stall.operation], to_text(stall.cost),
                    percent(stall.cost / run.time), platform.channel_name(stall.link),
                    describe_cause(platform, stall)});
  }
  if (rows.size() == 1) return {};
  if (rest > run.time / 10'000) rows.push_back({"  all others", to_text(rest), percent(rest / run.time)});
  return format_table(rows, "lrrll", "");
}

}  // namespace icsim
