#include "icsim/collective/nccl/tuner.hpp"

#include <algorithm>
#include <bit>

namespace icsim::nccl {
namespace {

/// The tuner reproduces the cost model of NCCL's graph/tuning.cc. What that calls nodes are NVLink domains.
class Tuner {
 public:
  Tuner(const Request& request, const Tuning& tuning)
      : request_(request),
        layout_(request.layout),
        tuning_(tuning),
        paths_(search_paths(layout_, tuning)),
        reducing_(layout_.for_reduction()),
        heads_(search_nvls_heads(reducing_, tuning)),
        ranks_(as_real(request.ranks())),
        nodes_(as_real(layout_.islands.size())) {}

  bool would_pick(Algorithm algorithm) const {
    const bool reduces_all = request_.op() == Op::all_reduce;
    const bool has_nvls = tuning_.nvls_share > 0 && reducing_.islands_reduce && layout_.has_nvlink &&
                          heads_.count > 1 && !has_root(request_.op());
    switch (algorithm) {
      case Algorithm::ring:
        break;
      case Algorithm::tree:
        return reduces_all;
      case Algorithm::nvls:
        return has_nvls && reducing_.islands.size() == 1 &&
               (reduces_all || request_.ranks() <= most_nvls_heads);
      case Algorithm::nvls_tree:
        return has_nvls && reducing_.islands.size() > 1 && reduces_all;
      case Algorithm::pat:
        return ranks_ == nodes_ && (request_.op() == Op::all_gather || request_.op() == Op::reduce_scatter);
    }
    return true;
  }

  bool would_pick(Protocol protocol) const {
    return protocol != Protocol::ll128 || (tuning_.has_ll128 && layout_.has_nvlink);
  }

  Seconds estimate(Algorithm algorithm, Protocol protocol) const {
    if (algorithm == Algorithm::ring) return ring_latency(protocol) + size() / ring_rate(protocol);
    if (algorithm == Algorithm::tree)
      return tree_latency(protocol) + size() / (tree_rate(protocol) * tree_correction(protocol));
    if (algorithm == Algorithm::pat)
      return tuning_.pat.base + tuning_.pat.network * levels_of(layout_) + tuning_.pat.rank * ranks_ +
             size() / (paths_.speed * paths_.count * tuning_.pat.share);
    const double correction = nodes_ > 1 && tuning_.corrects_nvls_tree ? tree_correction(protocol) : 1;
    return tuning_.nvls_latency + tuning_.nvls_tree_latency * (2 * levels_of(reducing_)) +
           size() / (nvls_rate() * correction);
  }

