#include <algorithm>
#include <utility>

#include "icsim/trace/launch_order.hpp"
#include "icsim/trace/stream_waits.hpp"

// A profile says when each operation ran, but not what it waited for. This file infers that, so that the
// recorded times come out again when nothing changes, and the right things move when a collective takes
// longer or shorter. docs/traces.md lists the rules.
namespace icsim::trace {
namespace {

/// Older files round their times to microseconds.
constexpr Seconds rounding{1.001e-6};
/// An idle GPU starts a kernel about this soon after its launch returns.
constexpr Seconds launch_latency{10e-6};
/// The clocks of a host and its GPU agree within this.
constexpr Seconds clock_slack{20e-6};
/// A wait ends within this time of the operation that it waited for.
constexpr Seconds wake_up{50e-6};
/// The kernels of a busy stream follow each other within the first time. Up to the second, a gap between them
/// can have other causes than a wait.
constexpr Seconds back_to_back{2e-6};
constexpr Seconds chance_gap{20e-6};
/// A launch that finds room in the driver's queue takes about this long.
constexpr Seconds free_launch{5e-6};
/// While the driver's queue is full, one launch in this many becomes a host anchor, which ties the host to
/// the GPU.
constexpr std::size_t blocked_launches_per_anchor = 64;

/// A NodeWriter goes through a profile in the host's order, and writes a node for each operation and each
/// wait of the host.
class NodeWriter {
 public:
  NodeWriter(Profile& profile, RankTrace& rank)
      : profile_(profile),
        rank_(rank),
        issues_(sort_by_launch(profile)),
        is_blocked_(find_blocked_launches(profile)),
        waits_unrecorded_(waits_unrecorded(profile)),
        finder_(profile, rank),
        streams_(profile.stream_devices.size()) {}

  void write() {
    const std::vector<const HostCall*> waits = list_waits();
    rank_.nodes.reserve(issues_.size() + waits.size() + issues_.size() / blocked_launches_per_anchor);
    auto wait = waits.begin();
    for (std::size_t i = 0; i < issues_.size(); ++i) {
      // A copy's call is one of the waits, and comes after the copy itself even if it took no time.
      const Seconds now = issues_[i];
      for (; wait != waits.end() && (*wait)->end <= now && !launches(**wait, i); ++wait) add_wait(**wait);
      add_operation(i);
    }
    finder_.guess_groups();
    if (has_guessed_)
      rank_.notes.emplace_back(
          "A profile does not say which collective a stream waits for, so that is inferred from their order; "
          "it "
          "matters most on a much slower fabric.");
    if (waits_unrecorded_)
      rank_.notes.emplace_back(
          "The host launches again just as its collectives end, so it is taken to wait for the GPU there.");
  }

 private:
  struct Thread {
    Index last_operation = no_place;
    Index last_compute = no_place;
    StreamWaits stream_waits;
    /// The thread's compute stream waits for these nodes, and so does whatever the thread launches until it
    /// computes again.
    std::vector<Index> awaited;
  };

  const TraceNode& node(Index place) const { return rank_.nodes[place]; }
  bool launches(const HostCall& call, std::size_t operation) const {
    const Index launch = profile_.operations[operation].launch;
    return launch != no_place && &profile_.host_calls[launch] == &call;
  }

  /// A copy to or from pageable memory holds the host until the stream has come to it.
  bool holds_host(const GpuOperation& copy, const HostCall& call) const {
    if (call.kind != HostCall::Kind::copy || is_blocked_[copy.launch] || copy.start > call.end + clock_slack)
      return false;
    const std::string& name = profile_.names[copy.name];
    return name.find("Pageable") != std::string::npos || call.end - call.start > wake_up;
  }

