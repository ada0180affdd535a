#include "icsim/report/limit_text.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "icsim/core/text.hpp"

namespace icsim {
namespace {

/// A limit whose relief saves less than this share is only the largest of several.
constexpr double slight_saving = 0.02;

/// A sub-link that is down is not idle, so only those that work count.
std::string busy_share(const RunResult& run, const Limit& limit) {
  const ChannelUse* use = run.use_of(limit.channel);
  // A link that goes down still passes on what was on its way, which is no part of its working time.
  return percent(use != nullptr && limit.working > 0 ? std::min(1.0, use->busy / run.time / limit.working)
                                                     : 0);
}

std::string describe_bandwidth(const Platform& platform, const RunResult& run, const Limit& limit) {
  const Channel& channel = platform.channel(limit.channel);
  if (limit.speed < 1) {
    return fmt::format("The slowed link {}: it runs at {} of its rate, and is busy {} of the time.",
                       platform.channel_name(limit.channel), percent(limit.speed), busy_share(run, limit));
  }
  if (run.use_of(limit.channel) == nullptr) {
    return fmt::format("Bandwidth of {}: it is so low that the data takes another route.",
                       platform.channel_name(limit.channel));
  }
  const Rate one_way = channel.payload_rate() * limit.working;
  const std::optional<Rate> duplex = channel.spec->duplex_bandwidth;
  return fmt::format(
      "{} of {}{}: {} of payload one way{}, busy {} of the time.",
      channel.is_drain() ? "The rate" : "Bandwidth", platform.channel_name(limit.channel),
      limit.working < 1 ? fmt::format(", where on average {} of the sub-links work", percent(limit.working))
                        : "",
      to_text(one_way),
      duplex
          ? fmt::format(" and {} both ways together", to_text(one_way * (*duplex / channel.spec->bandwidth)))
          : "",
      busy_share(run, limit));
}

std::string describe_channels(const Platform& platform, const RunResult& run, const Limit& limit) {
  const std::string load =
      limit.channel == no_index
          ? "their thread blocks only copy in memory"
          : fmt::format("their thread blocks and slots keep even {} busy only {} of the time",
                        platform.channel_name(limit.channel), busy_share(run, limit));
  return fmt::format(
      "NCCL's channels: {}. Their rates are those of today's software, which a future, faster link runs "
      "into.",
      load);
}

std::string describe_saving(const RunResult& run, const Relief& relief) {
  const std::string flag = "--set " + shell_word(relief.set);
  if (!relief.is_measured) {
    return fmt::format("{} would {}. That it helps the most is inferred from this run, not measured.", flag,
                       relief.change);
  }
  if (relief.saving < run.time * least_saving)
    return fmt::format("{} saves nothing, as measured by a run with it: several resources bind at once.",
                       flag);
  return fmt::format("{} saves {} ({}), as measured by a run with it.{}", flag, to_text(relief.saving),
                     percent(relief.saving / run.time),
                     relief.saving < run.time * slight_saving ? " No one change helps much." : "");
}

}  // namespace

std::string_view limit_name(Limit::Kind kind) {
  static constexpr std::array<std::string_view, 17> names{
      "none",       "memory_bandwidth",  "flops",     "latency", "bandwidth",
      "buffer",     "start_time",        "channels",  "kernels", "kv_capacity",
      "given_time", "sender_rate",       "straggler", "outage",  "recorded_kernels",
      "host",       "congestion_control"};
  return names.at(static_cast<std::size_t>(kind));
}

std::string describe_limit(const Platform& platform, const RunResult& run) {
  return describe_limit(platform, run, run.limit);
}

std::string describe_limit(const Platform& platform, const RunResult& run, const Limit& limit) {
  const auto share = [&](Activity activity) { return percent(run.split[activity] / run.time); };
  switch (limit.kind) {
    case Limit::Kind::none:
      break;
    case Limit::Kind::memory_bandwidth:
      return fmt::format("GPU memory bandwidth: compute is {} of the time, and bound by reading memory.",
                         share(Activity::compute));
    case Limit::Kind::flops:
      return fmt::format("GPU arithmetic: compute is {} of the time, and bound by FLOP/s.",
                         share(Activity::compute));
    case Limit::Kind::kernels:
      return fmt::format(
          "The fixed cost of kernels: compute is {} of the time, and much of it in small ones.",
          share(Activity::compute));
    case Limit::Kind::recorded_kernels:
      return fmt::format("The recorded kernels: they are {} of the critical path.", share(Activity::compute));
    case Limit::Kind::host:
      return fmt::format(
          "The gaps between kernels, which are mostly the host's: they are {} of the critical path.",
          share(Activity::waiting));
    case Limit::Kind::straggler:
      if (limit.speed == 1)
        return fmt::format("The straggler {}: its rank reaches the collectives after the others.",
                           platform.device(limit.device).name);
      return fmt::format("The straggler {}: it computes at {} of its speed, and compute is {} of the time.",
                         platform.device(limit.device).name, percent(limit.speed), share(Activity::compute));
    case Limit::Kind::given_time:
      if (run.replay) return "The communication that is not simulated, which keeps its recorded time.";
      return "The times that the scenario gives, for a compute workload, as measured, or as recorded without "
             "sizes.";
    case Limit::Kind::sender_rate:
      return "The 'rate' of a transfer: its sender offers less than its links could carry.";
    case Limit::Kind::congestion_control:
      return fmt::format(
          "Congestion control: DCQCN slows the senders so far that even {} is busy only {} of the time.",
          platform.channel_name(limit.channel), busy_share(run, limit));
    case Limit::Kind::kv_capacity:
      return "Room in the KV cache: over a tenth of the requests wait for it.";
    case Limit::Kind::latency:
      return fmt::format("Start-up latency: the fixed cost of messages is {} of the time.",
                         share(Activity::startup));
    case Limit::Kind::start_time:
      return fmt::format("The last transfer's start time, which is {} of the time.",
                         share(Activity::waiting));
    case Limit::Kind::outage:
      return fmt::format("The outage of {}: data waits for it to come back.",
                         platform.channel_name(limit.channel));
    case Limit::Kind::bandwidth:
      return describe_bandwidth(platform, run, limit);
    case Limit::Kind::channels:
      return describe_channels(platform, run, limit);
    case Limit::Kind::buffer:
      return fmt::format("The receive buffer of {}: {}.", platform.channel_name(limit.channel),
                         buffer_against_bdp(platform.channel(limit.channel)));
  }
  return "Nothing: the run takes no time.";
}

std::string buffer_against_bdp(const Channel& channel) {
  const std::optional<Bytes> own = channel.own_buffer();
  const std::string pool = channel.pool > Bytes() ? " and up to " + to_text(channel.pool) + " of a pool" : "";
  if (channel.pause)
    return fmt::format("an xoff of {}{} against a BDP of {}", to_text(channel.pause->xoff + channel.pool),
                       channel.pool > Bytes() ? " at most, which falls as the pool fills," : "",
                       to_text(channel.bdp()));
  return fmt::format("{}{} against a BDP of {}", own ? to_text(*own) : "unbounded", pool,
                     to_text(channel.bdp()));
}

const Relief* best_with_set(const RunResult& run) {
  const auto found =
      std::ranges::find_if(run.reliefs, [](const Relief& relief) { return !relief.set.empty(); });
  return found != run.reliefs.end() && found->worth(run.time) > Seconds() ? &*found : nullptr;
}

std::string describe_relief(const RunResult& run) {
  if (run.limit.kind == Limit::Kind::none || run.reliefs.empty()) return {};
  if (!run.reliefs.front().set.empty()) return describe_saving(run, run.reliefs.front());
  const Relief* next = best_with_set(run);
  return "The scenario states that itself, and no change to the hardware relieves it. " +
         (next != nullptr ? "Of the rest, " + describe_saving(run, *next) : "Nothing else helps.");
}

}  // namespace icsim
