#pragma once

#include "icsim/platform/platform.hpp"
#include "icsim/program/result.hpp"

namespace icsim {

struct LinkRecord {
  const ChannelUse* use = nullptr;
  /// The record stands for this many like links. The number is 0 if every link has its own record.
  std::size_t represents = 0;
};

/// Lists the links that carried data. If there are over 4,096, one stands for each class of like links,
/// unless `lists_all` is set.
std::vector<LinkRecord> link_records(const Platform& platform, const RunResult& run, bool lists_all);

}  // namespace icsim
