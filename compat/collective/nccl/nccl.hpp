// NCCL's collectives as rounds with a barrier after each. icsim itself plans chained streams.
#pragma once

#include <map>
#include <optional>
#include <utility>

#include "icsim/collective/nccl/tuner.hpp"
#include "icsim/collective/plan.hpp"

namespace icsim::nccl {

/// Gathers what the channels send into one stream for each pair of ranks.
class Connections {
 public:
  explicit Connections(Protocol protocol) : protocol_(protocol) {}

  /// Each `lane` of a pair is a stream of its own, and so gets its own share of a busy link.
  void add(std::size_t from, std::size_t to, double payload_bytes, std::size_t lane = 0) {
    if (from != to) bytes_[{from, to, lane}] += payload_bytes;
  }
  /// With the protocol's flags.
  Messages messages() const;

 private:
  Protocol protocol_;
  std::map<std::array<std::size_t, 3>, double> bytes_;
};

/// A plan with no phases yet.
Plan start_plan(std::string_view algorithm, const Choice& choice);

Plan plan_ring(const Request& request, const Choice& choice);
/// Broadcast and reduce.
Plan plan_chain(const Request& request, const Choice& choice);
Plan plan_tree(const Request& request, const Choice& choice);
Plan plan_nvls(const Request& request, const Choice& choice);
Plan plan_sends(const Request& request);

}  // namespace icsim::nccl
