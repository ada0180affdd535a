#include "icsim/trace/curves.hpp"

#include <algorithm>
#include <map>
#include <set>

#include <fmt/core.h>

#include "icsim/core/text.hpp"
#include "icsim/trace/matching.hpp"

namespace icsim::trace {
namespace {

/// A Shape is the number of nodes that a group spans, and the GPUs that it has in each. A group that has
/// different GPUs in different nodes has no shape.
using Shape = std::pair<std::size_t, std::vector<std::size_t>>;

std::optional<Shape> shape_of(const ProcessGroup& group, std::size_t gpus_per_node) {
  std::set<std::size_t> nodes;
  std::set<std::size_t> gpus;
  for (const std::size_t rank : group.ranks) {
    nodes.insert(rank / gpus_per_node);
    gpus.insert(rank % gpus_per_node);
  }
  if (nodes.size() * gpus.size() != group.ranks.size()) return std::nullopt;
  return Shape{nodes.size(), {gpus.begin(), gpus.end()}};
}

}  // namespace

std::vector<Curve> curves_of(const Job& job, std::size_t gpus_per_node, const std::string& name) {
  for (const auto& file : job.files) {
    if (!file->sign_of_sampling.empty())
      reject(file->file,
             "this trace is sampled or incomplete, so it is no measurement: " + file->sign_of_sampling);
  }
  const Matching matching = match_calls(job, job.world_size.value_or(job.least_world_size));
  std::map<std::tuple<Op, Shape, bool>, std::map<Bytes, std::vector<double>>> times;
  for (const Meeting& meeting : matching.meetings) {
    const ProcessGroup& group = matching.groups[meeting.group];
    // The root of a broadcast may finish before its data has arrived.
    if (!meeting.is_simulated || meeting.kind > CallKind::all_to_all ||
        meeting.parties.size() < group.ranks.size())
      continue;
    const Collective collective = collective_of(meeting, group, job);
    const std::optional<Shape> shape = shape_of(group, gpus_per_node);
    const Seconds time = shortest_time(job, meeting);
    if (shape && !collective.matrix_totals && collective.size > Bytes() && time > Seconds())
      times[{collective.op, *shape, collective.origin == Collective::Origin::peer_kernel}][collective.size]
          .push_back(time.value());
  }
  if (times.empty())
    reject(Location::of(name),
           fmt::format("this trace has no timed all-reduce, all-gather, reduce-scatter or even all-to-all of "
                       "a known size whose ranks all have files, and only those separate transfer from "
                       "waiting; it has {} of {} ranks",
                       job.files.size(), matching.world_size));
  std::vector<Curve> curves;
  for (const auto& [key, by_size] : times) {
    const auto& [op, shape, is_by_peer_kernel] = key;
    const std::size_t ranks = shape.first * shape.second.size();
    // A kernel's own time holds none of the host's launching, as if it ran in a graph.
    Curve& curve = curves.emplace_back(Curve{.name = name,
                                             .at = Location::of(name),
                                             .op = op,
                                             .ranks = ranks,
                                             .nodes = shape.first,
                                             .launch = Launch::graph,
                                             .stack = is_by_peer_kernel ? Stack::vllm : Stack::nccl,
                                             .gpu = job[0].gpu,
                                             .devices = shape.second});
    for (const auto& [size, all] : by_size) curve.points.push_back({size, Seconds(quantile(all, 0.5))});
    curve.notes.emplace_back(
        "each time is the median, over the collectives of one size, of the shortest rank's kernel");
    curve.doubts.emplace_back("in a job, a collective shares its GPUs and links with other work");
  }
  return curves;
}

}  // namespace icsim::trace
