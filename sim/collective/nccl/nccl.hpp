// The parts of the model of NCCL. docs/stacks.md describes it.
#pragma once

#include <map>
#include <optional>
#include <utility>

#include "icsim/collective/plan.hpp"

namespace icsim::nccl {

enum class Algorithm { ring, tree, nvls, nvls_tree };

/// What NCCL's search packs into the links.
struct Paths {
  std::size_t count = 1;
  Rate speed;
  /// Of a tree or of NVLS inside an island, which may be higher.
  Rate local_speed;

  /// Each path runs twice, which also gives the second tree.
  std::size_t channels() const { return 2 * count; }
};

Paths search_paths(const Layout& layout, const Tuning& tuning);
/// A path for each head.
Paths search_nvls_heads(const Layout& layout, const Tuning& tuning);

struct Choice {
  Algorithm algorithm = Algorithm::ring;
  Protocol protocol = Protocol::simple;
  std::size_t channels = 1;
  std::size_t heads = 1;
};

/// The pair of algorithm and protocol with the lowest of NCCL's own estimates, of those not ruled out.
Choice choose(const Request& request, const Tuning& tuning, std::optional<Algorithm> forced);

// The sizes of include/device.h. A connection's buffer is a window of eight slots.
inline constexpr double window_slots = 8;
inline constexpr ByProtocol<Bytes> slot_payload{{Bytes(32 << 10), Bytes(576'000), Bytes(512 << 10)}};
/// Data and flags over data.
inline constexpr ByProtocol<double> flag_factor{{16.0 / 8, 128.0 / 120, 1}};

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
inline double as_real(std::size_t count) { return static_cast<double>(count); }
inline Bytes at_least(double bytes) { return Bytes(std::llround(std::ceil(bytes - 1e-6))); }

Plan plan_ring(const Request& request, const Choice& choice);
/// Broadcast and reduce.
Plan plan_chain(const Request& request, const Choice& choice);
Plan plan_tree(const Request& request, const Choice& choice);
Plan plan_nvls(const Request& request, const Choice& choice);
Plan plan_sends(const Request& request);

}  // namespace icsim::nccl
