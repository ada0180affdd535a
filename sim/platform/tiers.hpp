// This header is internal: it may change in any release.
#pragma once

#include "icsim/platform/platform.hpp"

namespace icsim {

/// Devices are of one *sort* if they are of one kind and their names differ only in a number, as leaf0 and
/// leaf7 do.
struct DeviceSort {
  DeviceKind kind = DeviceKind::gpu;
  std::string_view name;

  auto operator<=>(const DeviceSort&) const = default;
};

/// A *tier* is the links of one type that lead from one sort of device to another, such as from leaves to
/// spines.
struct Tier {
  DeviceSort from;
  DeviceSort to;
  std::string_view type;

  auto operator<=>(const Tier&) const = default;
};

inline DeviceSort sort_of(const Platform& platform, DeviceId id) {
  return {platform.device(id).kind, name_without_number(platform.device(id).name)};
}

inline Tier tier_of(const Platform& platform, ChannelId id) {
  const Channel& channel = platform.channel(id);
  return {sort_of(platform, channel.from), sort_of(platform, channel.to), channel.spec->type};
}

/// SortNumbers gives each sort of device a number, so that work on millions of links need not compare names.
class SortNumbers {
 public:
  explicit SortNumbers(const Platform& platform);

  std::size_t of(DeviceId id) const { return numbers_[id]; }

 private:
  std::vector<std::uint32_t> numbers_;
};

}  // namespace icsim
