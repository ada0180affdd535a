#pragma once

#include <map>
#include <string>

#include "icsim/platform/device.hpp"

namespace icsim {

/// The `scale` map of a platform: factors on whole classes of its figures, for asking what if.
struct Scale {
  using ByLinkType = std::map<std::string, double>;

  /// Software overhead and every latency.
  double alpha = 1;
  double memory_bandwidth = 1;
  double flops = 1;
  ByLinkType bandwidth;
  ByLinkType latency;
  ByLinkType buffer;

  void apply(LinkSpec& spec) const;
  void apply(Device& device) const;
};

Scale read_scale(const Node& map, const Node& link_types);

}  // namespace icsim
