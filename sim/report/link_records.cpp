#include "icsim/report/link_records.hpp"

#include <map>

#include "icsim/platform/tiers.hpp"

namespace icsim {
namespace {

constexpr std::size_t most_records = 4096;

/// Links are alike if they lead the same way between the same kinds of device, such as from a leaf to a
/// spine, and their figures are within `tolerance`.
std::vector<LinkRecord> classes_of(const Platform& platform, const RunResult& run,
                                   const std::vector<LinkRecord>& all, double tolerance) {
  const auto step = [&](double value) { return std::llround(value / tolerance); };
  std::vector<LinkRecord> classes;
  std::map<std::tuple<Tier, std::size_t, std::array<long long, 3>>, std::size_t> known;
  for (const LinkRecord& record : all) {
    const ChannelUse& use = *record.use;
    const Channel& channel = platform.channel(use.channel);
    const std::array figures{step(std::log(use.payload.real())), step(use.busy / run.time),
                             step(use.stalled / run.time)};
    const auto [found, is_new] =
        known.try_emplace({tier_of(platform, use.channel), channel.count, figures}, classes.size());
    if (is_new) classes.push_back(record);
    ++classes[found->second].represents;
  }
  return classes;
}

}  // namespace

std::vector<LinkRecord> link_records(const Platform& platform, const RunResult& run, bool lists_all) {
  std::vector<LinkRecord> records;
  for (const ChannelUse& use : run.channels) {
    if (!platform.channel(use.channel).is_drain()) records.push_back({&use});
  }
  if (lists_all || records.size() <= most_records) return records;
  std::vector<LinkRecord> classes;
  for (const double tolerance : {1e-6, 1e-4, 1e-3, 1e-2, 1e-1}) {
    classes = classes_of(platform, run, records, tolerance);
    if (classes.size() <= most_records) break;
  }
  return classes;
}

}  // namespace icsim