  std::vector<const HostCall*> list_waits() {
    std::vector<const HostCall*> waits;
    for (const HostCall& call : profile_.host_calls) {
      if (call.kind >= HostCall::Kind::stream_wait) waits.push_back(&call);
      has_stream_waits_ = has_stream_waits_ || call.kind == HostCall::Kind::stream_wait;
    }
    for (const GpuOperation& operation : profile_.operations) {
      if (operation.launch == no_place) continue;
      const HostCall& call = profile_.host_calls[operation.launch];
      threads_[call.thread];
      if (holds_host(operation, call)) waits.push_back(&call);
    }
    // A thread that launches nothing, such as NCCL's watchdog, holds nothing up.
    std::erase_if(waits, [&](const HostCall* call) { return !threads_.contains(call->thread); });
    std::ranges::stable_sort(waits, {}, &HostCall::end);
    return waits;
  }

  /// Gives the operation, among those added so far on any stream, that ended last between two times.
  Index last_to_end(Seconds after, Seconds until) const {
    Index last = no_place;
    for (const std::vector<Index>& stream : streams_) {
      const auto later =
          std::ranges::upper_bound(stream, until, {}, [&](Index each) { return node(each).end(); });
      if (later == stream.begin() || node(*(later - 1)).end() <= after) continue;
      last = *(later - 1);
      after = node(last).end();
    }
    return last;
  }

  /// Makes the next node follow another, unless the recording shows that it did not.
  bool follow(Index earlier, Seconds by) {
    if (earlier == no_place || node(earlier).end() > by) return false;
    if (std::ranges::count(predecessors_, earlier) == 0) predecessors_.push_back(earlier);
    return true;
  }

  Seconds ready_time(Seconds host) const {
    for (const Index earlier : predecessors_) host = std::max(host, node(earlier).end());
    return host;
  }

  /// Nobody needs to wait again for a collective that has been waited for, or for those before it on its
  /// stream.
  void settle(Index awaited) {
    std::erase_if(unawaited_,
                  [&](Index each) { return each <= awaited && node(each).stream == node(awaited).stream; });
  }

  /// A wait in the file names no event. PyTorch waits once for each collective, mostly in their order, so it
  /// is taken to be for the oldest that nobody has waited for.
  void resolve_waits(Thread& thread, std::size_t count, Seconds by) {
    for (; count > 0; --count) {
      const auto oldest =
          std::ranges::find_if(unawaited_, [&](Index each) { return node(each).end() <= by; });
      if (oldest == unawaited_.end()) break;
      thread.awaited.push_back(*oldest);
      has_guessed_ = true;
      settle(*oldest);
    }
    for (const Index earlier : thread.awaited) follow(earlier, by);
  }

  /// Appends a node. `host` is the time from which the host let it start, if that is known.
  Index add(TraceNode added, std::optional<Seconds> host) {
    if (predecessors_.empty()) host = added.start;
    const Seconds ready = ready_time(host.value_or(rank_.first_start));
    added.delay = std::max(Seconds(), added.start - ready);
    added.host_time = rank_.first_start;
    if (host) {
      // Another thread may have launched this before the last wait ended.
      const auto later = std::ranges::upper_bound(anchors_, *host + rounding, {},
                                                  [&](Index each) { return node(each).end(); });
      const Index anchor = later != anchors_.begin() ? *(later - 1) : no_place;
      added.host_anchor = anchor;
      added.host_time = *host - blocked_since_anchor_ - (anchor != no_place ? node(anchor).end() : Seconds());
    }
    for (const Index earlier : predecessors_) rank_.predecessors.push_back(earlier);
    predecessors_.clear();
    return rank_.add(added);
  }

  /// Adds a host anchor: the host began at `from` to wait for the nodes in `predecessors_`, and went on at
  /// `until`.
  void add_anchor(Seconds from, Seconds until) {
    if (predecessors_.empty()) return;
    for (const Index earlier : predecessors_) settle(earlier);
    if (!anchors_.empty()) until = std::max(until, node(anchors_.back()).end());
    anchors_.push_back(add({.start = ready_time(until), .kind = TraceNode::Kind::host}, from));
    blocked_since_anchor_ = {};
  }

