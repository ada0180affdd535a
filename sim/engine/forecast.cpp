#include "icsim/engine/forecast.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "icsim/collective/algorithms.hpp"
#include "icsim/engine/all_pairs.hpp"
#include "icsim/engine/live_routes.hpp"
#include "icsim/network/components/footprints.hpp"

namespace icsim {
namespace {

using Cause = Forecast::Cause;

constexpr Seconds worth_a_warning{10};

/// These are the costs of a channel of the platform, of a task, and of a stream that is planned and solved
/// once.
constexpr Seconds channel_cost{2e-6};
constexpr Seconds task_cost{8e-6};
constexpr Seconds stream_cost{10e-6};
/// A pair that is listed is routed and moved twice, for the textbook and for the run.
constexpr Seconds pair_cost{15e-6};
/// Streams that all differ cost this much each in the rate solver: those of one round, and single transfers.
constexpr Seconds uneven_stream_cost{40e-6};
constexpr Seconds transfer_cost{600e-6};
constexpr Seconds packet_hop_cost{0.15e-6};
/// A platform that outgrows the processor's caches makes the same work dearer. Planning and packet hops each
/// cost twice as much at their number of channels here, and a packet hop's factor has a ceiling.
constexpr double channels_that_slow_planning = 2e6;
constexpr double channels_that_slow_packets = 7000;
constexpr double most_packet_slowness = 4;
/// At flow fidelity a message costs this much, and more for each that is under way beside it.
constexpr Seconds flow_message_cost{10e-6};
constexpr Seconds flow_neighbour_cost{20e-9};

double real(std::size_t count) { return static_cast<double>(count); }

/// Adds up the costs of one run.
class RunCosts {
 public:
  RunCosts(const Platform& platform, const Program& program, const Conditions& conditions,
           const RunSettings& settings)
      : platform_(platform), program_(program), conditions_(conditions), settings_(settings) {
    times[Cause::size] = channel_cost * platform.channels().size();
    times[Cause::operations] = task_cost * program.tasks.size();
    for (const Task& task : program.tasks) {
      if (const auto* collective = std::get_if<Collective>(&task.work)) add(*collective);
      if (const auto* transfer = std::get_if<Transfer>(&task.work)) add(*transfer);
    }
    const double channels = real(platform.channels().size());
    times[Cause::size] = times[Cause::size] * (1 + channels / channels_that_slow_planning);
    if (conditions.fidelity == Fidelity::packet && settings.exact)
      times[Cause::exact] = packet_hop_cost * packet_hops_ *
                            std::min(most_packet_slowness, 1 + channels / channels_that_slow_packets);
    if (conditions.fidelity != Fidelity::packet || settings.exact) return;
    // Irregular traffic has few steady stretches to skip, and its packets miss the cache.
    times[Cause::packets] =
        packet_hop_cost *
        (2 * std::min(irregular_packet_hops_, static_cast<double>(settings.limits.packet_events)));
  }

  std::map<Cause, Seconds> times;

 private:
  /// Gives the footprint of the fastest route between two devices. A few such pairs show what all routes are
  /// like.
  const components::Footprint* footprint_between(DeviceId from, DeviceId to) {
    const std::vector<Route>& routes = router_.between(from, to);
    return routes.empty() ? nullptr : &footprints_.of(*std::ranges::max_element(routes, {}, &Route::rate));
  }

  double hops_of_a_byte(DeviceId from, DeviceId to) {
    const components::Footprint* footprint = footprint_between(from, to);
    return footprint != nullptr ? footprint->packet_hops : 0;
  }

  void add_flow_messages(double messages, double at_once) {
    if (conditions_.fidelity == Fidelity::flow)
      times[Cause::flow] += (flow_message_cost + flow_neighbour_cost * at_once) * messages;
  }

