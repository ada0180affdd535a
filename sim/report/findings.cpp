#include "icsim/report/findings.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "icsim/core/text.hpp"

namespace icsim {
namespace {

/// Less than this share of a link's sending time is rounding, not a finding.
constexpr double negligible = 1e-4;

std::string buffer_against_bdp(const Channel& channel) {
  const std::optional<Bytes> own = channel.own_buffer();
  const std::string pool = channel.pool > Bytes() ? " and a share of a pool of " + to_text(channel.pool) : "";
  return fmt::format("{}{} against a BDP of {}", own ? to_text(*own) : "unbounded", pool,
                     to_text(channel.bdp()));
}

std::string assumption_note(const Platform& platform, const RunResult& run) {
  for (const ChannelUse* use : run.worst_channels()) {
    const LinkSpec& spec = *platform.channel(use->channel).spec;
    std::vector<std::string> guessed;
    std::ranges::copy_if(spec.assumed, std::back_inserter(guessed),
                         [](const std::string& key) { return key == "buffer" || key == "latency"; });
    if (guessed.empty()) continue;
    return fmt::format(" The {} {} assumed.", spec.type,
                       guessed.size() == 1 ? guessed.front() + " is" : "buffer and latency are");
  }
  return {};
}

}  // namespace

std::string_view limit_name(Limit::Kind kind) {
  static constexpr std::array<std::string_view, 12> names{
      "none",       "memory_bandwidth", "flops",   "latency",     "bandwidth",  "buffer",
      "start_time", "channels",         "kernels", "kv_capacity", "given_time", "sender_rate"};
  return names.at(static_cast<std::size_t>(kind));
}

std::string describe_limit(const Platform& platform, const RunResult& run) {
  const auto share = [&](Activity activity) { return percent(run.split[activity] / run.time); };
  switch (run.limit.kind) {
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
          "The fixed cost of kernels: compute is {} of the time, and most of it in small ones.",
          share(Activity::compute));
    case Limit::Kind::given_time:
      return fmt::format("The time given for a compute workload: compute is {} of the time.",
                         share(Activity::compute));
    case Limit::Kind::sender_rate:
      return "The 'rate' of a transfer: its sender offers less than its links could carry.";
    case Limit::Kind::kv_capacity:
      return "Room in the KV cache: over a tenth of the requests wait for it.";
    case Limit::Kind::latency:
      return fmt::format("Start-up latency: the fixed cost of messages is {} of the time.",
                         share(Activity::startup));
    case Limit::Kind::start_time:
      return fmt::format("The last transfer's start time, which is {} of the time.",
                         share(Activity::waiting));
    case Limit::Kind::bandwidth: {
      const Channel& channel = platform.channel(run.limit.channel);
      const ChannelUse* use = run.use_of(run.limit.channel);
      const std::optional<Rate> duplex = channel.spec->duplex_bandwidth;
      return fmt::format(
          "{} of {}: {} of payload one way{}, busy {} of the time.",
          channel.is_drain() ? "The rate" : "Bandwidth", platform.channel_name(run.limit.channel),
          to_text(channel.payload_rate()),
          duplex ? fmt::format(" and {} both ways together",
                               to_text(channel.payload_rate() * (*duplex / channel.spec->bandwidth)))
                 : "",
          percent(use != nullptr ? use->busy / run.time : 0));
    }
    case Limit::Kind::channels: {
      const ChannelUse* use = run.use_of(run.limit.channel);
      return fmt::format(
          "NCCL's channels: their thread blocks and slots keep even {} busy only {} of the time.",
          platform.channel_name(run.limit.channel), percent(use != nullptr ? use->busy / run.time : 0));
    }
    case Limit::Kind::buffer:
      return fmt::format("The receive buffer of {}: {}.", platform.channel_name(run.limit.channel),
                         buffer_against_bdp(platform.channel(run.limit.channel)));
  }
  return "Nothing: the run takes no time.";
}

std::string describe_stall_root(const Platform& platform, ChannelId stalled, ChannelId root) {
  if (root == stalled) return fmt::format("its own buffer, {}", buffer_against_bdp(platform.channel(root)));
  return fmt::format("backpressure from {}", platform.channel_name(root));
}

