#include "icsim/import/json_fields.hpp"

#include "icsim/core/json.hpp"
#include "icsim/core/text.hpp"
#include "icsim/core/values.hpp"
#include "icsim/import/words.hpp"

namespace icsim {

Node parse_json(const TextFile& file) { return parse_json_file(file); }

bool looks_like_json(const TextFile& file) {
  const std::size_t first = file.text.find_first_not_of(" \t\n");
  const std::size_t second = file.text.find_first_not_of(" \t\n", first + 1);
  return second != std::string::npos && file.text[first] == '{' && file.text[second] == '"';
}

const Node& field(const Node& map, std::string_view key) {
  static const Node missing;
  const Node* value = map.is_map() ? map.find(key) : nullptr;
  return value != nullptr ? *value : missing;
}

double number_at(const Node& map, std::string_view key) {
  const Node& value = field(map, key);
  if (value.kind == Node::Kind::empty) return 0;
  const std::optional<double> number = to_number(trimmed(value.scalar()));
  if (!number) reject(value.at, value.key + ": expected a number");
  return *number;
}

std::size_t count_at(const Node& map, std::string_view key) {
  const Node& value = field(map, key);
  return value.kind == Node::Kind::empty
             ? 0
             : read_whole_number(value, 0, static_cast<std::size_t>(max_size.value()));
}

}  // namespace icsim
