#include "icsim/collective/vllm.hpp"

namespace icsim::vllm {
namespace {

StreamPlan in_shots(const Request& request, const char* shots) {
  Collective named = request.collective;
  named.algorithm.name = shots;
  return peer_streams({named, request.layout});
}

/// Each rank has the switch sum its part, and then copy the sum to all.
StreamPlan multimem_streams(const Request& request) {
  const Ranks& all = request.layout.ranks;
  Messages messages;
  for (const std::size_t rank : all)
    messages.push_back({.from = rank,
                        .to = rank,
                        .piece = request.whole().part(rank, all.size()),
                        .tree = Tree::merge_then_multicast,
                        .group = &all});
  return {.algorithm = "multimem",
          .kernel = Kernel{.transport = Transport::multimem, .staged = request.collective.size},
          .schedule = repeated(std::move(messages), 1),
          .chain = {{{.work = {Transport::multimem}}}}};
}

}  // namespace

StreamPlan peer_streams(const Request& request) {
  StreamPlan plan = plan_textbook_streams(request);
  plan.kernel = {.transport = Transport::direct, .staged = request.collective.size};
  plan.chain.kinds = {
      {.work = {.transport = Transport::direct, .more_peers = static_cast<double>(request.ranks() - 2)}}};
  return plan;
}

std::optional<StreamPlan> choose_kernel(const Request& request, const Tuning& tuning) {
  const Collective& collective = request.collective;
  const Layout& layout = request.layout;
  const std::size_t ranks = request.ranks();
  const bool is_fully_joined = layout.has_nvlink && layout.alpha <= layout.local.alpha;
  if (collective.op != Op::all_reduce || collective.size >= tuning.direct_limit || collective.protocol ||
      collective.channels.value_or(0) > 0 || layout.islands.size() > 1 || ranks % 2 == 1 ||
      ranks / 2 > tuning.peer_limits.size() || (ranks > 2 && !is_fully_joined))
    return std::nullopt;
  if (collective.size < tuning.peer_limits.at(ranks / 2 - 1)) {
    // A second shot saves bytes only with three ranks or more.
    const Bytes one_shot_limit((ranks <= 4 ? 512 : 256) << 10);
    return in_shots(request, ranks == 2 || collective.size < one_shot_limit ? "one_shot" : "two_shot");
  }
  if (collective.size > tuning.symmetric_limits.at(ranks / 2 - 1) || !layout.has_nvlink) return std::nullopt;
  const bool has_multimem = layout.islands_reduce && ranks >= tuning.multimem_ranks;
  StreamPlan plan = has_multimem ? multimem_streams(request) : in_shots(request, "two_shot");
  // The data is copied into symmetric memory, and out again.
  if (plan.kernel) plan.kernel->staged = collective.size * 2;
  return plan;
}

}  // namespace icsim::vllm
