// This header is internal: it may change in any release.
#pragma once

#include <span>
#include <unordered_map>
#include <vector>

#include "icsim/platform/likeness.hpp"
#include "icsim/platform/platform.hpp"

namespace icsim {

/// A switch spreads its data evenly over next hops that are alike. A *bundle* is a class of such hops: like
/// channels from one class of like switches to another, which every route loads equally. A route names each
/// bundle by its first channel, so its size does not depend on how many ways there are.
///
/// On a three-level fat tree of 64-port switches, a leaf's 32 uplinks are one bundle, and so are the 1,024
/// links from a pod's spines to the cores. The 1,024 ways between two pods are then one route of bundles. A
/// fault on one uplink takes its spine, and that spine's plane, out of their classes, which makes it two.
///
/// An *anchor* is a device where data can start, end, be cut anew or be hashed. Anchors and their neighbours
/// are like no other device, so bundles lie wholly inside the fabric.
class Bundles {
 public:
  /// Bundles nothing, so every channel stands alone.
  Bundles() = default;
  /// Finds the bundles of a platform. No bundle holds one of `links`, whose health may change during the run.
  /// The `stops` of transfers count as anchors.
  Bundles(const Platform& platform, std::span<const std::size_t> links, std::span<const DeviceId> stops);
  /// Bundles the channels between the classes of devices that `colours` gives. The colours must come from a
  /// DeviceRefinement with the same `link_marks`.
  static Bundles between_classes(const Platform& platform, std::span<const Colour> colours,
                                 std::span<const Colour> link_marks);

  ChannelId first_of(ChannelId id) const { return widths_.empty() ? id : first_channels_[id]; }
  /// Gives the number of channels in a channel's bundle.
  std::size_t width_of(ChannelId id) const { return widths_.empty() ? 1 : widths_[id]; }
  /// Gives the channels of a bundle in order. The bundle must have more than one.
  std::span<const ChannelId> members_of(ChannelId first) const { return members_.at(first); }
  /// Calls `visit` with each channel of a bundle, also if it has only one.
  template <class Visit>
  void for_each_member(ChannelId first, Visit visit) const {
    for (const ChannelId id : width_of(first) > 1 ? members_of(first) : std::span<const ChannelId>(&first, 1))
      visit(id);
  }

  DeviceId first_like(DeviceId id) const { return widths_.empty() ? id : first_devices_[id]; }
  /// Gives the number of devices in a device's class.
  std::size_t count_like(DeviceId id) const { return widths_.empty() ? 1 : class_sizes_[first_like(id)]; }

 private:
  void bundle(const Platform& platform, std::span<const Colour> colours, std::span<const Colour> link_marks);

  // The first two vectors are indexed by channel and the next two by device. All are empty if nothing is
  // bundled.
  std::vector<std::uint32_t> first_channels_;
  std::vector<std::uint32_t> widths_;
  std::vector<std::uint32_t> first_devices_;
  std::vector<std::uint32_t> class_sizes_;
  std::unordered_map<ChannelId, std::vector<ChannelId>> members_;
};

/// Gives the Bundles in which every channel stands alone, for callers that have no others.
const Bundles& no_bundles();

}  // namespace icsim
