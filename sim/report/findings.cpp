#include "icsim/report/findings.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "icsim/core/text.hpp"
#include "icsim/platform/flow_control.hpp"
#include "icsim/report/limit_text.hpp"

namespace icsim {
namespace {

/// Less than this share of a link's sending time is rounding, not a finding.
constexpr double negligible = 1e-4;

bool bears_on_stalls(const std::string& key) { return key == "buffer" || key == "latency"; }

std::string assumption_note(const Platform& platform, const ChannelUse& use) {
  const LinkSpec& spec = *platform.channel(use.channel).spec;
  std::vector<std::string> guessed;
  std::ranges::copy_if(spec.assumed, std::back_inserter(guessed), bears_on_stalls);
  if (guessed.empty()) return {};
  return fmt::format(" The {} {} assumed.", spec.type,
                     guessed.size() == 1 ? guessed.front() + " is" : "buffer and latency are");
}

/// Where no one link is named, the note is about the worst link for which something is assumed.
std::string assumption_note(const Platform& platform, const RunResult& run) {
  const auto is_assumed = [&](const ChannelUse& use) {
    return std::ranges::any_of(platform.channel(use.channel).spec->assumed, bears_on_stalls);
  };
  const std::vector<const ChannelUse*> worst = run.worst_channels(is_assumed, 1);
  return worst.empty() ? std::string() : assumption_note(platform, *worst.front());
}

/// Gives the longest cause of a channel's stalls that is, or is not, *feeding*. A channel feeds if it only
/// keeps pace with a slower one, and nothing is held up.
const StallCause* first_cause(const ChannelUse& use, bool is_feeding) {
  const auto cause = std::ranges::find(use.causes, is_feeding, &StallCause::is_feeding);
  return cause != use.causes.end() ? &*cause : nullptr;
}

/// Says what share of a link's stalls traces back to its main root, unless that is nearly all.
std::string describe_share(const ChannelUse& use) {
  const double share = first_cause(use, false)->time / use.held_up();
  return share > 0.9 ? "" : fmt::format(", {} of that", percent(share));
}

/// No link is held up, but some may still wait for a slower one.
std::string describe_ample_buffers(const Platform& platform, const RunResult& run) {
  const auto feeds = [](const ChannelUse& use) {
    const StallCause* cause = first_cause(use, true);
    return cause != nullptr && cause->time > use.busy * negligible;
  };
  const std::vector<const ChannelUse*> worst = run.worst_channels(feeds, 1);
  const bool has_pfc = std::ranges::any_of(platform.link_types(), &LinkSpec::has_pfc);
  if (worst.empty())
    return fmt::format("Buffers never limit: no link {}waits for credit.", has_pfc ? "is paused or " : "");
  return fmt::format("Buffers never limit: {} only keeps pace with {}, which is slower.",
                     platform.channel_name(worst.front()->channel),
                     platform.channel_name(first_cause(*worst.front(), true)->root));
}

}  // namespace

std::string describe_stall_root(const Platform& platform, ChannelId stalled, ChannelId root) {
  if (root == stalled) return fmt::format("its own buffer, {}", buffer_against_bdp(platform.channel(root)));
  return fmt::format("backpressure from {}", platform.channel_name(root));
}

std::string describe_buffers(const Platform& platform, const RunResult& run) {
  std::vector<const ChannelUse*> stalled = run.worst_channels([](const ChannelUse& use) {
    return first_cause(use, false) != nullptr &&
           use.held_up() > std::max(use.busy * negligible, use.stalled / 100);
  });
  std::ranges::stable_sort(stalled, std::greater(), &ChannelUse::held_up);
  if (run.fidelity != Fidelity::packet && stalled.empty()) {
    return fmt::format(
        "Each covers its own round trip. The {} fidelity does not see backpressure, so links may still wait "
        "for credit; packet fidelity shows where.{}",
        fidelity_names.at(static_cast<std::size_t>(run.fidelity)), assumption_note(platform, run));
  }
  if (stalled.empty()) return describe_ample_buffers(platform, run) + assumption_note(platform, run);

  const ChannelUse& worst = **std::ranges::max_element(stalled, {}, &ChannelUse::stalled_by_buffer);
  const ChannelUse& first = *stalled.front();
  const Seconds by_buffer = worst.stalled_by_buffer();
  // A tiny amount of stalling for a link's own buffer must not hide the congestion that holds up this link or
  // another one.
  const bool stands_out = by_buffer > std::min(worst.busy / 100, first.held_up() / 10);
  if (stands_out && by_buffer > worst.busy * negligible && by_buffer > worst.held_up() / 10) {
    return fmt::format("Too small: {} for credit. {} runs at {} efficiency, with {}.{}",
                       counted(stalled.size(), "link") + (stalled.size() == 1 ? " waits" : " wait"),
                       platform.channel_name(worst.channel),
                       percent(worst.busy / (worst.busy + worst.stalled)),
                       buffer_against_bdp(platform.channel(worst.channel)), assumption_note(platform, worst));
  }
  const std::size_t root = first_cause(first, false)->root;
  const ChannelUse* congested = run.use_of(root);
  if (may_run_dry(platform.channel(first.channel)) && congested != nullptr &&
      congested->busy < (first.busy + first.stalled) * 0.97) {
    return fmt::format(
        "Too small to resume from: {} is paused {} of the time, with {}, and yet {} is busy only {} of it.{}",
        platform.channel_name(first.channel), percent(first.held_up() / run.time),
        buffer_against_bdp(platform.channel(first.channel)), platform.channel_name(root),
        percent(congested->busy / run.time), assumption_note(platform, first));
  }
  return fmt::format(
      "Large enough for their own round trips, but congestion stalls {}. {} waits {} of the time{} on {}.{}",
      counted(stalled.size(), "link"), platform.channel_name(first.channel),
      percent(first.held_up() / run.time), describe_share(first),
      describe_stall_root(platform, first.channel, root), assumption_note(platform, first));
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
    phrases.push_back(fmt::format("{} loses {} to congestion, chiefly at {}, which is not on its route",
                                  victim.task, to_text(victim.lost), platform.channel_name(victim.root)));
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
  const std::string dropped = run.tracks_left_out > 0
                                  ? fmt::format(" It leaves out {} of links and GPUs that are like others.",
                                                counted(run.tracks_left_out, "track"))
                                  : "";
  return "This file is a summary: after each track's first spans and first stalls, neighbouring spans are "
         "merged with their totals kept. --focus TIME keeps the spans from that time exact, and report.html "
         "zooms in anywhere." +
         dropped;
}

}  // namespace icsim
