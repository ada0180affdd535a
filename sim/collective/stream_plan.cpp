#include "icsim/collective/stream_plan.hpp"

#include "icsim/collective/algorithms.hpp"
#include "icsim/collective/family.hpp"
#include "icsim/collective/nccl/streams.hpp"
#include "icsim/collective/token_exchange.hpp"
#include "icsim/collective/vllm.hpp"

namespace icsim {
namespace {

/// Plans an algorithm that NCCL lacks as if NCCL had it. Each textbook round costs one hop of the Simple
/// protocol.
StreamPlan plan_borrowed(const Request& request) {
  StreamPlan plan = plan_textbook_streams(request);
  plan.protocol = Protocol::simple;
  plan.kernel.emplace();
  plan.chain.kinds = {{}};
  return plan;
}

StreamPlan plan_by_nccl(const Request& request, const Tuning& tuning, std::optional<nccl::Algorithm> forced) {
  const nccl::Choice choice = nccl::choose(request, tuning, forced);
  switch (choice.algorithm) {
    case nccl::Algorithm::tree:
      return nccl::tree_streams(request, choice);
    case nccl::Algorithm::nvls:
    case nccl::Algorithm::nvls_tree:
      return nccl::nvls_streams({request.collective, request.layout.for_reduction()}, choice);
    case nccl::Algorithm::pat:
      return nccl::pat_streams(request, choice);
    case nccl::Algorithm::ring:
      break;
  }
  return has_root(request.op()) ? nccl::pipeline_streams(request, choice)
                                : nccl::ring_streams(request, choice);
}

StreamPlan plan_real(const Request& request, const Library& library) {
  const Layout& reducing = request.layout.for_reduction();
  const bool spans = reducing.islands.size() > 1;
  switch (family_of(request.collective)) {
    case Family::chosen_by_nccl:
      if (std::optional<StreamPlan> own =
              library.stack == Stack::vllm ? vllm::choose_kernel(request, library.tuning) : std::nullopt)
        return std::move(*own);
      return plan_by_nccl(request, library.tuning, {});
    case Family::ring:
      return plan_by_nccl(request, library.tuning, nccl::Algorithm::ring);
    case Family::tree:
      return plan_by_nccl(request, library.tuning, nccl::Algorithm::tree);
    case Family::pat:
      return plan_by_nccl(request, library.tuning, nccl::Algorithm::pat);
    case Family::nvls:
      if (!reducing.islands_reduce || (spans && request.op() != Op::all_reduce)) break;
      return plan_by_nccl(request, library.tuning,
                          spans ? nccl::Algorithm::nvls_tree : nccl::Algorithm::nvls);
    case Family::sends:
      return request.collective.exchanges_tokens ? token_streams(request)
                                                 : nccl::send_streams(request, library.samples_waves);
    case Family::peer:
      return vllm::peer_streams(request);
    case Family::textbook:
      break;
  }
  return plan_borrowed(request);
}

}  // namespace

StreamPlan plan_textbook_streams(const Request& request) {
  const Algorithm& algorithm = choose_algorithm(request.collective);
  return {.algorithm = algorithm.name,
          .channels = algorithm.option == Algorithm::Option::channels ? request.channels() : 1,
          .schedule = algorithm.plan(request)};
}

StreamPlan plan_streams(const Request& request, const Library& library) {
  if (library.stack == Stack::ideal || request.ranks() == 1) return plan_textbook_streams(request);
  StreamPlan plan = plan_real(request, library);
  if (plan.kernel && !plan.kernel->sends)
    plan.connections =
        std::max<std::size_t>(1, plan.channels / std::max<std::size_t>(1, request.layout.rings.size()));
  if (plan.kernel) plan.kernel->launches = library.launches;
  return plan;
}

}  // namespace icsim
