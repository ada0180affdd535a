#pragma once

#include "icsim/platform/platform.hpp"
#include "icsim/program/result.hpp"

namespace icsim {

struct LinkRecord {
  const ChannelUse* use = nullptr;
  /// How many like links it stands for; 0 if every link has a record.
  std::size_t represents = 0;
};

/// The links that carried data. Above 4,096, unless `lists_all`, one stands for each class of like links.
std::vector<LinkRecord> link_records(const Platform& platform, const RunResult& run, bool lists_all);

}  // namespace icsim
