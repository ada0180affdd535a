// This header is internal: it may change in any release.
#pragma once

#include <list>

#include "icsim/network/components/live_packets.hpp"
#include "icsim/network/components/memo.hpp"
#include "icsim/network/rate/rate_network.hpp"

namespace icsim::components {

/// Placement handles the streams that are not lumped. It finds the component that each new stream belongs to,
/// and the method that moves it.
///
/// A component that has its links to itself is solved to its end at once, through the memo. It is then
/// *replayed*: its deliveries are put on the clock. A later stream that wants one of those links is an
/// *intruder*, and the two are solved again from the first one's start. After a few intruders the component
/// runs *live* instead, in step with the clock. It moves as rates where they are valid, and otherwise as
/// packets.
class Placement {
 public:
  Placement(RunContext& context, Memo& memo);

  /// Takes the parts that start at this instant, or that a broken reservation began earlier.
  void add(std::vector<TimedStream> streams, bool must_run_live = false);
  void run_ahead() { packets_.run_ahead(); }
  /// Cuts every stream short, and returns the rest of each. With `frees_links`, what is in the fabric no
  /// longer holds its links.
  std::vector<TimedStream> recall(bool frees_links);
  void links_changed(std::span<const std::size_t> links);
  /// Moves whatever is under way as packets for a while, so that the timeline shows single stalls.
  void focus(std::vector<TimedStream> streams);
  /// Adds the counters that are still with the rate network, and gives its timelines.
  Drawings hand_over();
  std::int64_t rate_steps() const { return rates_.steps(); }

 private:
  struct Replay {
    std::vector<TimedStream> streams;
    std::vector<Resource> resources;
    Seconds start;
    PlacedSolution placed;
    std::size_t intruders = 0;
  };
  using Replays = std::list<std::shared_ptr<Replay>>;

  struct Group {
    std::vector<TimedStream> streams;
    std::size_t intruders = 0;
    bool meets_packets = false;
    bool meets_rates = false;
  };

  bool judge(std::span<const TimedStream> streams, bool is_beside_long);
  void withdraw(Replays::iterator replay, std::vector<TimedStream>& into);
  std::vector<TimedStream> withdraw_all();
  std::string_view why_packets(const Group& group, bool& is_mixed);
  void place(Group group, bool must_run_live);
  bool try_replay(const Group& group, std::string_view obstacle);
  void record(const Replay& replay);
  void end_replay(Replays::iterator replay);
  void move_as_rates(const std::vector<TimedStream>& streams);
  void move_as_packets(std::vector<TimedStream> streams);
  void recall_rates(std::span<rate::Wire* const> wires, std::vector<TimedStream>& into, bool frees_links);
  void leave_rates(std::size_t tag);
  void review_packets();

  RunContext& context_;
  Memo& memo_;
  Replays replays_;
  /// This maps a hash of a replay's solution and channels to its series in the TrackRecorder.
  std::unordered_map<std::uint64_t, std::size_t> series_;
  /// For each resource, these give the replay that holds it and the number of streams that cross it as live
  /// rates.
  std::vector<std::optional<Replays::iterator>> replay_on_;
  std::vector<std::uint32_t> rates_on_;
  std::unordered_map<std::size_t, const Route*> rate_routes_;
  rate::RateNetwork rates_;
  LivePackets packets_;
  BlurAllowance blur_;
  /// Live packets are not handed over to rates before this time. They are never handed over if they could
  /// deadlock.
  Seconds keeps_packets_until_;
  bool could_deadlock_ = false;
  std::optional<Seconds> next_review_;
  std::size_t rate_work_counted_ = 0;
};

}  // namespace icsim::components
