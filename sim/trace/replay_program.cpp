#include "icsim/trace/replay_program.hpp"

#include <algorithm>
#include <map>
#include <set>

#include <fmt/core.h>

#include "icsim/core/text.hpp"
#include "icsim/trace/stand_ins.hpp"

namespace icsim::trace {
namespace {

/// Counts the followers of each node that a kernel depends on. A replay ends with its last kernel, so it
/// leaves out the other nodes, which get no count.
std::vector<std::optional<std::uint8_t>> count_followers(const RankTrace& file) {
  std::vector<std::optional<std::uint8_t>> followers(file.nodes.size());
  const auto follow = [&](Index earlier) {
    followers[earlier] = std::min(followers[earlier].value_or(0) + 1, 2);
  };
  for (std::size_t i = file.nodes.size(); i-- > 0;) {
    if (file.nodes[i].is_kernel()) followers[i] = followers[i].value_or(0);
    if (!followers[i]) continue;
    std::ranges::for_each(file.predecessors_of(i), follow);
    if (file.nodes[i].host_anchor != no_place) follow(file.nodes[i].host_anchor);
  }
  return followers;
}

/// The timeline shows the stream that computes most as the GPU's own lane, and the others beside it.
std::uint16_t main_stream(const RankTrace& file) {
  std::map<std::uint16_t, Seconds> busy{{0, Seconds()}};
  for (const TraceNode& node : file.nodes) {
    if (node.kind == TraceNode::Kind::kernel) busy[node.stream] += node.duration;
  }
  return std::ranges::max_element(busy, {}, [](const auto& entry) { return entry.second; })->first;
}

class ProgramWriter {
 public:
  ProgramWriter(const Job& job, const ReplayOptions& options)
      : job_(job),
        options_(options),
        matching_(match_calls(job, options.gpus.size())),
        places_(replayed_places()),
        stand_ins_(ranks_at(places_), options.gpus.size()),
        meetings_of_(job.files.size()) {}

  Program write() {
    *replay_ = {
        summarise(job_, matching_, places_), {}, {}, options_.scale, options_.host_scale, options_.without};
    std::size_t nodes = 0;
    start_ = max_simulated_time;
    for (const std::size_t place : places_) {
      nodes += job_[place].nodes.size();
      start_ = std::min(start_, job_[place].first_start + matching_.clock_offsets[place]);
      main_streams_[place] = main_stream(job_[place]);
      replay_->result.ranks[program_.groups.size()].device = options_.gpus[job_.ranks[place]];
      program_.groups.push_back(gpus_of(stand_ins_.ranks_like(job_.ranks[place])));
      replay_->has_messages.push_back(has_messages(place));
    }
    longest_run_ = (nodes + options_.most_single_nodes - 1) / options_.most_single_nodes;
    for (const Meeting& meeting : matching_.meetings) add_meeting(meeting);
    for (std::size_t i = 0; i < places_.size(); ++i) add_rank(i);
    refuse_deadlock();
    add_remarks(job_, matching_, replay_->result, program_);
    if (longest_run_ > 1)
      program_.notes.emplace_back(
          "The trace is long, so the timeline joins runs of kernels, and shows the gaps in a run before it.");
    program_.replay = replay_;
    return std::move(program_);
  }

 private:
  bool has_messages(std::size_t place) const {
    return std::ranges::any_of(job_[place].calls, [](const Call& call) {
      return is_message(call.kind) || (call.kind == CallKind::send_recv && !call.is_cut_off);
    });
  }

  std::vector<std::size_t> replayed_places() const {
    std::vector<std::size_t> places;
    for (const std::size_t rank : options_.without) {
      const std::optional<std::size_t> place = job_.place_of(rank);
      if (!place) reject(options_.without_at, fmt::format("without: no file is of rank {}; remove it", rank));
      if (has_messages(*place))
        reject(options_.without_at,
               fmt::format("without: rank {} sends or receives, as a stage of a pipeline does, so "
                           "no other rank is like it; speed it up with an event instead",
                           rank));
    }
    for (std::size_t place = 0; place < job_.ranks.size(); ++place) {
      if (std::ranges::count(options_.without, job_.ranks[place]) == 0) places.push_back(place);
    }
    if (places.empty()) reject(options_.without_at, "without: no rank is left to replay");
    return places;
  }

