#include <algorithm>
#include <bit>
#include <cmath>

#include "icsim/collective/nccl/nccl.hpp"

namespace icsim::nccl {
namespace {

constexpr std::size_t send_channels = 32;
constexpr Bytes ll_limit{16 << 10};

/// How one send is cut, as in enqueue.cc.
struct Cut {
  std::size_t channels = 1;
  Bytes chunk;
};

Cut cut_for(Bytes size, const Request& request) {
  const bool spans = request.layout.islands.size() > 1;
  const Bytes chunk((spans || !request.layout.has_nvlink ? 128 : 512) << 10);
  const auto worth_a_channel =
      static_cast<std::size_t>(std::max<std::int64_t>(1, pieces_to_cover(size, Bytes(64 << 10))));
  std::size_t channels =
      std::min(worth_a_channel, std::bit_floor(std::max<std::size_t>(1, send_channels / request.ranks())));
  while (size / channels > chunk * (spans ? 1 : 32) && channels <= send_channels / 2) channels *= 2;
  return {channels, chunk};
}

/// The sends to the islands from `first` places on up to `end`, which run at once.
struct Wave {
  std::size_t first = 0;
  std::size_t end = 0;

  template <class Visit>
  void for_each_send(const Request& request, Visit visit) const {
    const Layout& layout = request.layout;
    for (const std::size_t from : layout.ranks) {
      if (request.op() == Op::send_recv) {
        visit(from, (from + 1) % request.ranks());
        continue;
      }
      for (std::size_t distance = first; distance < end; ++distance) {
        for (const std::size_t to :
             layout.islands[(layout.island_of[from] + distance) % layout.islands.size()]) {
          const bool is_empty_cell =
              request.collective.matrix_totals && request.block(from, to).size == Bytes();
          if (to != from && !is_empty_cell) visit(from, to);
        }
      }
    }
  }
};

/// PXN: data for another island first goes over NVLink to the GPU on its receiver's rail.
Messages route_on_rails(const Request& request, const Wave& wave, Protocol protocol) {
  const Layout& layout = request.layout;
  std::vector<std::size_t> rail_of(request.ranks());
  for (const Ranks& island : layout.islands) {
    for (std::size_t rail = 0; rail < island.size(); ++rail) rail_of[island[rail]] = rail;
  }
  Connections connections(protocol);
  wave.for_each_send(request, [&](std::size_t from, std::size_t to) {
    const Ranks& home = layout.islands[layout.island_of[from]];
    const std::size_t relay = layout.has_nvlink && rail_of[to] < home.size() ? home[rail_of[to]] : from;
    const double size = request.block(from, to).size.real();
    connections.add(from, relay, size);
    connections.add(relay, to, size);
  });
  return connections.messages();
}

/// What the busiest rank and the busiest pair of a wave have to send.
struct Demand {
  Bytes of_rank;
  Bytes of_pair;
  Bytes of_remote_pair;
  std::size_t remote_peers = 0;
};

Demand demand_of(const Request& request, const Wave& wave) {
  Demand most;
  std::vector<Demand> by_rank(request.ranks());
  wave.for_each_send(request, [&](std::size_t from, std::size_t to) {
    const Bytes size = request.block(from, to).size;
    most.of_rank = std::max(most.of_rank, by_rank[from].of_rank += size);
    most.of_pair = std::max(most.of_pair, size);
    if (request.layout.island_of[from] == request.layout.island_of[to]) return;
    most.of_remote_pair = std::max(most.of_remote_pair, size);
    most.remote_peers = std::max(most.remote_peers, ++by_rank[from].remote_peers);
  });
  return most;
}

}  // namespace

/// All-to-all and send-receive. A rank serves as many peers at once as it has channels, island by island.
Plan plan_sends(const Request& request) {
  const std::size_t islands = request.op() == Op::send_recv ? 1 : request.layout.islands.size();
  const std::size_t at_once = std::max<std::size_t>(1, send_channels / request.layout.smallest_island());
  std::vector<std::pair<Wave, Demand>> waves;
  Bytes largest;
  for (std::size_t first = 0; first < islands; first += at_once) {
    const Wave wave{first, std::min(first + at_once, islands)};
    largest = std::max(largest, waves.emplace_back(wave, demand_of(request, wave)).second.of_pair);
  }

  const Protocol protocol =
      request.collective.protocol.value_or(largest <= ll_limit ? Protocol::ll : Protocol::simple);
  const Cut cut = cut_for(largest, request);
  const std::size_t peers = request.op() == Op::send_recv ? 1 : request.ranks() - 1;
  Plan plan =
      start_plan("direct", {.protocol = protocol, .channels = std::min(send_channels, cut.channels * peers)});
  Kernel& kernel = *plan.kernel;
  kernel.sends = true;
  if (protocol == Protocol::simple) {
    kernel.transport = Transport::send;
    kernel.staged = std::min(cut.chunk, largest / cut.channels);
  }
  for (const auto& [wave, demand] : waves) {
    const Bytes moved = std::max(demand.of_pair / cut.channels, demand.of_rank / send_channels);
    const double slices = std::max(1.0, std::ceil(moved / cut.chunk));
    const bool spans = demand.remote_peers > 0;
    kernel.slices += slices;
    plan.phases.push_back({one_round([request, each = wave, protocol](Messages& messages) {
                             messages = route_on_rails(request, each, protocol);
                           }),
                           {.local_hops = spans ? 0.0 : 1.0,
                            .network_hops = spans ? 1.0 : 0.0,
                            .slices = slices,
                            .moved = moved,
                            .more_peers = spans ? 0 : as_real(peers - 1),
                            .more_remote_peers = spans ? as_real(demand.remote_peers - 1) : 0,
                            .moved_over_network = demand.of_remote_pair}});
  }
  return plan;
}

}  // namespace icsim::nccl
