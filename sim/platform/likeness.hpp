// This header is internal: it may change in any release.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "icsim/platform/platform.hpp"

namespace icsim {

/// A *colour* is a hash that like things share. Only the equality of two colours means anything.
using Colour = std::uint64_t;

/// Gives a colour that covers everything that a network or a router reads of a channel. It covers no names.
Colour colour_of(const Platform& platform, ChannelId id);
/// Gives a colour that covers everything that a network or a router reads of a device.
Colour colour_of(const Device& device);

/// A ColourSet holds up to `most` colours. Colours are hashes already, so their low bits serve as places in
/// one flat table, which is several times as fast as the standard set.
class ColourSet {
 public:
  explicit ColourSet(std::size_t most);

  /// Adds a colour, and says whether it was new.
  bool insert(Colour colour);

 private:
  std::vector<Colour> table_;
};

std::size_t count_distinct(std::span<const Colour> colours);

/// Finds the devices that no walk through the platform can tell apart, by *colour refinement*: each device
/// mixes the colours of its links and neighbours into its own, until no class of like devices splits. Like
/// devices then have equally many links of each kind to each class, and so are equally far from any device
/// that has a colour to itself.
class DeviceRefinement {
 public:
  /// Only the `open` devices are refined. `link_marks` is empty, or has a colour for each link that tells it
  /// from otherwise like ones.
  DeviceRefinement(const Platform& platform, std::vector<DeviceId> open, std::span<const Colour> link_marks);

  /// Takes a starting colour for each device of the platform, and gives the refined colours.
  std::vector<Colour> refine(std::vector<Colour> colours) const;

 private:
  struct Neighbour {
    DeviceId device = 0;
    Colour link = 0;
  };

  std::vector<DeviceId> open_;
  /// The neighbours of each open device lie together, and end at that device's entry of `ends_`.
  std::vector<Neighbour> neighbours_;
  std::vector<std::size_t> ends_;
};

}  // namespace icsim
