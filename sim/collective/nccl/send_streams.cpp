#include <algorithm>
#include <bit>
#include <map>

#include "icsim/collective/nccl/streams.hpp"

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

/// Writes the streams of the waves. With PXN, data for another island first goes over NVLink to the *relay*,
/// the GPU on its receiver's rail, whose stream over the network follows those that feed it.
class WaveWriter {
 public:
  WaveWriter(const Request& request, ChainWriter& writer)
      : request_(request), writer_(writer), rail_of_(request.ranks()), sent_before_(request.ranks()) {
    for (const Ranks& island : request.layout.islands) {
      for (std::size_t rail = 0; rail < island.size(); ++rail) rail_of_[island[rail]] = rail;
    }
  }

  void write(const Wave& wave) {
    std::array<std::map<Turn, Connection>, 2> local_and_remote;
    const Layout& layout = request_.layout;
    const auto connect = [&](std::size_t from, std::size_t to, Bytes size) -> Connection& {
      const bool is_remote = layout.island_of[from] != layout.island_of[to];
      const std::size_t distance = (to + request_.ranks() - from) % request_.ranks();
      Connection& connection =
          local_and_remote.at(is_remote ? 1 : 0)[{from, is_remote ? distance % 2 : 0, distance}];
      connection.size += size;
      return connection;
    };
    wave.for_each_send(request_, [&](std::size_t from, std::size_t to) {
      const Ranks& home = layout.islands[layout.island_of[from]];
      const std::size_t relay = layout.has_nvlink && rail_of_[to] < home.size() ? home[rail_of_[to]] : from;
      const Bytes size = request_.block(from, to).size;
      const Connection* first = relay != from ? &connect(from, relay, size) : nullptr;
      Connection* last = relay != to ? &connect(relay, to, size) : nullptr;
      if (first != nullptr && last != nullptr) last->feeders.push_back(first);
    });
    std::vector<ChainWriter::Follows> sent(request_.ranks());
    for (auto& connections : local_and_remote) {
      for (auto& [turn, connection] : connections) {
        const std::size_t from = turn.from;
        // A rank starts a wave when its own sends of the wave before have arrived.
        ChainWriter::Follows follows = sent_before_[from];
        for (const Connection* feeder : connection.feeders) follows.push_back({feeder->stream});
        connection.stream = writer_.add({from, (from + turn.distance) % request_.ranks()},
                                        connection.size.real(), std::move(follows));
        if (&connections == &local_and_remote.back()) sent[from].push_back({connection.stream});
      }
    }
    for (std::size_t rank = 0; rank < sent.size(); ++rank) {
      if (!sent[rank].empty()) sent_before_[rank] = std::move(sent[rank]);
    }
  }

 private:
  /// Orders the streams. Each sender starts at the rank after it, and takes its remote peers at even
  /// distances before those at odd ones. Real thread blocks keep no order, whereas senders that all went from
  /// neighbour to neighbour would lock into convoys through a shared NIC.
  struct Turn {
    std::size_t from = 0;
    std::size_t pass = 0;
    std::size_t distance = 0;

    auto operator<=>(const Turn&) const = default;
  };
  struct Connection {
    Bytes size;
    std::vector<const Connection*> feeders;
    std::uint32_t stream = 0;
  };

  const Request& request_;
  ChainWriter& writer_;
  std::vector<std::size_t> rail_of_;
  std::vector<ChainWriter::Follows> sent_before_;
};

}  // namespace

/// Plans an all-to-all or a send-receive. A rank serves as many peers at once as it has channels, island by
/// island.
StreamPlan send_streams(const Request& request) {
  const std::size_t islands = request.op() == Op::send_recv ? 1 : request.layout.islands.size();
  const std::size_t at_once = std::max<std::size_t>(1, send_channels / request.layout.smallest_island());
  std::vector<std::pair<Wave, Demand>> waves;
  Bytes largest;
  for (std::size_t first = 0; first < islands; first += at_once) {
    const Wave wave{first, std::min(first + at_once, islands)};
    largest = std::max(largest, waves.emplace_back(wave, demand_of(request, wave)).second.of_pair);
  }

  // A connection for sends over the network has no LL buffer, unless NCCL_ALLOC_P2P_NET_LL_BUFFERS is set.
  const bool takes_ll = largest <= ll_limit && request.layout.islands.size() == 1;
  const Protocol protocol = request.collective.protocol.value_or(takes_ll ? Protocol::ll : Protocol::simple);
  const Cut cut = cut_for(largest, request);
  const std::size_t peers = request.op() == Op::send_recv ? 1 : request.ranks() - 1;
  ChainWriter writer("direct",
                     {.protocol = protocol, .channels = std::min(send_channels, cut.channels * peers)});
  Kernel& kernel = writer.kernel();
  kernel.sends = true;
  if (protocol == Protocol::simple) {
    kernel.transport = Transport::send;
    kernel.staged = std::min(cut.chunk, largest / cut.channels);
  }
  WaveWriter wave_writer(request, writer);
  for (std::uint32_t phase = 0; phase < waves.size(); ++phase) {
    const auto& [wave, demand] = waves[phase];
    const Bytes moved = std::max(demand.of_pair / cut.channels, demand.of_rank / send_channels);
    const std::int64_t slices = slices_for(moved.real(), cut.chunk.real());
    const bool spans = demand.remote_peers > 0;
    writer.set_kind({.work = {.transport = kernel.transport,
                              .is_send = true,
                              .moved = moved / slices,
                              .more_peers = spans ? 0 : as_real(peers - 1),
                              .more_remote_peers = spans ? as_real(demand.remote_peers - 1) : 0,
                              .to_remote_peer = demand.of_remote_pair / slices},
                     .slices = slices,
                     .phase = phase});
    wave_writer.write(wave);
  }
  return writer.finish();
}

}  // namespace icsim::nccl