std::string describe_buffers(const Platform& platform, const RunResult& run) {
  std::vector<const ChannelUse*> stalled = run.worst_channels();
  std::erase_if(stalled, [](const ChannelUse* use) {
    return use->causes.empty() || use->stalled <= use->busy * negligible;
  });
  if (run.fidelity != Fidelity::packet && stalled.empty()) {
    return fmt::format(
        "Each covers its own round trip. The {} fidelity does not see backpressure, so links may still wait "
        "for "
        "credit; packet fidelity shows where.{}",
        fidelity_names.at(static_cast<std::size_t>(run.fidelity)), assumption_note(platform, run));
  }
  if (stalled.empty())
    return "Buffers never limit: no link waits for credit." + assumption_note(platform, run);

  const ChannelUse& worst = **std::ranges::max_element(stalled, {}, &ChannelUse::stalled_by_buffer);
  if (worst.stalled_by_buffer() > worst.busy * negligible && worst.stalled_by_buffer() > worst.stalled / 10) {
    return fmt::format("Too small: {} for credit. {} runs at {} efficiency, with {}.{}",
                       counted(stalled.size(), "link") + (stalled.size() == 1 ? " waits" : " wait"),
                       platform.channel_name(worst.channel),
                       percent(worst.busy / (worst.busy + worst.stalled)),
                       buffer_against_bdp(platform.channel(worst.channel)), assumption_note(platform, run));
  }
  const ChannelUse& first = *stalled.front();
  return fmt::format(
      "Large enough for their own round trips, but congestion stalls {}. {} waits {} of the time on {}.{}",
      counted(stalled.size(), "link"), platform.channel_name(first.channel),
      percent(first.stalled / run.time),
      describe_stall_root(platform, first.channel, first.causes.front().root),
      assumption_note(platform, run));
}

std::string describe_crossover(const std::string& fast, const std::string& slow, double bytes) {
  if (bytes == 0) return fmt::format("{} is cheaper than {} at every size.", fast, slow);
  return fmt::format("{} is cheaper below {}, and {} above.", slow,
                     decimal_text(Bytes(std::llround(std::min(bytes, max_size.real())))), fast);
}

std::vector<Finding> more_findings(const Platform& platform, const RunResult& run) {
  std::vector<Finding> findings;
  std::vector<std::string> phrases;
  if (!run.approximate.empty()) {
    findings.push_back(
        {"Inexact", fmt::format("This run may differ from --exact by more than the stated error: {}.",
                                join_some(run.approximate, run.approximate.size(), "; "))});
  }
  for (const PartResult& part : run.parts)
    phrases.push_back(fmt::format("{} at {}", part.name, to_text(part.finish)));
  if (!phrases.empty()) findings.push_back({"Ends", join_some(std::exchange(phrases, {}), 8, "; ") + '.'});
  for (const Victim& victim : run.victims) {
    phrases.push_back(fmt::format("{} loses {} to congestion at {}, which is not on its route", victim.task,
                                  to_text(victim.lost), platform.channel_name(victim.root)));
  }
  if (!phrases.empty()) findings.push_back({"Victims", join_some(phrases, 3, "; ") + '.'});
  if (const std::optional<RewiringResult>& rewiring = run.rewiring) {
    const std::optional<double> runs = rewiring->break_even();
    const auto text_of = [](Seconds time) { return time < max_simulated_time ? to_text(time) : "forever"; };
    findings.push_back({"Rewiring", fmt::format("One run takes {} before and {} after; {} the outage of {}.",
                                                text_of(rewiring->before), text_of(rewiring->after),
                                                runs ? fmt::format("from {:.0f} runs on that repays", *runs)
                                                     : "that never repays",
                                                to_text(rewiring->outage))});
  }
  if (const std::optional<PathResult>& path = run.path;
      path && (path->crossover_bytes > 0 || path->slow_was_taken)) {
    findings.push_back(
        {"Path", fmt::format("The first message from {} to {} took {}; {}", platform.device(path->from).name,
                             platform.device(path->to).name, path->slow_was_taken ? path->slow : path->fast,
                             describe_crossover(path->fast, path->slow, path->crossover_bytes))});
  }
  return findings;
}

std::string describe_memory(const MemoryUse& memory) {
  const std::string room =
      memory.capacity == max_size
          ? ""
          : " of " + decimal_text(memory.capacity + memory.kv_capacity.value_or(Bytes()));
  std::vector<std::string> parts;
  for (const auto& [name, size] : memory.parts()) {
    if (size > Bytes()) parts.push_back(fmt::format("{} {}", name, decimal_text(size)));
  }
  return fmt::format("{}{} a GPU{}: {}.", decimal_text(memory.total()), room,
                     memory.fits() ? "" : ", which does not fit", join_some(parts, parts.size()));
}

std::string describe_summarising(const RunResult& run) {
  if (!run.timeline_is_summarised()) return {};
  const std::string dropped =
      run.tracks_left_out > 0
          ? fmt::format(", and the {} of least interest are left out", counted(run.tracks_left_out, "track"))
          : "";
  return fmt::format(
      "The timeline is summarised: after each track's first spans and first stalls, neighbouring spans are "
      "merged with their totals kept{}. --focus TIME keeps the spans from that time exact.",
      dropped);
}

}  // namespace icsim
