#include "icsim/report/trace.hpp"

#include <fmt/core.h>

#include "icsim/core/text.hpp"
#include "icsim/report/event_text.hpp"
#include "icsim/report/findings.hpp"
#include "icsim/report/json.hpp"

namespace icsim {
namespace {

constexpr int gpu_process = 1;
constexpr int link_process = 2;
/// Long device names can outgrow the room that the span budget leaves.
constexpr std::size_t max_trace_bytes = 19'000'000;

/// Gives a time in microseconds. It is rounded to picoseconds, which keeps the digits few.
double microseconds(Seconds time) { return to_picoseconds(time).real() / 1e6; }

/// Perfetto rounds a slice's start and its length to nanoseconds, each by itself, so slices that touch would
/// cross unless both their ends lie on whole nanoseconds.
double whole_nanoseconds(Seconds time) { return std::round(time.value() * 1e9); }

class Trace {
 public:
  Trace(const Platform& platform, const RunResult& run) : platform_(platform), run_(run) {
    add({{"ph", "M"}, {"name", "process_name"}, {"pid", gpu_process}, {"args", {{"name", "GPUs"}}}});
    add({{"ph", "M"},
         {"name", "process_name"},
         {"pid", link_process},
         {"args", {{"name", "Links (mean sub-link)"}}}});
  }

  void add_event(const EventText& event) {
    add({{"ph", "i"},
         {"s", "g"},
         {"name", event.text},
         {"pid", link_process},
         {"ts", whole_nanoseconds(event.at) / 1e3}});
  }

  /// Takes back the last track whole if it has made the file too large, so that every track's sums stay true.
  void end_track() {
    is_cut_ = is_cut_ || events_.size() > max_trace_bytes;
    if (is_cut_) events_.resize(kept_bytes_);
    kept_bytes_ = events_.size();
  }

  void add_gpu(const GpuTrack& track) {
    name_track(gpu_process, track.device, platform_.device(track.device).name);
    for (const Span& span : track.spans) {
      const std::string name = span.task != no_index ? run_.task_labels[span.task] : "several tasks";
      add(slice(gpu_process, track.device, name, span));
    }
  }

  void add_link(const ChannelUse& use) {
    const std::string name = platform_.channel_name(use.channel);
    name_track(link_process, use.channel, name);
    std::pair<Bytes, Bytes> shown;
    const auto set_levels = [&](Seconds time, std::pair<Bytes, Bytes> levels) {
      if (std::exchange(shown, levels) == levels) return;
      add({{"ph", "C"},
           {"name", name},
           {"pid", link_process},
           {"ts", whole_nanoseconds(time) / 1e3},
           {"args", {{"in_flight_bytes", levels.first}, {"buffer_bytes", levels.second}}}});
    };
    for (auto span = use.spans.begin(); span != use.spans.end(); ++span) {
      const Seconds stalled = span->split[Activity::stall];
      const std::string state =
          stalled == Seconds() ? "sending"
          : span->split[Activity::wire] == Seconds()
              ? "credit stall"
              : fmt::format("credit stall {}", percent(stalled / (span->end - span->start)));
      Json event = slice(link_process, use.channel, state, *span);
      if (span->task != no_index) event["args"]["task"] = run_.task_labels[span->task];
      const auto name_of_root = [&](ChannelId root) {
        return root == use.channel ? "own buffer" : platform_.channel_name(root);
      };
      if (span->stall_root != no_index) event["args"]["cause"] = name_of_root(span->stall_root);
      for (const auto& [root, time] :
           span->other_roots.empty() ? std::vector<ChannelTime>() : span->causes()) {
        // Parallel links share one name, so their times are added up.
        Json& sum = event["args"]["stall_us_by_cause"][name_of_root(root)];
        sum = (sum.is_null() ? 0 : sum.get<double>()) + microseconds(time);
      }
      add(event);
      set_levels(span->start, {span->in_flight, span->buffered});
      if (span + 1 == use.spans.end() || (span + 1)->start > span->end) set_levels(span->end, {});
    }
  }

  std::string finish() {
    std::string note = describe_summarising(run_);
    if (is_cut_) note += " The links of least interest are cut off to keep the file under 20 MB.";
    const Json about{{"description", run_.description},
                     {"platform", platform_.name()},
                     {"summarised", !note.empty()},
                     {"note", trimmed(note)}};
    return fmt::format("{{\"displayTimeUnit\":\"ns\",\"otherData\":{},\"traceEvents\":[\n{}\n]}}\n",
                       dump(about), events_);
  }

 private:
  void add(const Json& event) {
    if (!is_cut_) events_ += (events_.empty() ? "" : ",\n") + dump(event);
  }

  void name_track(int process, std::size_t track, const std::string& name) {
    add({{"ph", "M"},
         {"name", "thread_name"},
         {"pid", process},
         {"tid", track + 1},
         {"args", {{"name", name}}}});
  }

  static Json slice(int process, std::size_t track, const std::string& name, const Span& span) {
    static constexpr std::array<const char*, activities.size()> keys{"compute_us", "startup_us", "wire_us",
                                                                     "credit_stall_us", "waiting_us"};
    Json arguments = Json::object();
    for (std::size_t i = 0; i < keys.size(); ++i) {
      if (span.split.parts.at(i) > Seconds()) arguments[keys.at(i)] = microseconds(span.split.parts.at(i));
    }
    if (span.merged > 1) arguments["merged_spans"] = span.merged;
    const double start = whole_nanoseconds(span.start);
    return {{"ph", "X"},        {"name", name},      {"pid", process},
            {"tid", track + 1}, {"ts", start / 1e3}, {"dur", (whole_nanoseconds(span.end) - start) / 1e3},
            {"args", arguments}};
  }

  const Platform& platform_;
  const RunResult& run_;
  std::string events_;
  std::size_t kept_bytes_ = 0;
  bool is_cut_ = false;
};

}  // namespace

std::string chrome_trace(const Platform& platform, const RunResult& run) {
  Trace trace(platform, run);
  for (const EventText& event : describe_events(platform, run)) trace.add_event(event);
  trace.end_track();
  for (const GpuTrack& track : run.gpus) {
    trace.add_gpu(track);
    trace.end_track();
  }
  for (const ChannelUse* use : run.worst_drawn_channels()) {
    trace.add_link(*use);
    trace.end_track();
  }
  return trace.finish();
}

}  // namespace icsim
