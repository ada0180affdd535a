#pragma once

#include <string>

#include "icsim/core/node.hpp"

namespace icsim {

/// Parses one YAML document, expands aliases and merge keys, and rejects repeated keys.
Node parse_yaml(const std::string& text, const std::string& file_name);

/// Parses a value from the command line. Every part of it is located at `argument`.
Node parse_yaml_argument(const std::string& text, const Location& argument);

/// One line of YAML, or a block of lines, that reads back as the same value.
std::string to_yaml(const Node& node, bool one_line);

}  // namespace icsim
