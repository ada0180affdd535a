// This header is internal: it may change in any release.
#pragma once

#include <cmath>
#include <optional>

#include "icsim/collective/request.hpp"
#include "icsim/software/tuning.hpp"

// This file models how NCCL chooses an algorithm, a protocol and a number of NCCL channels. A search packs
// rings or trees into the links. Each pair of algorithm and protocol then gets the estimate
//
//   time = latency + size / bandwidth
//
// from NCCL's own constants, and the lowest wins. Small messages use fewer NCCL channels. The estimates
// decide what runs, never how long it takes. The model omits CollNet, the differences between NCCL's
// versions, and link events after time 0. docs/stacks.md describes it.
namespace icsim::nccl {

enum class Algorithm { ring, tree, nvls, nvls_tree, pat };

/// Paths are the rings or trees that NCCL's search packs into the links. There are `count` of them, each with
/// the rate `speed`.
struct Paths {
  std::size_t count = 1;
  Rate speed;
  /// A tree or NVLS has this speed inside an island, which may be higher.
  Rate local_speed;

  /// Gives the number of NCCL channels. Each path runs twice, which also gives the second tree.
  std::size_t channels() const { return 2 * count; }
};

Paths search_paths(const Layout& layout, const Tuning& tuning);
/// Finds a path for each *head*, which is a GPU that has the switch sum its part of the data.
Paths search_nvls_heads(const Layout& layout, const Tuning& tuning);

struct Choice {
  Algorithm algorithm = Algorithm::ring;
  Protocol protocol = Protocol::simple;
  std::size_t channels = 1;
  std::size_t heads = 1;
};

/// Gives the pair of algorithm and protocol with the lowest of NCCL's own estimates, of those not ruled out.
Choice choose(const Request& request, const Tuning& tuning, std::optional<Algorithm> forced);

// These are the sizes of NCCL's include/device.h. A connection's buffer is a window of eight slots.
inline constexpr double window_slots = 8;
inline constexpr ByProtocol<Bytes> slot_payload{{Bytes(32 << 10), Bytes(576'000), Bytes(512 << 10)}};
/// This is the size of the data with the protocol's flags, divided by the size of the data alone.
inline constexpr ByProtocol<double> flag_factor{{16.0 / 8, 128.0 / 120, 1}};
/// NVLS has at most this many heads in a domain.
inline constexpr std::size_t most_nvls_heads = 32;

inline double as_real(std::size_t count) { return static_cast<double>(count); }
inline Bytes at_least(double bytes) { return Bytes(std::llround(std::ceil(bytes - 1e-6))); }

}  // namespace icsim::nccl
