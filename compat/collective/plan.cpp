#include "icsim/collective/plan.hpp"

#include <algorithm>

#include "icsim/collective/algorithms.hpp"
#include "icsim/collective/nccl/nccl.hpp"

namespace icsim {
namespace {

Plan plan_textbook(const Request& request, const Algorithm& algorithm) {
  return {.algorithm = algorithm.name,
          .channels = algorithm.option == Algorithm::Option::channels ? request.channels() : 1,
          .phases = {{algorithm.plan(request)}}};
}

/// An algorithm that NCCL lacks, as if it had it: each round is one Simple hop.
Plan plan_borrowed(const Request& request) {
  Plan plan = plan_textbook(request, choose_algorithm(request.collective));
  const bool spans = request.layout.islands.size() > 1;
  plan.protocol = Protocol::simple;
  plan.kernel = {.slices = nccl::as_real(plan.phases.front().schedule.rounds + 1)};
  plan.phases.front().effort = {
      .local_hops = spans ? 0.0 : 1.0, .network_hops = spans ? 1.0 : 0.0, .slices = 1};
  return plan;
}

/// vLLM's kernel, in which GPUs read each other's buffers. A second shot saves bytes from three ranks on.
Plan plan_peer_all_reduce(const Request& request) {
  constexpr Bytes one_shot_limit{2 << 20};
  Collective named = request.collective;
  if (is_automatic(named))
    named.algorithm.name =
        request.ranks() == 2 || named.size * request.ranks() < one_shot_limit ? "one_shot" : "two_shot";
  Plan plan = plan_textbook(request, choose_algorithm(named));
  plan.kernel = {.transport = Transport::direct, .staged = named.size};
  plan.phases.front().effort.more_peers = nccl::as_real(request.ranks() - 2);
  return plan;
}

/// As DeepEP's: the GPUs write to all their peers at once, with no proxy.
Plan plan_token_exchange(const Request& request) {
  Plan plan = plan_textbook(request, choose_algorithm(request.collective));
  plan.kernel = {.transport = Transport::tokens};
  return plan;
}

bool suits_peer_all_reduce(const Request& request, const Tuning& tuning) {
  constexpr std::size_t most_ranks = 8;
  const Collective& collective = request.collective;
  const Layout& layout = request.layout;
  const bool is_fully_joined = layout.has_nvlink && layout.alpha <= layout.local.alpha;
  return collective.op == Op::all_reduce && collective.size < tuning.direct_limit && !collective.protocol &&
         collective.channels.value_or(0) == 0 && layout.islands.size() == 1 &&
         request.ranks() <= most_ranks && (is_fully_joined || request.ranks() == 2);
}

Plan plan_by_nccl(const Request& request, const Tuning& tuning, std::optional<nccl::Algorithm> forced) {
  const nccl::Choice choice = nccl::choose(request, tuning, forced);
  if (choice.algorithm == nccl::Algorithm::tree) return nccl::plan_tree(request, choice);
  if (choice.algorithm == nccl::Algorithm::nvls || choice.algorithm == nccl::Algorithm::nvls_tree)
    return nccl::plan_nvls(request, choice);
  return has_root(request.op()) ? nccl::plan_chain(request, choice) : nccl::plan_ring(request, choice);
}

Plan plan_real(const Request& request, const Library& library) {
  const bool spans = request.layout.islands.size() > 1;
  switch (family_of(request.collective)) {
    case Family::chosen_by_nccl:
      if (library.stack == Stack::vllm && suits_peer_all_reduce(request, library.tuning))
        return plan_peer_all_reduce(request);
      return plan_by_nccl(request, library.tuning, {});
    case Family::ring:
      return plan_by_nccl(request, library.tuning, nccl::Algorithm::ring);
    case Family::tree:
      return plan_by_nccl(request, library.tuning, nccl::Algorithm::tree);
    case Family::nvls:
      if (!request.layout.islands_reduce || (spans && request.op() != Op::all_reduce)) break;
      return plan_by_nccl(request, library.tuning,
                          spans ? nccl::Algorithm::nvls_tree : nccl::Algorithm::nvls);
    case Family::sends:
      return request.collective.exchanges_tokens ? plan_token_exchange(request) : nccl::plan_sends(request);
    case Family::peer:
      return plan_peer_all_reduce(request);
    case Family::pat:
    case Family::textbook:
      break;
  }
  return plan_borrowed(request);
}

}  // namespace

Plan plan_collective(const Request& request, const Library& library) {
  if (library.stack == Stack::ideal || request.ranks() == 1)
    return plan_textbook(request, choose_algorithm(request.collective));
  Plan plan = plan_real(request, library);
  Kernel& kernel = *plan.kernel;
  kernel.launches = library.launches;
  kernel.local_alpha = request.layout.local.alpha;
  kernel.network_alpha = request.layout.network.alpha;
  return plan;
}

}  // namespace icsim
