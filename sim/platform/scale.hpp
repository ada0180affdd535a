#pragma once

#include <map>
#include <string>

#include "icsim/platform/device.hpp"
#include "icsim/software/costs.hpp"

namespace icsim {

/// Scale is the `scale` map of a platform. Its factors multiply whole classes of figures, so that a user can
/// ask what a faster or larger part would change.
struct Scale {
  using ByLinkType = std::map<std::string, double>;

  /// This factor multiplies the software overhead and every latency.
  double alpha = 1;
  double memory_bandwidth = 1;
  double flops = 1;
  ByLinkType bandwidth;
  ByLinkType latency;
  ByLinkType buffer;
  double channels = 1;
  double kernels = 1;
  double memory = 1;
  double drain_rate = 1;
  double buffer_pool = 1;

  void apply(LinkSpec& spec) const;
  void apply(Device& device) const;
  void apply(Costs& costs) const;
};

/// Gives the argument of --set that multiplies the factor `key`, which now has the value `given`, by `more`.
std::string scale_assignment(std::string_view key, double given, double more);
/// Gives the argument of --set that multiplies one link type's factor by `more`.
std::string scale_assignment(std::string_view key, const Scale::ByLinkType& given, const std::string& type,
                             double more);

Scale read_scale(const Node& map, const Node& link_types);

}  // namespace icsim
