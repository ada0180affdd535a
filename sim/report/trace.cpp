#include "icsim/report/trace.hpp"

#include <fmt/core.h>

#include "icsim/core/text.hpp"
#include "icsim/report/findings.hpp"
#include "icsim/report/json.hpp"

namespace icsim {
namespace {

constexpr int gpu_process = 1;
constexpr int link_process = 2;
/// Long device names can outgrow the room that the span budget leaves.
constexpr std::size_t max_trace_bytes = 19'000'000;

/// Rounded to picoseconds, which keeps the digits few.
double microseconds(Seconds time) { return to_picoseconds(time).real() / 1e6; }

class Trace {
 public:
  Trace(const Platform& platform, const RunResult& run) : platform_(platform), run_(run) {
    add({{"ph", "M"}, {"name", "process_name"}, {"pid", gpu_process}, {"args", {{"name", "GPUs"}}}});
    add({{"ph", "M"},
         {"name", "process_name"},
         {"pid", link_process},
         {"args", {{"name", "Links (mean sub-link)"}}}});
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
           {"ts", microseconds(time)},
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
      if (span->stall_root != no_index) {
        event["args"]["cause"] =
            span->stall_root == use.channel ? "own buffer" : platform_.channel_name(span->stall_root);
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
    is_cut_ = events_.size() > max_trace_bytes;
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
    const double duration = (to_picoseconds(span.end) - to_picoseconds(span.start)).real() / 1e6;
    return {{"ph", "X"},
            {"name", name},
            {"pid", process},
            {"tid", track + 1},
            {"ts", microseconds(span.start)},
            {"dur", duration},
            {"args", arguments}};
  }

  const Platform& platform_;
  const RunResult& run_;
  std::string events_;
  bool is_cut_ = false;
};

}  // namespace

std::string chrome_trace(const Platform& platform, const RunResult& run) {
  Trace trace(platform, run);
  for (const GpuTrack& track : run.gpus) trace.add_gpu(track);
  for (const ChannelUse* use : run.worst_drawn_channels()) trace.add_link(*use);
  return trace.finish();
}

}  // namespace icsim
