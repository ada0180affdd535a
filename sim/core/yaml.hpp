#pragma once

#include <string>

#include "icsim/core/node.hpp"

namespace icsim {

/// Parses one YAML document, expands aliases and merge keys, and rejects repeated keys.
Node parse_yaml(const std::string& text, const std::string& file_name);

/// Parses a value from the command line. Every part of it is located at `argument`.
Node parse_yaml_argument(const std::string& text, const Location& argument);

/// Writes a value as YAML that reads back as the same value, either on one line or as a block of lines.
std::string to_yaml(const Node& node, bool one_line);

}  // namespace icsim
