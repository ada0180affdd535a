// This header is internal: it may change in any release.
#pragma once

#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "icsim/core/node.hpp"

namespace icsim::config {

/// A resolved config holds the content of its checkpoint's hf_quant_config.json under this key.
inline constexpr std::string_view quant_file_key = "hf_quant_config";
inline constexpr std::size_t most_count = 4096;
inline constexpr std::size_t most_width = 1 << 22;
inline constexpr std::size_t most_tokens = 1 << 30;

/// Tells a Hugging Face config from a model file of icsim's own.
bool is_config(const Node& map);
/// Gives the value at a dotted path, or null if it is missing or is JSON's null.
const Node* value_at(const Node& map, std::string_view path);
/// Says whether a value is other than null, false, 0, an empty text, or a list or map of only those.
bool is_set(const Node* value);
/// Gives a section of presets/model_families.yaml.
const Node& family_data(std::string_view section);

/// A Config gives access to the keys of the language model in a Hugging Face config. It looks a key up under
/// each of its names, and then among the defaults of the model's family. It remembers which keys were read,
/// so that none is ignored without a warning.
class Config {
 public:
  explicit Config(const Node& whole);

  const Node& whole() const { return whole_; }
  /// Gives the map that describes the language model, which a multimodal config holds inside it.
  const Node& text() const { return text_; }
  /// Gives the `model_type`.
  const Node& type() const { return type_; }
  bool has_known_family() const { return family_ != nullptr; }

  /// Gives null for a key that is missing. A key that is set to null counts as missing, and has no default.
  const Node* find(std::string_view name);
  /// Gives `otherwise` for a key that is missing or 0.
  std::size_t number(std::string_view name, std::size_t otherwise = 0, std::size_t most = most_width);
  std::size_t required(std::string_view name, std::size_t most = most_width);
  bool flag(std::string_view name, bool otherwise = false);
  /// Gives an entry for each layer from a list, or from a text with a letter for each, or else nothing.
  std::vector<Node> per_layer(std::string_view name, std::size_t layers);
  /// Says for each layer whether a list, or a text like "3,4,5", has its number. Numbers start at `first`.
  std::vector<bool> listed_layers(std::string_view name, std::size_t layers, std::size_t first = 0);

  /// Marks a value, and everything inside it, as read.
  void accept(const Node& value);
  bool was_read(const Node& value) const { return read_.contains(&value); }
  /// Gives the sizes that came from the family's defaults, each like "head_dim 256".
  const std::vector<std::string>& defaulted() const { return defaulted_; }

  /// Adds a sentence for the summary, unless it is there already.
  void note(std::string sentence);
  const std::vector<std::string>& notes() const { return notes_; }

 private:
  const Node* find_default(std::string_view name);

  const Node& whole_;
  const Node& text_;
  const Node& type_;
  const Node* family_;
  std::unordered_set<const Node*> read_;
  std::vector<std::string> defaulted_;
  std::vector<std::string> notes_;
};

/// Rejects a config because `value` describes something that is not modelled.
[[noreturn]] void refuse(const Node& value, std::string_view what);

}  // namespace icsim::config