  std::vector<std::size_t> ranks_at(std::vector<std::size_t> places) const {
    for (std::size_t& place : places) place = job_.ranks[place];
    return places;
  }

  std::vector<std::size_t> gpus_of(std::vector<std::size_t> ranks) const {
    for (std::size_t& rank : ranks) rank = options_.gpus[rank];
    return ranks;
  }

  /// Gives the program's group for a meeting, with its copies.
  GroupId group_of(const Meeting& meeting) {
    const auto [entry, is_new] =
        groups_.try_emplace({meeting.group, meeting.is_collective}, program_.groups.size());
    const std::vector<std::size_t>& ranks = matching_.groups[meeting.group].ranks;
    if (is_new)
      program_.groups.push_back(gpus_of(!meeting.is_collective
                                            ? stand_ins_.with_like_pairs(ranks[0], ranks[1])
                                            : stand_ins_.with_copies(ranks)));
    return entry->second;
  }

  /// Stalls are reported for each kind of collective in each process group.
  std::string_view operation_of(const Meeting& meeting) {
    const ProcessGroup& group = matching_.groups[meeting.group];
    const bool names_group = group.size < matching_.world_size && !group.name.empty();
    const std::string name =
        std::string(name_of(meeting.kind)) + (names_group ? " in group " + printable(group.name) : "");
    std::string_view& view = operations_[name];
    if (view.empty()) view = replay_->operation_names.emplace_back(name);
    return view;
  }

  void add_meeting(const Meeting& meeting) {
    const auto is_replayed = [&](const Party& party) { return main_streams_.contains(party.place); };
    const auto first = std::ranges::find_if(meeting.parties, is_replayed);
    if (first == meeting.parties.end()) return;
    const GroupId group = group_of(meeting);
    Task task{.operation = operation_of(meeting),
              .overlaps = job_[first->place].nodes[first->node].stream != main_streams_[first->place]};
    if (meeting.is_simulated) {
      const ProcessGroup& members = matching_.groups[meeting.group];
      Collective collective = collective_of(meeting, members, job_);
      collective.group = group;
      collective.copies = program_.groups[group].size() / members.ranks.size();
      // The engine plans a collective once for all that share its sizes.
      if (auto& totals = collective.matrix_totals)
        totals = matrices_.try_emplace(*totals, totals).first->second;
      task.label = fmt::format("{} of {}", task.operation, to_text(collective.size));
      task.work = std::move(collective);
    } else {
      task.label = fmt::format("{}, as recorded", task.operation);
      task.work =
          Pause{.group = group, .time = shortest_time(job_, meeting), .role = Pause::Role::recorded_transfer};
    }
    for (const Party& party : meeting.parties) {
      if (party.leaves_early) early_leavers_.emplace(party.place, party.node);
      if (is_replayed(party)) meetings_of_[party.place].emplace(party.node, replay_->meetings.size());
    }
    replay_->meetings.push_back({meeting, program_.tasks.size()});
    senders_.push_back(meeting.parties.front().place);
    program_.tasks.push_back(std::move(task));
  }