  void add(const Transfer& transfer) {
    constexpr std::size_t most_routed = 64;
    constexpr double short_message_hops = 4000;
    if (++transfers_ <= most_routed) {
      const components::Footprint* footprint =
          footprint_between(transfer.stops.front(), transfer.stops.back());
      if (footprint != nullptr)
        sample_ = footprint->packet_hops >= sample_.packet_hops ? *footprint : sample_;
    }
    const double hops = transfer.size.real() * sample_.packet_hops;
    packet_hops_ += hops;
    // A few transfers reach a steady state at once, which the packet model skips through.
    if (transfers_ > most_routed && (hops < short_message_hops || !sample_.obstacle.empty()))
      irregular_packet_hops_ += hops;
    const bool is_by_rates =
        conditions_.fidelity == Fidelity::packet && !settings_.exact && hops >= short_message_hops;
    times[Cause::transfers] += is_by_rates ? transfer_cost : pair_cost;
    add_flow_messages(1, real(transfers_));
  }

  void add(const Collective& collective) {
    const std::vector<DeviceId>& gpus = program_.groups[collective.group];
    const std::size_t ranks = gpus.size() / collective.copies;
    if (ranks < 2) return;
    const auto [known, is_new] = kinds_.try_emplace(
        {collective.group, collective.op, collective.size, collective.matrix_totals.get()});
    Kind& kind = known->second;
    if (is_new) kind = plan(collective, std::span(gpus).first(ranks));
    const double runs = real(collective.repeats * collective.copies);
    packet_hops_ += kind.packet_hops * runs;
    add_flow_messages(kind.messages * runs, kind.at_once * real(collective.copies));
  }

  /// This is what one copy of a collective moves.
  struct Kind {
    double packet_hops = 0;
    double messages = 0;
    double at_once = 0;
  };

  /// Adds what a kind of collective costs once, however often it runs.
  Kind plan(const Collective& collective, std::span<const DeviceId> gpus) {
    constexpr double slice_bytes = 512 << 10;
    const double ranks = real(gpus.size());
    const auto domain_of = [&](DeviceId id) { return platform_.device(id).domain; };
    const double island = real(std::ranges::count(gpus, domain_of(gpus.front()), domain_of));
    const bool has_pairs = sends_between_all_pairs(collective);
    const double far_share = island == ranks ? 0 : has_pairs ? 1 - island / ranks : 1 / island;
    const double bytes = collective.size.real() * ranks * bus_factor(collective.op, gpus.size());
    Kind kind{bytes * (far_share * hops_of_a_byte(gpus.front(), gpus.back()) +
                       (1 - far_share) * hops_of_a_byte(gpus[0], gpus[1]))};
    const bool is_real = conditions_.stack != Stack::ideal;
    kind.at_once = has_pairs ? ranks * (is_real ? std::min(ranks, 16.0) : ranks)
                             : ranks * (is_real && island < ranks ? island : 1);
    kind.messages = std::max(
        collective.op == Op::send_recv ? ranks : ranks * ranks * bus_factor(collective.op, gpus.size()),
        is_real ? bytes / slice_bytes : 0);
    if (has_pairs) {
      add_pairs(collective, ranks, island);
    } else {
      times[Cause::size] += stream_cost * (kind.at_once * real(collective.copies));
    }
    if (collective.matrix_totals && bytes < ranks * ranks * 32e3 && !collective.exchanges_tokens)
      irregular_packet_hops_ += kind.packet_hops;
    return kind;
  }

  void add_pairs(const Collective& collective, double ranks, double island) {
    constexpr double sampled_waves = 8;
    constexpr double peers_in_wave = 32;
    const bool has_classes =
        !settings_.exact &&
        why_pairs_are_listed(platform_, program_, collective, conditions_.fidelity).empty();
    const bool lists = !has_classes || ranks <= real(settings_.limits.listed_ranks);
    // Sends between the stages of a pipeline are pairs too, but it is the number of GPUs that makes them
    // many.
    const Cause cause = ranks > peers_in_wave ? Cause::pairs : Cause::size;
    double streams = lists ? ranks * ranks : 0;
    if (lists) times[cause] += pair_cost * (streams * real(collective.copies));
    if (!sends_all_at_once(collective, conditions_.stack)) {
      const bool samples = has_classes && ranks > real(settings_.limits.ranks_with_all_waves);
      streams = (samples ? sampled_waves : std::ceil(ranks / peers_in_wave)) * ranks *
                (island + peers_in_wave / island);
      times[samples ? Cause::size : cause] += stream_cost * streams;
    }
    if (!has_classes) times[cause] += uneven_stream_cost * streams;
  }