  void add_wait(const HostCall& call) {
    Thread& thread = threads_[call.thread];
    if (call.kind == HostCall::Kind::event_record) return thread.stream_waits.note_record(call);
    if (call.kind == HostCall::Kind::stream_wait) {
      const auto known = profile_.waiting_streams.find(call.correlation);
      return thread.stream_waits.note_wait(
          call, finder_.is_inside_operator(call),
          known != profile_.waiting_streams.end() ? std::optional(known->second) : std::nullopt);
    }
    const Seconds by = call.end + clock_slack;
    if (call.kind == HostCall::Kind::device_sync) {
      for (const std::vector<Index>& stream : streams_) follow(stream.empty() ? no_place : stream.back(), by);
    } else if (call.kind != HostCall::Kind::event_sync) {
      follow(call.kind == HostCall::Kind::copy ? thread.last_operation : thread.last_compute, by);
      if (thread.last_compute != no_place) follow(streams_[node(thread.last_compute).stream].back(), by);
      resolve_waits(thread, thread.stream_waits.take(std::nullopt).collectives, by);
    }
    // The call names no stream. If it lasted longer than the known nodes explain, it waited for whatever
    // ended last during it.
    if (const Seconds ready = ready_time(call.start); predecessors_.empty() || ready < call.end - wake_up)
      follow(last_to_end(std::max(ready, call.end - wake_up * 20), call.end + rounding), by);
    add_anchor(call.start, call.end);
  }

  void pass_full_queue(std::size_t place, const HostCall& launch) {
    const auto is_blocked = [&](const GpuOperation& next) {
      return next.launch != no_place && is_blocked_[next.launch];
    };
    const auto next = profile_.operations.begin() + static_cast<std::ptrdiff_t>(place + 1);
    const auto soon = std::min<std::ptrdiff_t>(blocked_launches_per_anchor, profile_.operations.end() - next);
    if (++blocked_launches_ % blocked_launches_per_anchor != 0 &&
        std::any_of(next, next + soon, is_blocked)) {
      blocked_since_anchor_ += launch.end - launch.start - free_launch;
      return;
    }
    follow(last_to_end(launch.start, launch.end), launch.end);
    add_anchor(launch.start, launch.end);
  }

  void pass_unrecorded_wait(const GpuOperation& operation, const HostCall& launch) {
    const Seconds by = std::min(launch.start + clock_slack, operation.start + rounding);
    const Index last = last_to_end(launch.start - clock_slack - rounding, by);
    if (last == no_place || (!anchors_.empty() && anchors_.back() > last) ||
        !is_prompted_by({node(last).start, node(last).end()}, launch.start, last_launch_))
      return;
    follow(last, by);
    add_anchor(std::max(last_launch_, node(last).start), node(last).end());
  }

  /// Gives the time from which the host let an operation start.
  Seconds pass_launch(std::size_t place, const HostCall& launch) {
    const GpuOperation& operation = profile_.operations[place];
    if (is_blocked_[operation.launch]) pass_full_queue(place, launch);
    if (waits_unrecorded_) pass_unrecorded_wait(operation, launch);
    last_launch_ = launch.start;
    return std::min(operation.start,
                    (holds_host(operation, launch) ? launch.start : launch.end) + launch_latency);
  }

  /// An operation that started late, just after one on another stream had ended, waited for that one.
  Index cause_of_lateness(const GpuOperation& operation, Seconds ready, bool may_wait) const {
    if (operation.start - ready <= (may_wait ? back_to_back : chance_gap)) return no_place;
    const bool is_launched = operation.launch != no_place;
    return last_to_end(is_launched && !may_wait ? std::max(ready, operation.start - wake_up) : ready,
                       operation.start + rounding);
  }