  /// Gives a task that starts by a node's rule.
  Task task_for(std::size_t place, std::size_t number, const std::vector<TaskId>& tasks) const {
    const RankTrace& file = job_[place];
    const TraceNode& node = file.nodes[number];
    Task task{.label = node.kind == TraceNode::Kind::host ? "host" : file.names[node.name],
              .not_before = host_time(place, node),
              .operation = "compute",
              .overlaps = node.stream != main_streams_.at(place) && node.kind != TraceNode::Kind::host,
              .delay = node.delay * options_.host_scale};
    for (const Index earlier : file.predecessors_of(number)) {
      const auto [first, last] = meetings_of_[place].equal_range(earlier);
      // A message is *eager* if its sender does not wait for the receiver, which may therefore arrive after
      // the message has.
      const auto is_eager = [&](const auto& entry) { return replay_->meetings[entry.second].is_eager; };
      const bool leaves_early = early_leavers_.contains({place, earlier});
      if (first == last || leaves_early || std::any_of(first, last, is_eager))
        task.after.push_back(tasks[earlier]);
      if (leaves_early) continue;
      std::for_each(first, last, [&](const auto& entry) { task.after.push_back(entry.second); });
    }
    if (node.host_anchor != no_place) task.after.push_back(task.counts_from.emplace(tasks[node.host_anchor]));
    return task;
  }

  Seconds host_time(std::size_t place, const TraceNode& node) const {
    const Seconds origin = node.host_anchor != no_place ? Seconds() : start_ - matching_.clock_offsets[place];
    return std::max(Seconds(), node.host_time - origin) * options_.host_scale;
  }

  Seconds time_of(const TraceNode& node) const {
    return node.duration * (node.kind == TraceNode::Kind::kernel ? options_.scale : 1);
  }

  /// Lengthens a task by the next kernel of its stream, so that it ends when the two would.
  void join(Task& run, std::size_t place, const TraceNode& node) const {
    std::optional<Seconds>& time = std::get<Compute>(run.work).time;
    run.not_before = std::max(run.not_before, host_time(place, node) - run.delay - time.value_or(Seconds()));
    run.delay += node.delay * options_.host_scale;
    time = time.value_or(Seconds()) + time_of(node);
    run.label = "several kernels";
  }

  void arrive(std::size_t rank, Index node, TaskId arrival) {
    const auto [first, last] = meetings_of_[places_[rank]].equal_range(node);
    for (auto entry = first; entry != last; ++entry) {
      Replay::Meeting& meeting = replay_->meetings[entry->second];
      const bool leads = senders_[entry->second] == places_[rank];
      if (!early_leavers_.contains({places_[rank], node}))
        meeting.arrivals.emplace(leads ? meeting.arrivals.begin() : meeting.arrivals.end(), rank, arrival);
      if (leads || !meeting.is_eager) program_.tasks[meeting.task].after.push_back(arrival);
    }
  }

  void add_rank(std::size_t rank) {
    const std::size_t place = places_[rank];
    const RankTrace& file = job_[place];
    const std::vector<std::optional<std::uint8_t>> followers = count_followers(file);
    std::vector<TaskId> tasks(file.nodes.size());
    std::map<TaskId, std::size_t> run_lengths;
    const auto computes = [](const TraceNode& node) { return node.kind <= TraceNode::Kind::copy; };
    for (Index i = 0; i < file.nodes.size(); ++i) {
      if (!followers[i]) continue;
      const TraceNode& node = file.nodes[i];
      if (const std::span<const Index> earlier = file.predecessors_of(i);
          longest_run_ > 1 && earlier.size() == 1) {
        const TraceNode& last = file.nodes[earlier.front()];
        if (computes(node) && computes(last) && last.stream == node.stream &&
            last.host_anchor == node.host_anchor && followers[earlier.front()] == 1 &&
            ++run_lengths[tasks[earlier.front()]] < longest_run_) {
          join(program_.tasks[tasks[i] = tasks[earlier.front()]], place, node);
          continue;
        }
      }
      Task task = task_for(place, i, tasks);
      tasks[i] = program_.tasks.size();
      if (computes(node)) {
        task.work = Compute{.group = rank,
                            .time = time_of(node),
                            .is_recorded = true,
                            .queue = file.has_timeline ? std::nullopt : std::optional(node.stream)};
      } else {
        const bool leaves_early = early_leavers_.contains({place, i});
        task.work = Pause{.group = rank,
                          .time = leaves_early ? node.duration : Seconds(),
                          .role = leaves_early ? Pause::Role::recorded_transfer : Pause::Role::arrival};
        arrive(rank, i, tasks[i]);
      }
      program_.tasks.push_back(std::move(task));
    }
    replay_->task_ends.push_back(program_.tasks.size());
  }

