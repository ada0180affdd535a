#include <algorithm>
#include <bit>
#include <numeric>
#include <utility>

#include "icsim/collective/nccl/streams.hpp"

namespace icsim::nccl {
namespace {

constexpr std::size_t send_channels = 32;
constexpr Bytes ll_limit{16 << 10};

/// This says how one send is cut into NCCL channels and chunks, as in NCCL's enqueue.cc.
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

/// A wave is a set of sends that run at once. It holds those to the islands whose distance from the sender's
/// is from `first` up to `end`.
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

/// This holds what the busiest rank and the busiest pair of a wave have to send.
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
///
/// A thread block takes its next peers only when its sends and its receives are done, and a send needs the
/// buffer that its receiver posts then. So a stream waits for the wave before at both of its ends.
class WaveWriter {
 public:
  WaveWriter(const Request& request, ChainWriter& writer)
      : request_(request), writer_(writer), rail_of_(request.ranks()), wave_before_(request.ranks()) {
    for (const Ranks& island : request.layout.islands) {
      for (std::size_t rail = 0; rail < island.size(); ++rail) rail_of_[island[rail]] = rail;
    }
  }

  void write(const Wave& wave) {
    const std::vector<Leg> legs = legs_of(wave);
    // For each send, this holds the stream that takes it to its relay.
    std::vector<std::uint32_t> feeders(legs.size(), no_stream);
    std::vector<ChainWriter::Follows> this_wave(request_.ranks());
    for (auto first = legs.begin(), end = first; first != legs.end(); first = end) {
      const auto [way, from, pass, distance] = first->turn;
      const bool is_remote = way == Way::remote;
      const std::size_t to = (from + distance) % request_.ranks();
      ChainWriter::Follows follows = wave_before_[from];
      if (is_remote) follows.insert(follows.end(), wave_before_[to].begin(), wave_before_[to].end());
      Bytes size;
      for (; end != legs.end() && end->turn == first->turn; ++end) {
        size += end->size;
        const std::uint32_t feeder = std::exchange(feeders[end->send], writer_.size());
        if (feeder != no_stream) follows.push_back({feeder});
      }
      const std::uint32_t stream = writer_.add({from, to}, size.real(), std::move(follows));
      if (!is_remote) continue;
      this_wave[from].push_back({stream});
      this_wave[to].push_back({stream});
    }
    for (std::size_t rank = 0; rank < this_wave.size(); ++rank) {
      if (!this_wave[rank].empty()) wave_before_[rank] = std::move(this_wave[rank]);
    }
  }

 private:
  static constexpr std::uint32_t no_stream = UINT32_MAX;

  enum class Way : std::uint8_t { local, remote };
  /// Orders the streams. Each sender starts at the rank after it, and takes its remote peers at even
  /// distances before those at odd ones. Real thread blocks keep no order, whereas senders that all went from
  /// neighbour to neighbour would lock into convoys through a shared NIC.
  struct Turn {
    Way way = Way::local;
    std::uint32_t from = 0;
    std::uint32_t pass = 0;
    std::uint32_t distance = 0;

    auto operator<=>(const Turn&) const = default;
  };
  /// A send has one leg, or two with a relay. The legs with the same turn are one stream.
  struct Leg {
    Turn turn;
    std::uint32_t send = 0;
    Bytes size;
  };

  std::vector<Leg> legs_of(const Wave& wave) const {
    const Layout& layout = request_.layout;
    std::vector<Leg> legs;
    std::uint32_t sends = 0;
    const auto add = [&](std::size_t from, std::size_t to, Bytes size) {
      const bool is_remote = layout.island_of[from] != layout.island_of[to];
      const auto distance = static_cast<std::uint32_t>((to + request_.ranks() - from) % request_.ranks());
      if (from != to)
        legs.push_back({{is_remote ? Way::remote : Way::local, static_cast<std::uint32_t>(from),
                         is_remote ? distance % 2 : 0, distance},
                        sends,
                        size});
    };
    wave.for_each_send(request_, [&](std::size_t from, std::size_t to) {
      const Ranks& home = layout.islands[layout.island_of[from]];
      const std::size_t relay = layout.has_nvlink && rail_of_[to] < home.size() ? home[rail_of_[to]] : from;
      const Bytes size = request_.block(from, to).size;
      add(from, relay, size);
      add(relay, to, size);
      ++sends;
    });
    std::ranges::stable_sort(legs, {}, &Leg::turn);
    return legs;
  }

