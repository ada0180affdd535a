#include "icsim/workload/llm/expert_pass.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "icsim/workload/llm/operators.hpp"
#include "icsim/workload/llm/placement.hpp"

namespace icsim {
namespace {

constexpr double tile_rows = 128;

double tokens_of(const Step& step, std::size_t ep_rank) {
  const double share = step.phase == StepPhase::decode ? 1 : 1 / real(step.parallel.cp);
  return (step.served ? step.served->tokens[ep_rank] * share : step.tokens(ep_rank)) * computed_share(step);
}

/// Gives the tokens that each expert rank sends off. The ranks of one TP group divide its tokens, and in
/// decode there may be too few for all of them.
std::vector<double> tokens_by_rank(const Step& step) {
  const std::size_t parts = step.parallel.tp / step.parallel.gpus_of_expert();
  std::vector<double> tokens;
  for (std::size_t rank = 0; rank < step.parallel.expert_ranks(); ++rank) {
    const double all = tokens_of(step, rank / parts);
    tokens.push_back(step.phase == StepPhase::decode
                         ? std::floor((std::ceil(all) + real(parts - 1 - rank % parts)) / real(parts))
                         : all / real(parts));
  }
  return tokens;
}

/// An odd number of sequences makes halves of different sizes. Both are routed as the larger, and then cut to
/// their mean.
void even_out_halves(const Step& step, const std::vector<double>& routed, ExpertLoad& load) {
  double tokens = 0;
  for (std::size_t rank = 0; rank < step.parallel.ep; ++rank) tokens += tokens_of(step, rank);
  const double factor = tokens / std::accumulate(routed.begin(), routed.end(), 0.0);
  for (std::vector<double>* counts : {&load.tokens, &load.copies, &load.direct_copies}) {
    for (double& count : *counts) count *= factor;
  }
}

/// A token of 8 bits carries a 32-bit scale for every 128 elements, and one of 4 bits an 8-bit scale for
/// every 16.
double element_bytes(Precision precision) {
  static constexpr std::array scales{0.0, 4.0 / 128, 1.0 / 16};
  return bytes_of(precision) + scales.at(static_cast<std::size_t>(precision));
}

Collective exchange_of_copies(const Step& step, const std::vector<double>& copies, bool returns) {
  const std::size_t ranks = step.parallel.expert_ranks();
  // If the tokens are scattered over a TP group, each of the GPUs that split an expert sends only its own
  // part.
  const double share =
      (step.scatters_tokens() ? 1 / real(step.parallel.gpus_of_expert()) : 1) * repeated_share(step);
  const double each = share * real(step.model.expert_input()) *
                      (returns ? wide_bytes : element_bytes(step.dispatch_precision));
  std::vector<Bytes> cells(copies.size());
  for (std::size_t cell = 0; cell < cells.size(); ++cell)
    cells[returns ? cell % ranks * ranks + cell / ranks : cell] = step.to_bytes(copies[cell] * each);
  return exchange_of(cells, ranks);
}

Collective exchange_by(Routing::Dispatch dispatch, const Step& step, const ExpertLoad& load, bool returns) {
  using enum Routing::Dispatch;
  Collective exchange =
      exchange_of_copies(step, step.chooses_dispatch ? load.direct_copies : load.copies, returns);
  if (step.chooses_dispatch && dispatch != direct)
    exchange.with_fewer_copies =
        std::make_shared<const Collective>(exchange_of_copies(step, load.copies, returns));
  exchange.exchanges_tokens = dispatch != all_to_all;
  exchange.token_kernel = dispatch == forwarded   ? TokenKernel::normal
                          : dispatch == one_sided ? TokenKernel::one_sided
                                                  : TokenKernel::low_latency;
  return exchange;
}

/// Gives an operator in which every GPU of a stage has its expert rank's load, on top of the work in
/// `common`.
Compute spread(Compute common, const Step& step, const std::vector<Compute::Load>& by_rank) {
  std::vector<Compute::Load> loads;
  loads.reserve(step.parallel.stage_gpus());
  for (std::size_t rank = 0; rank < step.parallel.stage_gpus(); ++rank)
    loads.push_back(by_rank[expert_place(step.parallel, rank, step.trains()).rank]);
  common.uneven = std::make_shared<const std::vector<Compute::Load>>(std::move(loads));
  return common;
}

Compute grouped_products(const Step& step, const ExpertLoad& load) {
  const Model& model = step.model;
  const NumberFormat format = step.format_of(&Quantization::experts);
  const double shard = 1 / real(step.parallel.gpus_of_expert());
  const double weights = model.expert_weights() * shard;
  const double traffic =
      2 * real(model.expert_input()) + (model.gated ? 3 : 2) * real(model.experts.width) * shard;
  std::vector<Compute::Load> loads;
  for (std::size_t rank = 0; rank < load.tokens.size(); ++rank) {
    const double rows = load.tokens[rank];
    const double active = load.active_experts[rank];
    const Compute own = matrix_product(step, format, weights, traffic, rows);
    const double each = model.totals ? model.totals->expert.real() : own.bytes.real();
    const double padding = std::min(rows, tile_rows / 2 * active);
    loads.push_back({own.flops, step.to_bytes(each * active), own.extra_bytes, Flops(2 * weights * padding)});
  }
  // Each of the two products has a kernel before it, which lays out its groups.
  return spread({.kind = ComputeKind::gemm,
                 .precision = format.computed,
                 .kernels = 4,
                 .variant = Compute::Variant::grouped},
                step, loads);
}

Compute permuting(const Step& step, const ExpertLoad& load) {
  const Model& model = step.model;
  const double input = real(model.expert_input());
  const double width = real(model.experts.width) / real(step.parallel.gpus_of_expert());
  const bool is_narrow = step.format_of(&Quantization::experts).computed != Precision::bits16;
  // A row is read and written on its way in and again on its way out. Narrowing reads each product's input
  // and writes half as much.
  const double traffic = 4 * input + (model.gated ? 3 : 2) * width + (is_narrow ? 1.5 * (input + width) : 0);
  std::vector<Compute::Load> loads;
  loads.reserve(load.tokens.size());
  for (const double rows : load.tokens)
    loads.push_back({.extra_bytes = step.to_bytes(rows * traffic * wide_bytes)});
  // The four kernels pick the experts, sort the rows, gather them and add up the results.
  return spread({.kernels = 4,
                 .variant = step.trains() ? Compute::Variant::training_permuting : Compute::Variant::usual},
                step, loads);
}

}  // namespace

ExpertPass expert_pass(const Step& step, const Platform& platform, Routing routing) {
  routing.dispatch = dispatch_of(step, platform);
  const std::vector<double> tokens = tokens_by_rank(step);
  ExpertLoad load =
      route_tokens(routing, step.model.experts, tokens, domains_of_expert_ranks(step, platform));
  if (step.has_halves() && step.phase == StepPhase::decode) even_out_halves(step, tokens, load);
  return {exchange_by(routing.dispatch, step, load, false), permuting(step, load),
          grouped_products(step, load), exchange_by(routing.dispatch, step, load, true),
          step.to_bytes(std::ranges::max(load.tokens) * repeated_share(step) *
                        real(step.model.expert_input()) * wide_bytes)};
}

}  // namespace icsim