  /// Ranks that enter two collectives in opposite orders wait for each other for ever.
  void refuse_deadlock() const {
    const std::vector<Task>& tasks = program_.tasks;
    std::vector<std::vector<TaskId>> followers(tasks.size());
    std::vector<std::size_t> waits;
    std::vector<TaskId> ready;
    for (TaskId id = 0; id < tasks.size(); ++id) {
      if (waits.emplace_back(tasks[id].after.size()) == 0) ready.push_back(id);
      for (const TaskId earlier : tasks[id].after) followers[earlier].push_back(id);
    }
    for (std::size_t i = 0; i < ready.size(); ++i)
      std::ranges::copy_if(followers[ready[i]], std::back_inserter(ready),
                           [&](TaskId id) { return --waits[id] == 0; });
    if (ready.size() == tasks.size()) return;
    const auto is_stuck = [&](TaskId id) { return waits[id] > 0; };
    const auto awaited = [&](TaskId id) { return *std::ranges::find_if(tasks[id].after, is_stuck); };
    std::vector<std::string> steps;
    for (const TaskId id : cycle_from(std::ranges::max_element(waits) - waits.begin(), awaited)) {
      if (id >= replay_->meetings.size()) continue;
      const auto late =
          std::ranges::upper_bound(replay_->task_ends, awaited(id)) - replay_->task_ends.begin();
      steps.push_back(fmt::format("the {} waits for rank {}", tasks[id].label, job_.ranks[places_[late]]));
    }
    throw Error(
        ExitStatus::cannot_finish,
        fmt::format("{}: deadlock: the ranks wait for each other in a cycle, in which each is held up by the "
                    "next call: {}",
                    to_text(job_[0].file), join_some(steps, 8, "; ")));
  }

  const Job& job_;
  const ReplayOptions& options_;
  Matching matching_;
  /// These are the places of the files that are replayed.
  std::vector<std::size_t> places_;
  StandIns stand_ins_;
  std::map<std::size_t, std::uint16_t> main_streams_;
  /// For the rank at each place, this maps its nodes to their meetings. A meeting's number is also that of
  /// its task.
  std::vector<std::multimap<Index, std::size_t>> meetings_of_;
  /// These nodes, each with its rank's place, keep their recorded times and do not wait for the rest of their
  /// collectives.
  std::set<std::pair<std::size_t, Index>> early_leavers_;
  /// This is the place of each meeting's first party, which for a message is its sender.
  std::vector<std::size_t> senders_;
  /// The first kernel starts at this time of the aligned clocks.
  Seconds start_;
  std::size_t longest_run_ = 1;
  std::map<std::pair<std::size_t, bool>, GroupId> groups_;
  std::map<std::string, std::string_view> operations_;
  std::map<std::vector<Bytes>, std::shared_ptr<const std::vector<Bytes>>> matrices_;
  std::shared_ptr<Replay> replay_ = std::make_shared<Replay>();
  Program program_;
};

}  // namespace

Program replay_program(const Job& job, const ReplayOptions& options) {
  const auto is_sampled = [](const auto& file) { return !file->sign_of_sampling.empty(); };
  const auto sampled = std::ranges::find_if(job.files, is_sampled);
  if (sampled == job.files.end() || job.files.size() == 1) return ProgramWriter(job, options).write();
  // Each file of a sampled job has other collectives, so they cannot be matched.
  Job alone = job;
  alone.files = {*sampled};
  alone.ranks = {job.ranks[sampled - job.files.begin()]};
  return ProgramWriter(alone, options).write();
}

}  // namespace icsim::trace
