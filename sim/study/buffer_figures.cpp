#include "icsim/study/buffer_figures.hpp"

#include <algorithm>

namespace icsim {
namespace {

/// A smaller gap in efficiency is not worth explaining.
constexpr double noticeable = 0.005;

double sending_share(Seconds busy, Seconds stalled) {
  return stalled > Seconds() ? busy / (busy + stalled) : 1;
}

/// Lists the reasons why a run is slower than min(1, buffer / BDP). `whole` is that formula with the buffer
/// rounded down to whole packets.
std::vector<Deviation> why_slower(const Channel& channel, const ChannelUse& use, const BufferFigures& figures,
                                  double whole) {
  std::vector<Deviation> reasons;
  if (figures.formula - whole > noticeable / 2) reasons.push_back(Deviation::whole_packets);
  if (whole - figures.efficiency <= noticeable / 2) return reasons;

  const double wire_bytes = (channel.spec->bandwidth * (use.busy * channel.count)).real();
  const bool has_short_packets =
      use.payload.real() / wire_bytes < channel.spec->format.efficiency() - noticeable;
  const bool is_held_up = use.held_up() - use.stalled_by_buffer() > (use.busy + use.stalled) * noticeable;
  const bool loop_is_longer = sending_share(use.busy, use.stalled_by_buffer()) < whole - noticeable / 2;
  if (has_short_packets) reasons.push_back(Deviation::headers);
  if (loop_is_longer && !has_short_packets) reasons.push_back(Deviation::switch_time);
  if (is_held_up) reasons.push_back(Deviation::contention);
  if (!has_short_packets && !loop_is_longer && !is_held_up) reasons.push_back(Deviation::other_limit);
  return reasons;
}

}  // namespace

BufferFigures compare_with_formula(const Trial& trial, ChannelId id, Seconds best_time) {
  return compare_with_formula(trial, id, best_time, KneeRule());
}

BufferFigures compare_with_formula(const Trial& trial, ChannelId id, Seconds best, const KneeRule& rule) {
  const Channel& channel = trial.platform->channel(id);
  const ChannelUse* use = trial.run.use_of(id);
  const auto formula_for = [&](std::optional<Bytes> size) {
    return size ? std::min(1.0, *size / channel.bdp()) : 1;
  };
  BufferFigures figures{
      .buffer = channel.own_buffer(),
      .bdp = channel.bdp(),
      .efficiency = rule.of(trial.run) > best + trial.run.time * 1e-9 ? best / rule.of(trial.run) : 1,
      .formula = formula_for(channel.own_buffer()),
      .link_efficiency = use != nullptr ? sending_share(use->busy, use->stalled) : 1};
  if (std::abs(figures.efficiency - figures.formula) <= noticeable) return figures;
  if (channel.pool > Bytes() || (channel.pause && use != nullptr && use->stalled > Seconds())) {
    figures.deviations = {channel.pause ? Deviation::pauses : Deviation::shared_pool};
    return figures;
  }
  figures.deviations = figures.efficiency > figures.formula || use == nullptr || channel.pause
                           ? std::vector{Deviation::other_limit}
                           : why_slower(channel, *use, figures, formula_for(channel.window()));
  return figures;
}

}  // namespace icsim
