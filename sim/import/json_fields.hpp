#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "icsim/core/node.hpp"
#include "icsim/core/text_file.hpp"

namespace icsim {

/// Parses JSON into nodes, each of which knows where it stands in the file.
Node parse_json(const TextFile& file);
bool looks_like_json(const TextFile& file);

/// Gives the value of a key, or an empty value if `map` lacks the key or is not a map.
const Node& field(const Node& map, std::string_view key);
/// These give 0 if the value is missing. Any other value that is not a number is bad input.
double number_at(const Node& map, std::string_view key);
std::size_t count_at(const Node& map, std::string_view key);

}  // namespace icsim