  Choice with_channels(Algorithm algorithm, Protocol protocol) const {
    const std::size_t given = request_.collective.channels.value_or(0);
    if (given > 0) return {algorithm, protocol, given, heads_.count};
    if (algorithm == Algorithm::nvls || algorithm == Algorithm::nvls_tree)
      return {algorithm, protocol, tuning_.nvls_channels.at(nodes_ > 1 ? 1 : 0), heads_.count};
    // Each entry is the threads in a block, times the least work that is worth a thread.
    static constexpr ByProtocol<Bytes> least_work{{Bytes(4096), Bytes(5120), Bytes(32'768)}};
    const Bytes least = least_work.of(protocol) *
                        (algorithm == Algorithm::ring && protocol == Protocol::ll ? request_.ranks() : 1);
    return {algorithm, protocol, std::clamp<std::size_t>(whole_pieces(size(), least), 1, paths_.channels())};
  }

 private:
  Bytes size() const { return request_.collective.size; }
  double steps() const {
    return has_root(request_.op()) ? ranks_ : (request_.op() == Op::all_reduce ? 2 : 1) * (ranks_ - 1);
  }
  static double levels_of(const Layout& layout) { return as_real(std::bit_width(layout.islands.size()) - 1); }
  Rate cap(const Tuning::ByDomains& caps) const {
    return caps.at(std::min<std::size_t>(layout_.islands.size() - 1, 2));
  }
  Seconds local_hop(const Tuning::Latencies& latencies, Protocol protocol) const {
    return (layout_.has_nvlink ? latencies.nvlink : latencies.pcie).of(protocol);
  }

  Seconds ring_latency(Protocol protocol) const {
    const Tuning::Latencies& ring = tuning_.ring;
    const Seconds local = local_hop(ring, protocol);
    if (has_root(request_.op()))
      return ring.base.of(protocol) + (nodes_ == 1 ? local : ring.network.of(protocol) * steps());
    if (nodes_ == 1) return ring.base.of(protocol) + local * steps();
    const bool is_simple = protocol == Protocol::simple;
    const double network_hops = (request_.op() == Op::all_reduce ? 2 : 1) * (nodes_ - 1);
    const Seconds latency =
        ring.base.of(protocol) +
        (ranks_ == nodes_ ? tuning_.tree : ring).network.of(protocol) * network_hops +
        std::max(local, tuning_.post_overhead * (is_simple ? 3 : 1)) * (steps() - network_hops);
    const bool is_on_plateau = is_simple && request_.op() == Op::all_reduce &&
                               size() >= Bytes(64) * (paths_.channels() * request_.ranks());
    return latency * (is_on_plateau ? tuning_.ring_plateau : 1);
  }

  Rate ring_rate(Protocol protocol) const {
    Rate bus = paths_.speed * paths_.count;
    if (protocol == Protocol::ll) bus = std::min(bus / 2, cap(tuning_.ll_cap));
    if (protocol == Protocol::ll128) bus = std::min(bus * 0.92, cap(tuning_.ring_ll128_cap) * paths_.count);
    return bus * (ranks_ / steps());
  }

  Seconds tree_latency(Protocol protocol) const {
    const Tuning::Latencies& tree = tuning_.tree;
    return tree.base.of(protocol) + (local_hop(tree, protocol) * (ranks_ / nodes_ - 1) +
                                     tree.network.of(protocol) * levels_of(layout_)) *
                                        2;
  }

  Rate tree_rate(Protocol protocol) const {
    Rate bus = std::min((nodes_ <= 2 ? paths_.local_speed : paths_.speed) * 0.92, cap(tuning_.tree_cap)) *
               paths_.count;
    if (protocol == Protocol::ll) bus = std::min(bus / 3.8, cap(tuning_.ll_cap));
    if (protocol == Protocol::ll128)
      bus = std::min(bus * (nodes_ == 1 ? 7.0 / 9 : 15.0 / 16), cap(tuning_.tree_ll128_cap) * paths_.count);
    // With one rank in each node, all of a node's network traffic goes through one GPU, which lowers the
    // estimate.
    return bus * (ranks_ == nodes_ ? 0.85 : 1) / 2;
  }

  double tree_correction(Protocol protocol) const {
    const std::vector<double>& factors = tuning_.tree_correction.of(protocol);
    const std::size_t doublings = std::bit_width(static_cast<std::uint64_t>(size().value()) >> 7U);
    return doublings < factors.size() ? factors[doublings] : 1;
  }

  Rate nvls_rate() const {
    const double heads = as_real(heads_.count);
    const bool reduces_all = request_.op() == Op::all_reduce;
    Rate each = heads_.local_speed *
                (tuning_.nvls_share * (heads - 1) / heads * (reduces_all ? 2 : 1 - nodes_ / ranks_));
    if (nodes_ > 1) each = std::min({each, heads_.speed * (nodes_ == 2 ? 2 : 1), cap(tuning_.nvls_tree_cap)});
    return each * (heads * (reduces_all ? ranks_ / steps() : 1));
  }

  const Request& request_;
  const Layout& layout_;
  const Tuning& tuning_;
  Paths paths_;
  const Layout& reducing_;
  Paths heads_;
  double ranks_;
  double nodes_;
};

}  // namespace

Choice choose(const Request& request, const Tuning& tuning, std::optional<Algorithm> forced) {
  using enum Algorithm;
  const Tuner tuner(request, tuning);
  const std::optional<Protocol> forced_protocol = request.collective.protocol;
  std::optional<Choice> best;
  Seconds least;
  for (const Algorithm algorithm : {tree, ring, nvls, nvls_tree, pat}) {
    if (forced ? algorithm != forced : !tuner.would_pick(algorithm)) continue;
    for (const Protocol protocol : protocols) {
      const bool exists = protocol == Protocol::simple || algorithm == ring || algorithm == tree;
      if (!exists || (forced_protocol ? protocol != forced_protocol : !tuner.would_pick(protocol))) continue;
      const Seconds time = tuner.estimate(algorithm, protocol);
      if (best && time >= least) continue;
      best = tuner.with_channels(algorithm, protocol);
      least = time;
    }
  }
  ensure(best.has_value(), "a forced algorithm has the forced protocol");
  return best.value_or(Choice());
}

}  // namespace icsim::nccl