  const Platform& platform_;
  const Program& program_;
  const Conditions& conditions_;
  const RunSettings& settings_;
  /// A few routes over single channels cost less than finding the bundles, which the run itself does.
  Router router_{platform_};
  components::Footprints footprints_{platform_, no_bundles()};
  std::map<std::tuple<GroupId, Op, Bytes, const void*>, Kind> kinds_;
  std::size_t transfers_ = 0;
  components::Footprint sample_;
  double packet_hops_ = 0;
  double irregular_packet_hops_ = 0;
};

std::string roughly(Seconds time) {
  const auto text = [](double count, const char* unit) {
    const double step = std::pow(10, std::floor(std::log10(count))) / (count < 10 ? 1 : 2);
    return fmt::format("{:.0f} {}", std::round(count / step) * step, unit);
  };
  const double seconds = time.value();
  if (seconds < 100) return text(seconds, "seconds");
  if (seconds < 6000) return text(seconds / 60, "minutes");
  return seconds < 172'800 ? text(seconds / 3600, "hours") : text(seconds / 86'400, "days");
}

const char* advice_on(Cause cause) {
  switch (cause) {
    case Cause::size:
      return "the number of its GPUs and links; use fewer nodes";
    case Cause::operations:
      return "the number of its operations; lower the batch or raise micro_batch";
    case Cause::pairs:
      return "a message between every two ranks; use fewer ranks, or even sizes alone on routes that are not "
             "hashed";
    case Cause::transfers:
      return "transfers that all differ; send fewer and larger ones, or use --fidelity analytic";
    case Cause::packets:
      return "traffic that needs packets; send longer messages, or use --fidelity analytic";
    case Cause::exact:
      return "moving every packet; leave out --exact, or use smaller sizes";
    case Cause::congestion_control:
      return "congestion control, which needs packets; use smaller sizes, or 'congestion_control: none'";
    case Cause::flow:
      break;
  }
  return "the flow fidelity, which takes no shortcuts; use --fidelity packet";
}

}  // namespace

bool can_afford_connections(const Platform& platform, const Program& program, const Conditions& conditions) {
  constexpr Seconds affordable{60};
  // The packet model skips over most of a long transfer, but not over a collective's slices.
  const auto is_transfer = [](const Task& task) { return std::holds_alternative<Transfer>(task.work); };
  return std::ranges::all_of(program.tasks, is_transfer) ||
         RunCosts(platform, program, conditions, {.exact = true}).times[Cause::exact] <= affordable;
}

void Forecast::add(const Platform& platform, const Program& program, const Conditions& conditions,
                   const RunSettings& settings, double runs) {
  RunSettings moved = settings;
  moved.exact = settings.exact ||
                (platform.has_congestion_control() && can_afford_connections(platform, program, conditions));
  for (const auto& [cause, time] : RunCosts(platform, program, conditions, moved).times)
    times_[cause == Cause::exact && !settings.exact ? Cause::congestion_control : cause] += time * runs;
  runs_ += runs;
}

Seconds Forecast::total() const {
  Seconds sum;
  for (const auto& [cause, time] : times_) sum += time;
  return sum;
}

std::optional<std::string> Forecast::warning(std::size_t workers) const {
  const Seconds time = total() / std::clamp(runs_, 1.0, real(workers));
  if (time <= worth_a_warning) return std::nullopt;
  const Cause cause =
      std::ranges::max_element(times_, {}, [](const auto& entry) { return entry.second; })->first;
  return fmt::format("{} may take about {}, mostly for {}",
                     runs_ > 1 ? fmt::format("these {:.0f} runs", runs_) : "this run", roughly(time),
                     advice_on(cause));
}

}  // namespace icsim
