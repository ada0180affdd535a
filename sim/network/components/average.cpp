#include "icsim/network/components/average.hpp"

#include <map>

#include "icsim/network/link_totals.hpp"

namespace icsim::components {

Solution average_over(std::span<const PlacedSolution> parts, const Bundles& bundles, const Bundles& classes,
                      std::size_t level) {
  Solution mean;
  std::map<std::size_t, ChannelUse> sums;
  Seconds start = max_simulated_time;
  for (const PlacedSolution& part : parts) {
    const auto class_of = [&](std::size_t number) {
      const ChannelId first = classes.first_of(first_channel_of(part.channels[number]));
      return classes.width_of(first) > 1 ? wide_number(first, level) : first;
    };
    for (const ChannelUse& use : part.solution->channels) {
      const std::size_t number = part.channels[use.channel];
      const ChannelId first = first_channel_of(number);
      const double weight = static_cast<double>(level_of(number) > 0 ? bundles.width_of(first) : 1) /
                            static_cast<double>(classes.width_of(first));
      ChannelUse& sum = sums[class_of(use.channel)];
      // Payloads add up over a class, but its times are a mean.
      add_counters({.payload = use.payload,
                    .busy = use.busy * weight,
                    .stalled = use.stalled * weight,
                    .peak_buffered = use.peak_buffered,
                    .peak_in_flight = use.peak_in_flight},
                   1, sum);
      for (const auto& [task, root, time] : use.task_stalls)
        blame(sum.task_stalls, {task, class_of(root), time * weight});
    }
    if (part.solution->drawings) {
      for (const Drawing& drawing : *part.solution->drawings)
        start = std::min(start, drawing.shape.front().start);
    }
    mean.quiet = std::max(mean.quiet, part.solution->quiet);
    mean.packet_hops += part.solution->packet_hops;
    if (mean.approximate.empty()) mean.approximate = part.solution->approximate;
  }
  for (auto& [number, sum] : sums) {
    sum.channel = number;
    sum_causes(sum);
    if (start < mean.quiet) sum.spans = {span_of_totals(sum, start, mean.quiet)};
    mean.channels.push_back(std::move(sum));
  }
  if (start < mean.quiet) mean.drawings = std::make_shared<Drawings>(take_drawings(mean.channels));
  return mean;
}

}  // namespace icsim::components
