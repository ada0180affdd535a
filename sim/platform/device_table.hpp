#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "icsim/platform/scale.hpp"

namespace icsim {

inline constexpr std::size_t max_devices = 600'000;

/// The devices of a platform in order of appearance, and the names that select them.
class DeviceTable {
 public:
  /// Reads the `devices` map of a platform.
  DeviceTable(const Node& map, const Scale& scale);

  /// Adds a device that a generator made, to the group of its name less its number.
  DeviceId add(Device device);
  /// Makes room for so many devices in all.
  void reserve(std::size_t devices);
  Device& operator[](DeviceId id) { return devices_[id]; }

  const std::vector<Device>& all() const { return devices_; }
  std::optional<DeviceId> find(const std::string& name) const;

  /// The one device that `name` names.
  DeviceId one(const Node& name) const;
  /// The devices of a name, a group ("gpu"), a range ("gpu0..3"), or a list of these.
  std::vector<DeviceId> select(const Node& names) const;

 private:
  DeviceId named(const std::string& name, const Location& where) const;

  std::vector<Device> devices_;
  std::unordered_map<std::string, DeviceId> by_name_;
  std::unordered_map<std::string, std::vector<DeviceId>> groups_;
};

/// "gpu" of "gpu12".
std::string_view name_without_number(std::string_view name);

}  // namespace icsim
