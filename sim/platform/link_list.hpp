#pragma once

#include <vector>

#include "icsim/platform/platform.hpp"

namespace icsim {

/// Expands the `links` list of a platform into one Link for each pair of devices.
std::vector<Link> read_links(const Node& list, const Node& link_types, const Scale& scale,
                             const DeviceTable& devices);

/// Gives the entry of `link_types` that `name` names, and rejects an unknown name.
const Node& link_type_named(const Node& link_types, const std::string& name, const Location& where);

/// Reads the link type that a map names, with the changes that the map's other keys make. The caller reads
/// `own_keys` itself, so they do not change the link.
std::shared_ptr<const LinkSpec> read_changed_link_type(const Node& entry, const Node& link_types,
                                                       const Scale& scale, std::string_view noun,
                                                       std::span<const KeyInfo> own_keys);

}  // namespace icsim
