#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <vector>

#include "icsim/platform/platform.hpp"

namespace icsim {

/// Graph searches over a platform. Boost.Graph stays behind this header.
class Graph {
 public:
  using Cost = std::int64_t;
  static constexpr Cost unreachable = std::numeric_limits<Cost>::max() / 4;

  explicit Graph(const Platform& platform);
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;
  ~Graph();

  /// The least cost from each device to `target`.
  std::vector<Cost> costs_to(DeviceId target, const std::function<Cost(ChannelId)>& cost_of) const;

 private:
  struct Edges;
  std::unique_ptr<Edges> edges_;
};

}  // namespace icsim
