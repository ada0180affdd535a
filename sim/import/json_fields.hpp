#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "icsim/core/node.hpp"
#include "icsim/core/text_file.hpp"

namespace icsim {

/// Each value knows where it stands in the file.
Node parse_json(const TextFile& file);
bool looks_like_json(const TextFile& file);

/// Each gives an empty value if `map` lacks the key or is no map.
const Node& field(const Node& map, std::string_view key);
/// 0 if the value is missing; any other value that is no number is bad input.
double number_at(const Node& map, std::string_view key);
std::size_t count_at(const Node& map, std::string_view key);

}  // namespace icsim
