#include <algorithm>

#include <fmt/core.h>

#include "icsim/trace/profile.hpp"

namespace icsim::trace {
namespace {

auto thread_and_start(const HostOperator& host) { return std::pair(host.thread, host.start); }

/// Fills in what `details` lack from those of an operator around the same call.
void take_missing(CallDetails& details, const CallDetails& outer) {
  Call& call = details.call;
  if (call.kind == CallKind::unknown) call.kind = outer.call.kind;
  if (outer.call.kind != call.kind && outer.call.kind != CallKind::unknown) return;
  if (!call.size) call.size = outer.call.size;
  if (!call.output) call.output = outer.call.output;
  if (!call.peer) call.peer = outer.call.peer;
  if (!call.sequence) call.sequence = outer.call.sequence;
  if (call.splits.empty()) call.splits = outer.call.splits;
  if (!details.peer_in_group) details.peer_in_group = outer.peer_in_group;
  if (details.group.name.empty()) details.group.name = outer.group.name;
  if (details.group.ranks.empty()) details.group.ranks = outer.group.ranks;
  if (details.group.size == 0) details.group.size = outer.group.size;
}

bool are_consecutive(const std::vector<std::size_t>& ranks) {
  return !ranks.empty() && ranks.back() - ranks.front() + 1 == ranks.size();
}

}  // namespace

CallFinder::CallFinder(Profile& profile, RankTrace& rank) : profile_(profile), rank_(rank) {
  std::ranges::stable_sort(profile.host_operators, [](const HostOperator& one, const HostOperator& other) {
    return std::tuple(one.thread, one.start, other.end) < std::tuple(other.thread, other.start, one.end);
  });
}

/// Gives the operators that were running when a call began, with the innermost first.
std::vector<const HostOperator*> CallFinder::operators_around(const HostCall& call) const {
  constexpr std::size_t most_nested = 8;
  const std::vector<HostOperator>& all = profile_.host_operators;
  auto next = std::ranges::upper_bound(all, std::pair(call.thread, call.start), {}, thread_and_start);
  std::vector<const HostOperator*> around;
  for (std::size_t looked = 0; looked < most_nested && next != all.begin(); ++looked) {
    if ((--next)->thread == call.thread && next->end >= call.start) around.push_back(&*next);
  }
  return around;
}

/// A batch, such as that of `batch_isend_irecv`, records each of its calls and then launches one kernel.
std::vector<CallDetails> CallFinder::batch_before(const HostCall& launch) {
  const auto since = last_launches_.try_emplace(launch.thread, max_simulated_time * -1).first->second;
  const std::vector<HostOperator>& all = profile_.host_operators;
  std::vector<CallDetails> batch;
  for (auto host = std::ranges::upper_bound(all, std::pair(launch.thread, since), {}, thread_and_start);
       host != all.end() && host->thread == launch.thread && host->end < launch.start; ++host) {
    const Call& call = host->details.call;
    const bool has_peers = host->details.group.size > 1 && call.kind != CallKind::unknown;
    if (host->is_record && (is_message(call.kind) || (has_peers && call.size > Bytes())))
      batch.push_back(host->details);
  }
  return batch;
}

/// Completes a group's list of ranks, which PyTorch cuts short if it is long. The file's header may have all
/// of it. Otherwise the list is continued with its last stride.
ProcessGroup CallFinder::completed(ProcessGroup group) const {
  const auto listed = std::ranges::find(profile_.groups, group.name, &ProcessGroup::name);
  if (listed != profile_.groups.end()) {
    if (group.size == 0) group.size = listed->size;
    if (listed->ranks.size() > group.ranks.size()) group.ranks = listed->ranks;
  }
  std::vector<std::size_t>& ranks = group.ranks;
  if (ranks.size() == 1 && group.size > 1) ranks.clear();
  while (!ranks.empty() && ranks.size() < group.size) ranks.push_back(2 * ranks.back() - *(ranks.end() - 2));
  group.size = std::max(group.size, ranks.size());
  return group;
}

void CallFinder::add(CallDetails details, const GpuOperation& kernel) {
  Call& call = details.call;
  Stream& stream = streams_[kernel.stream];
  const ProcessGroup group = completed(std::move(details.group));
  if (group.name.empty() && group.ranks.empty()) {
    const bool is_collective = !call.is_cut_off && !is_message(call.kind) && call.kind != CallKind::send_recv;
    if (stream.number == 0 && is_collective) stream.number = ++numbered_streams_;
    stream.calls_without_group.push_back(rank_.calls.size());
    stream.group_size = std::max(stream.group_size, group.size);
  } else {
    call.group = stream.named_group = rank_.place_of(group);
  }
  if (const std::optional<std::size_t> place = details.peer_in_group; place && !call.peer)
    call.peer = *place < group.ranks.size() ? group.ranks[*place] : *place;
  if (call.kind == CallKind::barrier) call.size = Bytes();
  if (call.kind == CallKind::unknown || call.kind == CallKind::send_recv) call.size.reset();
  rank_.calls.push_back(std::move(call));
}

void CallFinder::add_calls(const GpuOperation& kernel) {
  CallDetails details = kernel.details != no_place ? profile_.kernel_details[kernel.details] : CallDetails();
  const HostCall* launch = kernel.launch != no_place ? &profile_.host_calls[kernel.launch] : nullptr;
  std::vector<CallDetails> batch;
  // The operators around a graph's launch say nothing of the kernels in it.
  if (launch != nullptr && launch->kind != HostCall::Kind::graph_launch) {
    for (const HostOperator* host : operators_around(*launch)) take_missing(details, host->details);
    if (details.call.kind == CallKind::unknown) batch = batch_before(*launch);
    last_launches_[launch->thread] = launch->start;
  }
  const std::string& name = profile_.names[kernel.name];
  if (details.call.kind == CallKind::unknown) details.call.kind = call_named(name);
  details.call.is_by_peer_kernel = kernel_named(name) == KernelKind::peer;
  details.call.is_cut_off = launch == nullptr && kernel.details == no_place && !profile_.host_calls.empty();
  if (batch.empty()) batch.push_back(std::move(details));
  for (CallDetails& each : batch) add(std::move(each), kernel);
}

/// PyTorch gives each process group a stream of its own, so calls on one stream are taken for one group.
/// Kernels that are not NCCL's serve tensor parallelism, whose group is a few consecutive ranks.
void CallFinder::guess_groups() {
  const ProcessGroup* neighbours = nullptr;
  for (const ProcessGroup& group : profile_.groups) {
    if (group.ranks.size() > 1 && are_consecutive(group.ranks) &&
        (neighbours == nullptr || group.ranks.size() < neighbours->ranks.size()))
      neighbours = &group;
  }
  for (const auto& [id, stream] : streams_) {
    for (const std::size_t place : stream.calls_without_group) {
      Call& call = rank_.calls[place];
      ProcessGroup group{.size = stream.group_size};
      if (call.is_by_peer_kernel && neighbours != nullptr) {
        group = *neighbours;
      } else if (stream.named_group != no_place) {
        group = rank_.groups[stream.named_group];
      }
      group.name = fmt::format("of stream {}", stream.number);
      group.is_guessed = true;
      call.group = rank_.place_of(group);
    }
  }
}

}  // namespace icsim::trace
