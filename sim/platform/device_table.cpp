#include "icsim/platform/device_table.hpp"

#include <algorithm>
#include <charconv>

#include <fmt/core.h>

#include "icsim/core/values.hpp"

namespace icsim {
namespace {

std::vector<std::string> numbered(std::string_view prefix, std::size_t first, std::size_t last) {
  std::vector<std::string> names;
  for (std::size_t i = first; i <= last; ++i) names.push_back(fmt::format("{}{}", prefix, i));
  return names;
}

std::optional<std::size_t> parse_index(std::string_view digits) {
  std::size_t index = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), index);
  if (error != std::errc() || end != digits.data() + digits.size()) return std::nullopt;
  return index;
}

/// Expands a range of names. "gpu0..3" and "gpu0..gpu3" are four names, and a text that is no range is one.
std::vector<std::string> expand_names(std::string_view text, const Location& where) {
  const std::size_t dots = text.find("..");
  if (dots == std::string_view::npos) return {std::string(text)};
  const std::string_view start = text.substr(0, dots);
  const std::string_view prefix = name_without_number(start);
  std::string_view end = text.substr(dots + 2);
  if (end.starts_with(prefix)) end.remove_prefix(prefix.size());
  const auto first = parse_index(start.substr(prefix.size()));
  const auto last = parse_index(end);
  if (!first || !last) return {std::string(text)};
  if (*last < *first || *last >= 10 * max_devices || *last - *first >= max_devices) {
    reject(where, fmt::format("the range '{}' must rise and hold at most {} devices, like gpu0..7", text,
                              max_devices));
  }
  return numbered(prefix, *first, *last);
}

/// Merges two entries that name one device. The later layer wins, and within a layer the later entry.
Node refine(Node earlier, const Node& later) {
  for (const Node& entry : later.entries()) {
    const Node* below = earlier.find(entry.key);
    if (below != nullptr && below->layer > entry.layer) continue;
    earlier.erase(entry.key);
    earlier.children.push_back(entry);
  }
  return earlier;
}

}  // namespace

DeviceTable::DeviceTable(const Node& map, const Scale& scale) {
  std::vector<std::vector<const Node*>> entries_of;
  for (const Node& entry : map.entries()) {
    check_name(entry.key, entry.key_at);
    const Node* count = entry.find("count");
    const std::vector<std::string> names =
        count != nullptr ? numbered(entry.key, 0, read_whole_number(*count, 1, max_devices) - 1)
                         : expand_names(entry.key, entry.key_at);
    std::optional<Device> fresh;
    for (const std::string& name : names) {
      const auto [known, is_new] = by_name_.emplace(name, devices_.size());
      const DeviceId id = known->second;
      if (is_new) {
        if (id == max_devices)
          reject(entry.key_at, fmt::format("a platform holds at most {} devices", max_devices));
        if (!fresh && entry.is_map() && entry.find("kind") == nullptr && entry.layer > 0) {
          // The entry was most likely meant to change a device of the base, so it is rejected as an unknown
          // name.
          by_name_.erase(name);
          named(name, entry.key_at);
        }
        if (!fresh) fresh = read_device(entry);
        devices_.push_back(*fresh);
        entries_of.push_back({&entry});
      } else {
        entries_of[id].push_back(&entry);
        Node merged = *entries_of[id].front();
        for (const Node* later : entries_of[id]) merged = refine(std::move(merged), *later);
        devices_[id] = read_device(merged);
      }
      devices_[id].name = name;
      if (count != nullptr) groups_[entry.key].push_back(id);
    }
  }
  for (Device& device : devices_) scale.apply(device);
}

std::string_view name_without_number(std::string_view name) {
  return name.substr(0, name.find_last_not_of("0123456789") + 1);
}

void DeviceTable::reserve(std::size_t devices) {
  devices_.reserve(devices);
  by_name_.reserve(devices);
}

DeviceId DeviceTable::add(Device device) {
  const DeviceId id = devices_.size();
  if (id == max_devices)
    reject(device.at, fmt::format("a platform holds at most {} devices; use fewer nodes", max_devices));
  if (!by_name_.emplace(device.name, id).second) {
    reject(device.at,
           fmt::format("the cluster needs the name '{}' for a device of its own; rename yours", device.name));
  }
  const std::string group(name_without_number(device.name));
  if (groups_.contains(group) || (device.name == group + '0' && !find(group))) groups_[group].push_back(id);
  devices_.push_back(std::move(device));
  return id;
}

std::optional<DeviceId> DeviceTable::find(const std::string& name) const {
  const auto found = by_name_.find(name);
  if (found == by_name_.end()) return std::nullopt;
  return found->second;
}

DeviceId DeviceTable::named(const std::string& name, const Location& where) const {
  if (const auto id = find(name)) return *id;
  std::vector<std::string> names;
  for (const Device& device : devices_) names.push_back(device.name);
  for (const auto& group : groups_) {
    if (group.first != name) names.push_back(group.first);
  }
  reject(where, fmt::format("unknown device '{}'; {}", name, suggest(name, names)));
}

DeviceId DeviceTable::one(const Node& name) const { return named(name.scalar(), name.at); }

std::vector<DeviceId> DeviceTable::select(const Node& names) const {
  std::vector<DeviceId> ids;
  if (names.is_list()) {
    for (const Node& part : names.children) {
      std::ranges::copy(select(part), std::back_inserter(ids));
      if (ids.size() > max_devices)
        reject(names.at, fmt::format("this list names over {} devices", max_devices));
    }
    if (ids.empty()) reject(names.at, "this list is empty; name at least one device");
    return ids;
  }
  if (const auto group = groups_.find(names.scalar()); group != groups_.end()) return group->second;
  for (const std::string& name : expand_names(names.text, names.at)) ids.push_back(named(name, names.at));
  return ids;
}

}  // namespace icsim
