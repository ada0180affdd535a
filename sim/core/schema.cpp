#include "icsim/core/schema.hpp"

#include <algorithm>

#include <fmt/core.h>

namespace icsim {
namespace {

[[noreturn]] void reject_unknown(const Node& entry, std::string_view noun, const std::vector<KeyInfo>& keys) {
  std::vector<std::string> names;
  names.reserve(keys.size());
  for (const KeyInfo& key : keys) names.emplace_back(key.name);
  std::string fix = suggest(entry.key, names);
  if (entry.kind == Node::Kind::empty && entry.key.find(':') != std::string::npos) {
    fix = "put a space after the colon";
  } else if (entry.kind == Node::Kind::empty && entry.key.find_first_of("0123456789") == 0) {
    fix = "inside braces a comma ends a value, so write numbers like 1.5 or 1_500";
  }
  reject(entry.key_at, fmt::format("unknown key '{}' in {}; {}", entry.key, noun, fix));
}

}  // namespace

KeyObserver& key_observer() {
  static KeyObserver observer;
  return observer;
}

void check_keys(const Node& map, std::string_view noun, const std::vector<KeyInfo>& keys) {
  if (key_observer()) key_observer()(map, noun, keys);
  for (const Node& entry : map.entries()) {
    if (std::ranges::find(keys, entry.key, &KeyInfo::name) == keys.end()) reject_unknown(entry, noun, keys);
  }
  for (const KeyInfo& key : keys) {
    if (key.required) require_key(map, noun, key);
  }
}

const Node& require_key(const Node& map, std::string_view noun, const KeyInfo& key) {
  for (const Node& entry : map.entries()) {
    if (entry.key == key.name) return entry;
  }
  for (const Node& entry : map.children) {
    if (suggest(entry.key, {std::string(key.name)}).ends_with('?')) reject_unknown(entry, noun, {key});
  }
  reject(map.at, fmt::format("{} needs the key '{}': {}", noun, key.name, key.help));
}

}  // namespace icsim
