#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "icsim/platform/scale.hpp"

namespace icsim {

inline constexpr std::size_t max_devices = 600'000;

/// A DeviceTable holds the devices of a platform in order of appearance, and the names that select them.
class DeviceTable {
 public:
  /// Reads the `devices` map of a platform.
  DeviceTable(const Node& map, const Scale& scale);

  /// Adds a device that a generator made. It joins the group that its name gives without the number, so gpu8
  /// joins "gpu".
  DeviceId add(Device device);
  /// Makes room for so many devices in all.
  void reserve(std::size_t devices);
  Device& operator[](DeviceId id) { return devices_[id]; }

  const std::vector<Device>& all() const { return devices_; }
  std::optional<DeviceId> find(const std::string& name) const;

  /// Gives the one device that `name` names, and rejects an unknown name.
  DeviceId one(const Node& name) const;
  /// Gives the devices that a name, a group ("gpu"), a range ("gpu0..3") or a list of these selects.
  std::vector<DeviceId> select(const Node& names) const;

 private:
  DeviceId named(const std::string& name, const Location& where) const;

  std::vector<Device> devices_;
  std::unordered_map<std::string, DeviceId> by_name_;
  std::unordered_map<std::string, std::vector<DeviceId>> groups_;
};

/// Strips the number from the end of a name, so "gpu12" gives "gpu".
std::string_view name_without_number(std::string_view name);

}  // namespace icsim