  void follow_other_streams(const GpuOperation& operation, Thread& thread, Seconds host, bool may_wait) {
    const Seconds by = operation.start + rounding;
    const bool has_wait = !thread.stream_waits.empty();
    const StreamWaits::Taken taken = thread.stream_waits.take(operation.stream);
    for (const Index kernel : taken.kernels) follow(kernel, by);
    std::size_t waits = taken.collectives;
    const Index current = thread.last_compute;
    const bool is_aside = current != no_place && node(current).stream != operation.stream;
    const bool communicates = operation.kind == TraceNode::Kind::communication;
    // Work on another stream than the thread's current one first waits for what the thread computed.
    const bool forks = is_aside && (communicates || (waits > 0 && unawaited_.empty()));
    if (forks && follow(streams_[node(current).stream].back(), by) && !taken.is_last_explained && waits > 0)
      --waits;
    const Index cause = cause_of_lateness(operation, ready_time(host), may_wait || has_wait);
    if (follow(cause, by) && std::ranges::count(unawaited_, cause) > 0) {
      settle(cause);
      if (waits > 0) thread.awaited.push_back(cause);
      waits -= std::min<std::size_t>(waits, 1);
    }
    resolve_waits(thread, waits, by);
    if (!communicates) thread.awaited.clear();
  }

  void add_operation(std::size_t place) {
    const GpuOperation& operation = profile_.operations[place];
    const HostCall* launch = operation.launch != no_place ? &profile_.host_calls[operation.launch] : nullptr;
    const std::optional<Seconds> host =
        launch != nullptr ? std::optional(pass_launch(place, *launch)) : std::nullopt;
    std::vector<Index>& stream = streams_[operation.stream];
    Seconds start = operation.start;
    if (!stream.empty()) {
      follow(stream.back(), max_simulated_time);
      if (operation.kind != TraceNode::Kind::communication) settle(stream.back());
      // A kernel may begin while the one before it finishes, and only the rest of it then takes time.
      start = std::max(start, node(stream.back()).end());
    }
    Thread unknown;
    const bool is_in_graph = launch != nullptr && launch->kind == HostCall::Kind::graph_launch;
    const bool is_first_of_launch = launch != nullptr && std::exchange(last_call_, launch) != launch;
    Thread& thread = is_first_of_launch ? threads_[launch->thread] : unknown;
    follow_other_streams(operation, thread, host.value_or(rank_.first_start - wake_up),
                         launch == nullptr || is_in_graph || !has_stream_waits_);
    const bool communicates = operation.kind == TraceNode::Kind::communication;
    if (communicates) finder_.add_calls(operation);
    stream.push_back(add({.start = start,
                          .duration = std::max(Seconds(), operation.end - start),
                          .name = operation.name,
                          .stream = operation.stream,
                          .kind = operation.kind},
                         host));
    if (communicates && has_stream_waits_) unawaited_.push_back(stream.back());
    if (unawaited_.size() > most_unawaited) unawaited_.pop_front();
    if (launch == nullptr) return;
    Thread& launcher = threads_[launch->thread];
    launcher.last_operation = stream.back();
    launcher.stream_waits.note_launch(stream.back(), node(stream.back()));
    if (!communicates) launcher.last_compute = stream.back();
  }

  static constexpr std::size_t most_unawaited = 1024;

  const Profile& profile_;
  RankTrace& rank_;
  std::vector<Seconds> issues_;
  std::vector<bool> is_blocked_;
  bool waits_unrecorded_;
  bool has_stream_waits_ = false;
  bool has_guessed_ = false;
  CallFinder finder_;
  /// These are the nodes of each stream so far.
  std::vector<std::vector<Index>> streams_;
  std::map<Index, Thread> threads_;
  /// The next node follows these.
  std::vector<Index> predecessors_;
  /// Nobody has waited for these collectives yet. The oldest is first.
  std::deque<Index> unawaited_;
  std::vector<Index> anchors_;
  /// The host has waited this long on a full queue since its last anchor. That does not count as the host's
  /// own time.
  Seconds blocked_since_anchor_;
  std::size_t blocked_launches_ = 0;
  Seconds last_launch_ = max_simulated_time * -1;
  const HostCall* last_call_ = nullptr;
};

}  // namespace

void add_nodes(Profile& profile, RankTrace& rank) { NodeWriter(profile, rank).write(); }

}  // namespace icsim::trace
