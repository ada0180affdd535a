#include "icsim/program/recording.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include <boost/iterator/counting_iterator.hpp>

#include "icsim/core/lists.hpp"

namespace icsim {
namespace {

/// Gives the index of the first of an occurrence's starts, from `first` on, for which start + `lead` is not
/// before `time`.
std::size_t first_start_from(const Occurrence& occurrence, std::size_t first, Seconds lead, Seconds time) {
  const auto is_before = [&](std::size_t index) { return occurrence.start_of(index) + lead < time; };
  if (is_before(occurrence.starts() - 1)) return occurrence.starts();
  return *std::partition_point(boost::counting_iterator(first), boost::counting_iterator(occurrence.starts()),
                               is_before);
}

/// Turns the layers of one track into spans. It cuts the run into cells of time, and all runs of a shape that
/// start in one cell become one span. Two windows are kept in detail: that of the first spans, and that from
/// the focus on.
class Flattener {
 public:
  Flattener(const Recording& recording, const LinkTrack& track, const TrackBudget& budget)
      : recording_(recording), track_(track), budget_(budget) {
    Seconds end;
    Seconds first_stall = never;
    double spans = 0;
    for (const TrackLayer& layer : track.layers) {
      const Shape& shape = recording.shapes[layer.shape];
      const Occurrences& series = recording.series[layer.series];
      end = std::max(end, series.back().start_of(series.back().starts() - 1) + shape.back().end);
      for (const Occurrence& occurrence : series)
        spans += static_cast<double>(occurrence.starts() * shape.size());
      if (!layer.roots.empty())
        first_stall = std::min(first_stall, series.front().start + shape.front().start);
    }
    cell_ = end * 2 / budget.capacity;
    if (spans <= static_cast<double>(budget.capacity)) {
      windows_ = {{{Seconds(), never}}};
    } else {
      windows_ = {window_from({}), window_from(budget.focus.value_or(first_stall))};
    }
  }

  std::vector<Span> spans() {
    for (const TrackLayer& layer : track_.layers) add(layer);
    std::ranges::stable_sort(pieces_, {}, &Span::start);
    SpanTrack track(budget_);
    for (Span& piece : pieces_) track.add_whole(std::move(piece));
    return track.take();
  }

 private:
  static constexpr Seconds never{std::numeric_limits<double>::infinity()};
  using Window = std::pair<Seconds, Seconds>;

  /// Gives the stretch from a time on in which a quarter of the budget's spans start, or a single shape's.
  Window window_from(Seconds time) const {
    const std::size_t room = budget_.capacity / 4;
    std::vector<std::pair<Seconds, std::size_t>> starts;
    for (const TrackLayer& layer : track_.layers) {
      const Shape& shape = recording_.shapes[layer.shape];
      std::size_t spans = 0;
      for (const Occurrence& occurrence : recording_.series[layer.series]) {
        for (std::size_t i = first_start_from(occurrence, 0, shape.back().end, time);
             i < occurrence.starts() && spans <= room; ++i, spans += shape.size())
          starts.emplace_back(occurrence.start_of(i) + shape.front().start, shape.size());
        if (spans > room) break;
      }
    }
    if (starts.empty()) return {never, never};
    std::ranges::sort(starts);
    std::size_t spans = 0;
    const auto last =
        std::ranges::find_if(starts, [&](const auto& start) { return (spans += start.second) > room; });
    return {
        starts.front().first,
        Seconds(std::nextafter((last != starts.end() ? *last : starts.back()).first.value(), never.value()))};
  }

  bool is_in_window(Seconds time) const {
    return std::ranges::any_of(
        windows_, [&](const Window& window) { return window.first <= time && time < window.second; });
  }

  Seconds end_of_cell(Seconds time) const {
    Seconds end = cell_ * (std::floor(time / cell_) + 1);
    for (const Window& window : windows_) end = window.first > time ? std::min(end, window.first) : end;
    return end;
  }

  void add(const TrackLayer& layer) {
    Shape shape = recording_.shapes[layer.shape];
    for (Span& span : shape) span.rename_roots([&](std::size_t place) { return layer.roots[place]; });
    Span whole = shape.front();
    for (const Span& span : std::span(shape).subspan(1)) whole.absorb(span);
    // This gathers the starts that one cell has had so far into one occurrence, from the first to the last.
    Occurrence gathered{.count = 0};
    Seconds last;
    Seconds cell_end;
    const auto flush = [&] {
      if (gathered.count > 0) place(whole, gathered, last);
      gathered.count = 0;
    };
    for (const Occurrence& occurrence : recording_.series[layer.series]) {
      for (std::size_t i = 0; i < occurrence.starts();) {
        const Seconds start = occurrence.start_of(i);
        if (start + whole.start >= cell_end) flush();
        if (gathered.count == 0 && (whole.end - whole.start > cell_ || is_in_window(start + whole.start))) {
          for (const Span& span : shape) place(span, {.start = start, .task = occurrence.task}, start);
          ++i;
          continue;
        }
        if (gathered.count == 0) {
          gathered = {.start = start, .count = 0, .task = occurrence.task};
          cell_end = end_of_cell(start + whole.start);
        }
        const std::size_t next = std::max(i + 1, first_start_from(occurrence, i, whole.start, cell_end));
        gathered.count += next - i;
        i = next;
        if (gathered.task != occurrence.task) gathered.task = no_index;
        last = occurrence.start_of(next - 1);
      }
    }
    flush();
  }

  void place(Span span, const Occurrence& when, Seconds last_start) {
    span.start += when.start;
    span.end += last_start;
    span.scale(static_cast<double>(when.count));
    span.merged *= static_cast<std::int64_t>(when.count);
    if (when.task != no_index) span.task = when.task;
    pieces_.push_back(std::move(span));
  }

  const Recording& recording_;
  const LinkTrack& track_;
  TrackBudget budget_;
  Seconds cell_;
  std::array<Window, 2> windows_;
  std::vector<Span> pieces_;
};

}  // namespace

void coarsen(Occurrences& series, std::size_t most) {
  if (series.size() <= most) return;
  const Seconds cell = (series.back().start - series.front().start) / most;
  const auto cell_of = [&](const Occurrence& each) {
    return cell > Seconds() ? std::floor(each.start / cell) : 0;
  };
  for (const Occurrence& next : std::exchange(series, {})) {
    if (series.empty() || cell_of(series.back()) != cell_of(next)) {
      series.push_back(next);
      continue;
    }
    Occurrence& kept = series.back();
    const std::size_t starts = kept.starts() + next.starts();
    kept = {.start = kept.start,
            .period = (next.start_of(next.starts() - 1) - kept.start) / (starts - 1),
            .count = starts,
            .task = kept.task == next.task ? kept.task : no_index,
            .is_merged = true};
  }
}

std::vector<std::size_t> number_roots(std::vector<Span>& spans) {
  std::vector<std::size_t> roots;
  for (Span& span : spans) span.rename_roots([&](std::size_t root) { return find_or_append(roots, root); });
  return roots;
}

std::vector<Span> Recording::flatten(const LinkTrack& track, const TrackBudget& budget) const {
  return track.layers.empty() ? std::vector<Span>() : Flattener(*this, track, budget).spans();
}

TrackLayer Recording::add_once(std::vector<Span> spans) {
  TrackLayer layer{shapes.size(), series.size(), number_roots(spans)};
  shapes.push_back(std::move(spans));
  series.push_back({Occurrence()});
  return layer;
}

}  // namespace icsim
