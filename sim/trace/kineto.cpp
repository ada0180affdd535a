#include <algorithm>
#include <numeric>

#include <fmt/core.h>

#include "icsim/core/text.hpp"
#include "icsim/trace/profile.hpp"

namespace icsim::trace {
namespace {

/// A process may touch other GPUs than its own, but a rank is one GPU.
void keep_busiest_gpu(Profile& profile, RankTrace& rank) {
  std::map<std::int64_t, std::size_t> kernels;
  for (const GpuOperation& operation : profile.operations) {
    if (operation.kind != TraceNode::Kind::copy) ++kernels[profile.stream_devices[operation.stream]];
  }
  if (kernels.empty())
    reject(rank.file,
           "this trace has no GPU kernels; record it with activities=[ProfilerActivity.CPU, "
           "ProfilerActivity.CUDA]");
  const std::int64_t own =
      std::ranges::max_element(kernels, {}, [](auto entry) { return entry.second; })->first;
  std::erase_if(profile.operations, [&](const GpuOperation& operation) {
    return profile.stream_devices[operation.stream] != own;
  });
  if (kernels.size() > 1)
    rank.warnings.push_back(fmt::format(
        "a file is one rank, so only the busiest of its {} GPUs is replayed; run one process for each GPU",
        kernels.size()));
}

/// Ties each operation to its launch, and gives the share of the launches that started no operation.
double find_launches(Profile& profile) {
  std::deque<HostCall>& calls = profile.host_calls;
  // A call of the runtime may enclose the driver's call for the same work, and is the one to keep.
  std::ranges::sort(calls, {}, [](const HostCall& call) { return std::pair(call.correlation, call.start); });
  std::vector<bool> has_work(calls.size());
  for (GpuOperation& operation : profile.operations) {
    const auto call = std::ranges::lower_bound(calls, operation.correlation, {}, &HostCall::correlation);
    if (operation.correlation < 0 || call == calls.end() || call->correlation != operation.correlation ||
        call->kind > HostCall::Kind::copy)
      continue;
    operation.launch = static_cast<Index>(call - calls.begin());
    has_work[operation.launch] = true;
  }
  double launches = 0;
  double idle = 0;
  for (std::size_t i = 0; i < calls.size(); ++i) {
    if (calls[i].kind != HostCall::Kind::launch ||
        (i > 0 && calls[i].correlation == calls[i - 1].correlation))
      continue;
    ++launches;
    idle += has_work[i] ? 0 : 1;
  }
  constexpr double enough_to_tell = 20;
  return launches >= enough_to_tell ? idle / launches : 0;
}

std::string sign_of_sampling(std::deque<Index> numbers, double share_without_kernel) {
  constexpr std::size_t enough_to_tell = 50;
  std::ranges::sort(numbers);
  std::size_t jumps = 0;
  for (std::size_t i = 1; i < numbers.size(); ++i) jumps += numbers[i] > numbers[i - 1] + 1 ? 1 : 0;
  if (numbers.size() >= enough_to_tell && jumps * 4 > numbers.size())
    return fmt::format("it has {} of the {} host operators that PyTorch numbered",
                       with_commas(std::ssize(numbers)), with_commas(numbers.back() - numbers.front() + 1LL));
  if (share_without_kernel > 0.25)
    return fmt::format("{} of its launches have no kernel", percent(share_without_kernel));
  return {};
}

/// A replay runs from the first kernel's start, so copies before that are no part of it.
void measure(Profile& profile, RankTrace& rank) {
  rank.first_start = max_simulated_time;
  Seconds last_end = max_simulated_time * -1;
  std::size_t cut_off = 0;
  for (const GpuOperation& operation : profile.operations) {
    if (operation.kind == TraceNode::Kind::copy) continue;
    rank.first_start = std::min(rank.first_start, operation.start);
    last_end = std::max(last_end, operation.end);
    if (operation.kind == TraceNode::Kind::kernel) rank.compute += operation.end - operation.start;
    cut_off += operation.launch == no_place ? 1 : 0;
  }
  rank.span = last_end - rank.first_start;
  std::erase_if(profile.operations, [&](const GpuOperation& operation) {
    return operation.kind == TraceNode::Kind::copy && operation.end <= rank.first_start;
  });
  for (GpuOperation& operation : profile.operations)
    operation.start = std::max(operation.start, rank.first_start);
  if (cut_off == 0) return;
  rank.notes.push_back(
      profile.host_calls.empty()
          ? "The trace has no launches, so each kernel follows the one that ended last before it."
          : "The recording is cut: some kernels were launched outside it, and each of those follows the one "
            "that "
            "ended last before it.");
}

/// A GPU that stands idle with kernels launched and nothing to wait for is doing work that the file lacks.
void warn_of_unexplained_gaps(RankTrace& rank) {
  constexpr Seconds long_gap{200e-6};
  constexpr double worth_telling = 0.05;
  std::map<std::uint16_t, Seconds> by_stream{{0, Seconds()}};
  for (const TraceNode& node : rank.nodes) {
    const bool is_launched = node.host_anchor != no_place || node.host_time != rank.first_start;
    if (node.kind != TraceNode::Kind::host && is_launched && node.delay > long_gap)
      by_stream[node.stream] += node.delay;
  }
  const Seconds most =
      std::ranges::max_element(by_stream, {}, [](auto entry) { return entry.second; })->second;
  if (const Seconds span = rank.span.value_or(most); most > span * worth_telling)
    rank.warnings.push_back(
        fmt::format("for {} of the recording, launched kernels wait for nothing that the file shows, so it "
                    "may lack kernels "
                    "or have shared its GPU; that time is kept, and counts among the host's gaps",
                    percent(most / span)));
}

}  // namespace

RankTrace read_kineto(const ByteSource& source, const Location& file) {
  RankTrace rank{.file = file};
  Profile profile = read_profile(source, rank);
  const double share_without_kernel = find_launches(profile);
  rank.sign_of_sampling = sign_of_sampling(std::move(profile.operator_numbers), share_without_kernel);
  keep_busiest_gpu(profile, rank);
  measure(profile, rank);
  add_nodes(profile, rank);
  warn_of_unexplained_gaps(rank);
  rank.names = profile.names.labels();
  return rank;
}

}  // namespace icsim::trace
