// This header is internal: it may change in any release.
#pragma once

#include <deque>
#include <span>

#include "icsim/program/program.hpp"

// A *replay* is a run of a recorded trace. These types say what the trace held, and where its time went in
// the recording and in the replay.
namespace icsim {

/// A trace's ranks communicate by these calls. The first are the operations of `Op`, in its order.
enum class CallKind : std::uint8_t {
  all_reduce,
  all_gather,
  reduce_scatter,
  all_to_all,
  broadcast,
  reduce,
  send_recv,
  send,
  recv,
  gather,
  scatter,
  barrier,
  unknown
};
inline constexpr std::array<std::string_view, 13> call_names{
    "all_reduce", "all_gather", "reduce_scatter", "all_to_all", "broadcast", "reduce", "send_recv",
    "send",       "recv",       "gather",         "scatter",    "barrier",   "unknown"};
inline std::string_view name_of(CallKind kind) { return call_names.at(static_cast<std::size_t>(kind)); }
inline bool is_message(CallKind kind) { return kind == CallKind::send || kind == CallKind::recv; }

/// This is where one rank's time went. Each instant counts once, for the first of these that was under way.
struct RankTimes {
  enum Part : std::uint8_t { compute, transfer, not_simulated, waiting, idle };
  static constexpr std::array<std::string_view, 5> names{"compute", "transfer", "not_simulated", "waiting",
                                                         "idle"};
  std::array<Seconds, names.size()> parts{};
  /// The rank's transfers went on for this long beside its compute.
  Seconds hidden_transfer;
  /// This sums, over the collectives to which the rank came last, how long the others waited on average.
  Seconds caused_wait;
};

/// An account has the times of each rank that has a file, in the order of the ranks.
struct ReplayAccount {
  std::vector<RankTimes> ranks;

  RankTimes mean() const;
  /// Gives the indices in `ranks` of those that stand out for keeping the others waiting, with the worst
  /// first.
  std::vector<std::size_t> stragglers() const;
};

/// Works out an account from when each rank computed, and when it entered and left each collective.
class ReplayAccountant {
 public:
  struct Visit {
    std::size_t rank = 0;
    Seconds arrival;
    Seconds end;
  };
  /// A *meeting* is a collective or a message, with the calls of all its ranks.
  struct Meeting {
    bool is_collective = true;
    bool is_simulated = true;
    /// The first rank, which is the sender, does not wait for the second.
    bool is_eager = false;
  };

  explicit ReplayAccountant(std::size_t ranks) : edges_(ranks), account_{std::vector<RankTimes>(ranks)} {}

  void add(std::size_t rank, RankTimes::Part part, Seconds start, Seconds end);
  /// Adds a meeting. Data moves from the moment at which the last rank arrives, and until then the others
  /// wait.
  void add(const Meeting& meeting, std::span<const Visit> visits);
  ReplayAccount finish(Seconds start, Seconds end);

 private:
  struct Edge {
    Seconds at;
    RankTimes::Part part = RankTimes::idle;
    bool opens = false;
  };
  std::vector<std::vector<Edge>> edges_;
  ReplayAccount account_;
};

struct ReplayResult {
  /// This is what the file of one rank holds.
  struct Rank {
    std::size_t rank = 0;
    std::size_t device = 0;
    /// These are the sums of the rank's recorded compute times and of its calls' input sizes.
    Seconds compute;
    Bytes bytes;
    /// These count the rank's calls of each kind, and those of its calls that have no size.
    std::array<std::size_t, call_names.size()> calls{};
    std::size_t unsized = 0;
    /// The rank's calls that are not simulated took this long in the recording.
    Seconds not_simulated;
  };

  std::size_t world_size = 0;
  std::vector<Rank> ranks;
  /// The files are sampled, and do not describe the job.
  bool is_sampled = false;
  /// This runs from the first kernel's start to the last one's end, with the ranks' clocks aligned.
  std::optional<Seconds> recorded_time;
  /// A trace without a timeline has no account of its recording.
  std::optional<ReplayAccount> recorded;
  ReplayAccount replayed;
};

/// This ties the tasks of a trace's program to its ranks. Task numbers count from the trace's first task.
struct Replay {
  struct Meeting : ReplayAccountant::Meeting {
    TaskId task = 0;
    /// Each rank arrives at the end of a task of its own.
    std::vector<std::pair<std::size_t, TaskId>> arrivals;
  };

  /// The result's `replayed` account is still empty here, since only a run can fill it in.
  ReplayResult result;
  std::vector<Meeting> meetings;
  /// The tasks of each rank end at its entry, and begin at the previous rank's. The meetings' tasks come
  /// before them all.
  std::vector<TaskId> task_ends;
  /// The scenario has these values, which a relief changes.
  double scale = 1;
  double host_scale = 1;
  std::vector<std::size_t> without;
  /// These ranks send or receive messages, so no other rank can stand for them.
  std::vector<bool> has_messages;
  /// This owns the strings that Task::operation points into.
  std::deque<std::string> operation_names;
};

}  // namespace icsim