  const Request& request_;
  ChainWriter& writer_;
  std::vector<std::size_t> rail_of_;
  /// For each rank, this lists its sends and receives between islands in the last wave in which it had any.
  std::vector<ChainWriter::Follows> wave_before_;
};

/// Plans some waves as one chain. `largest` is the most that any pair of the whole collective has to send.
StreamPlan plan_waves(const Request& request, std::span<const std::pair<Wave, Demand>> waves, Bytes largest) {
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
  StreamPlan plan = writer.finish();
  plan.connections = cut.channels;
  return plan;
}

/// Chooses the waves that stand for all, of which there are nine at most, and fills in the `order` in which
/// they run.
///
/// Waves differ only in how far they reach, and so in how much of their data climbs to each level of
/// switches. That changes ever more slowly with the distance, and is the same forwards and backwards. So the
/// waves whose distances lie within the same power of two share a sample, which is their middle one, and so
/// do the nearest few percent. The first wave has the rank's own island and the last may be short, so each
/// stands for itself.
std::vector<std::size_t> choose_samples(std::size_t waves, std::vector<StreamPlan::SampledWaves>& order) {
  const std::size_t near = std::bit_ceil((waves + 63) / 64);
  std::vector<std::size_t> chosen;
  for (std::size_t wave = 0; wave < waves; ++wave) {
    const std::size_t distance = std::min(wave, waves - 1 - wave);
    const std::size_t first = distance < near ? 1 : std::bit_floor(distance);
    const std::size_t last = std::min(std::max(near, 2 * first) - 1, (waves - 1) / 2);
    const std::size_t sample = distance == 0 ? wave : (first + last) / 2;
    const auto place = static_cast<std::size_t>(std::ranges::find(chosen, sample) - chosen.begin());
    if (place == chosen.size()) chosen.push_back(sample);
    if (order.empty() || order.back().sample != place) order.push_back({place, 0});
    ++order.back().count;
  }
  return chosen;
}

}  // namespace

/// Plans an all-to-all or a send-receive. A rank serves as many peers at once as it has NCCL channels, island
/// by island.
StreamPlan send_streams(const Request& request, bool samples_waves) {
  const std::size_t islands = request.op() == Op::send_recv ? 1 : request.layout.islands.size();
  const std::size_t largest_island = std::ranges::max(request.layout.islands, {}, &Ranks::size).size();
  const std::size_t at_once = std::max<std::size_t>(1, send_channels / largest_island);
  std::vector<std::size_t> numbers((islands + at_once - 1) / at_once);
  std::iota(numbers.begin(), numbers.end(), 0);
  std::vector<StreamPlan::SampledWaves> order;
  if (samples_waves && numbers.size() > 1) numbers = choose_samples(numbers.size(), order);
  std::vector<std::pair<Wave, Demand>> waves;
  Bytes largest;
  for (const std::size_t number : numbers) {
    const Wave wave{number * at_once, std::min((number + 1) * at_once, islands)};
    largest = std::max(largest, waves.emplace_back(wave, demand_of(request, wave)).second.of_pair);
  }
  if (order.empty()) return plan_waves(request, waves, largest);
  StreamPlan plan = plan_waves(request, {}, largest);
  plan.sampled_waves = std::move(order);
  for (const auto& wave : waves) plan.samples.push_back(plan_waves(request, {&wave, 1}, largest));
  return plan;
}

}  // namespace icsim::nccl
