// This header is internal: it may change in any release.
#pragma once

#include <span>

#include "icsim/program/program.hpp"
#include "icsim/program/timeline.hpp"

// A step is a few distinct operations, repeated. So a link's track is not a list of spans but a few *layers*.
// Each is a *shape*, which is what the link does in one run of an operation, and a *series*, which says when
// those runs start. A ring all-reduce of 14 rounds in each of 64 layers is one shape and a series of 64
// occurrences, each of 14 rounds. Traffic that was moved live is a shape that occurs once.

namespace icsim {

/// A shape's spans count their times from the start of an occurrence. Their roots, which are the channels
/// that cause their stalls, are indices into TrackLayer::roots.
using Shape = std::vector<Span>;

/// An occurrence says that a shape starts `count` times, one `period` apart, in each of `rounds` rounds.
struct Occurrence {
  Seconds start;
  Seconds period;
  std::size_t count = 1;
  /// This is the time from one round to the next.
  Seconds round;
  std::size_t rounds = 1;
  /// If this is `no_index`, each span of the shape names its own task.
  TaskId task = no_index;
  /// The occurrence stands for several that were too many to keep, and spaces their starts evenly.
  bool is_merged = false;

  std::size_t starts() const { return count * rounds; }
  Seconds start_of(std::size_t index) const {
    return start + round * (index / count) + period * (index % count);
  }
};

/// The occurrences of a series are in order of time.
using Occurrences = std::vector<Occurrence>;

/// Merges neighbouring occurrences until about `most` are left. The number of starts stays the same.
void coarsen(Occurrences& series, std::size_t most);

struct TrackLayer {
  /// These are indices into the recording's `shapes` and `series`.
  std::size_t shape = 0;
  std::size_t series = 0;
  std::vector<std::size_t> roots;
};

struct LinkTrack {
  std::size_t channel = 0;
  std::vector<TrackLayer> layers;
};

/// Says what part a link had in the run's stalls. A *root* causes stalls, by its load or its own buffer. A
/// *victim* stalls for a root that none of its data goes to, and a *backpressured* link for one that some of
/// its data does.
enum class LinkRole : std::uint8_t { root, victim, backpressured, busy };
inline constexpr std::array<std::string_view, 4> link_role_names{"root", "victim", "backpressured", "busy"};

/// A link class holds links of one tier and role whose shares of busy and stalled time are alike.
struct LinkClass {
  LinkRole role = LinkRole::busy;
  /// This is an index into the recording's `stages`, if the links belong to the GPUs of one stage.
  std::size_t stage = no_index;
  std::size_t count = 0;
  /// These are the channels that have tracks. The first stands for the class, and is its most stalled.
  std::vector<std::size_t> members;
};

/// A GPU's timeline has two tracks. The GPU does one thing at a time on `main`, and may communicate `beside`
/// it.
struct GpuTimeline {
  std::vector<Span> main;
  std::vector<Span> beside;
};

/// A GPU class holds GPUs of one stage that spend their time alike.
struct GpuClass {
  struct Member {
    std::size_t device = 0;
    /// This is an index into the recording's `timelines`. GPUs that do exactly the same share one timeline.
    std::size_t timelines = 0;
  };
  std::size_t stage = no_index;
  std::size_t count = 0;
  std::vector<Member> members;
};

/// A stage is a pipeline stage of a workload, or a whole workload that runs beside others.
struct Stage {
  std::string name;
  std::size_t gpus = 0;
  bool is_pipelined = false;
};

/// A note holds what the timeline says of a task, besides its label.
struct TaskNote {
  std::size_t operation = 0;
  Direction direction = Direction::none;
  std::size_t repeats = 1;
  /// The task's stage waited this long for communication just before the task.
  Seconds exposed;
  /// Only a task that joins the replicas has this. It is how long the slowest replica stood still before the
  /// task. The other replicas spend the rest of their idle time waiting for that one.
  std::optional<Seconds> wait_of_slowest;
};

/// A recording holds the whole timeline of a run.
struct Recording {
  std::vector<Shape> shapes;
  std::vector<Occurrences> series;
  std::vector<LinkTrack> links;
  /// The classes of roots come first.
  std::vector<LinkClass> link_classes;
  /// These are indexed like the result's `channels`.
  std::vector<LinkRole> roles;

  std::vector<GpuTimeline> timelines;
  std::vector<GpuClass> gpu_classes;
  std::vector<Stage> stages;
  /// These are indexed by task.
  std::vector<TaskNote> tasks;
  std::vector<Span> critical_path;
  std::vector<LinkEvent> link_events;
  std::vector<GpuEvent> gpu_events;

  /// Gives a track as plain spans within a budget, with their real roots and every sum kept.
  std::vector<Span> flatten(const LinkTrack& track, const TrackBudget& budget) const;
  /// Adds spans that occur once, at their own times.
  TrackLayer add_once(std::vector<Span> spans);
};

/// Turns spans into a shape. It returns the list of their roots, and replaces each root by its index in that
/// list.
std::vector<std::size_t> number_roots(std::vector<Span>& spans);

}  // namespace icsim
