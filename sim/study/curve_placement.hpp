// This header is internal: it may change in any release.
#pragma once

#include "icsim/platform/platform.hpp"
#include "icsim/program/validation.hpp"

namespace icsim {

/// Builds a resolved platform with the given number of nodes. A torus keeps its own size.
Platform nodes_of(const Node& platform, std::size_t nodes);

/// Gives the NICs of one node that a curve's NCCL_IB_HCA leaves out, by their place among the node's.
std::vector<std::size_t> unused_nics(const Curve& curve, const Platform& node);

/// Gives a remark if a curve ran on another GPU than the platform's, and otherwise an empty text.
std::string describe_other_gpu(const Curve& curve, const Platform& platform);

}  // namespace icsim
