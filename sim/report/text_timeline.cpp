#include "icsim/report/text_timeline.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "icsim/core/text.hpp"
#include "icsim/report/table.hpp"

namespace icsim {
namespace {

constexpr std::size_t columns = 80;
constexpr std::size_t most_gpu_lines = 8;
/// There is one mark for each Activity, and a last one for idle time.
constexpr std::string_view marks = "#~=!. ";

/// Each column shows the activity whose marks so far fall furthest short of its time, so that a mix shows in
/// proportion.
std::string draw(const std::vector<Span>& spans, Seconds from, Seconds to) {
  const Seconds width = (to - from) / columns;
  std::array<double, marks.size()> owed{};
  std::string line;
  for (std::size_t column = 0; column < columns; ++column) {
    const Seconds start = from + width * column;
    std::array<double, marks.size()> here{};
    here.back() = 1;
    for (auto span = std::ranges::upper_bound(spans, start, {}, &Span::end);
         span != spans.end() && span->start < start + width; ++span) {
      const double inside =
          (std::min(span->end, start + width) - std::max(span->start, start)) / (span->end - span->start);
      for (std::size_t i = 0; i < activities.size(); ++i)
        here.at(i) += span->split.parts.at(i) * inside / width;
      here.back() -= span->split.total() * inside / width;
    }
    std::size_t shown = std::ranges::max_element(here) - here.begin();
    for (std::size_t i = 0; i < marks.size(); ++i) owed.at(i) += here.at(i);
    for (std::size_t i = 0; i < marks.size(); ++i) {
      if (here.at(i) > 1e-6 && owed.at(i) > owed.at(shown) + 1e-6) shown = i;
    }
    owed.at(shown) -= 1;
    line += marks[shown];
  }
  return "|" + line + "|";
}

std::string gpu_lines(const Platform& platform, const RunResult& run, Seconds end) {
  struct Alike {
    std::string line;
    DeviceId first = 0;
    DeviceId last = 0;
  };
  std::vector<Alike> groups;
  for (const GpuTrack& track : run.gpus) {
    std::string line = draw(track.spans, {}, end);
    if (groups.empty() || groups.back().line != line) groups.push_back({std::move(line), track.device});
    groups.back().last = track.device;
  }
  std::vector<Row> rows;
  for (const Alike& group : groups) {
    if (rows.size() == most_gpu_lines) {
      rows.push_back({"...", "the other GPUs are in timeline.json"});
      break;
    }
    const std::string rest = group.last == group.first ? "" : ".." + platform.device(group.last).name;
    rows.push_back({platform.device(group.first).name + rest, group.line});
  }
  return format_table(rows, "ll");
}

std::string first_stalls(const Platform& platform, const RunResult& run) {
  std::vector<const ChannelUse*> worst =
      run.worst_channels([&](const ChannelUse& use) { return use.held_up() >= run.time / 1000; });
  std::ranges::stable_sort(worst, std::greater(), &ChannelUse::held_up);
  if (worst.empty() || run.serving) return {};
  const std::vector<Span>& spans = worst.front()->spans;
  const auto stalls = [](const Span& span) { return span.split[Activity::stall] > Seconds(); };
  const auto first = std::ranges::find_if(spans, stalls);
  if (first == spans.end()) return {};
  constexpr std::ptrdiff_t spans_shown = 8;
  const auto begin = first == spans.begin() ? first : std::prev(first);
  const auto last = begin + std::min(spans_shown, spans.end() - begin) - 1;

  const auto length = [](const Span& span) { return to_text(span.end - span.start); };
  const auto repeats_its_kind = [&](const Span& span) {
    const Span& like = *(first + (stalls(span) ? 2 : 1));
    return std::abs((span.end - span.start) / (like.end - like.start) - 1) < 0.1 &&
           span.split[span.split.largest()] > (span.end - span.start) * 0.99;
  };
  const bool alternates = last - first >= 3 && !stalls(*(first + 1)) && stalls(*(first + 2)) &&
                          std::all_of(first + 1, last, repeats_its_kind);
  const std::string pattern = alternates ? fmt::format(": {} of sending and {} of stall in turn",
                                                       length(*(first + 1)), length(*(first + 2)))
                                         : "";
  return fmt::format("\nFirst stalls, {} to {}{}\n", to_text(begin->start), to_text(last->end), pattern) +
         format_table({{platform.channel_name(worst.front()->channel), draw(spans, begin->start, last->end)}},
                      "ll");
}

}  // namespace

std::string text_timeline(const Platform& platform, const RunResult& run) {
  if (run.time == Seconds()) return {};
  const bool has_excerpt = run.excerpt_end > Seconds();
  const Seconds end = has_excerpt ? run.excerpt_end : run.time;
  std::string text;
  if (!run.gpus.empty()) {
    text = fmt::format(
        "Timeline{}, 0 to {}   (# compute  ~ start-up  = wire  ! credit stall  . waiting for others)\n{}",
        has_excerpt ? " of " + run.excerpt_name : "", to_text(end), gpu_lines(platform, run, end));
  }
  return text + first_stalls(platform, run);
}

}  // namespace icsim
