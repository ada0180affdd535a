#include "icsim/workload/config/config.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "icsim/core/bundled.hpp"
#include "icsim/core/text.hpp"
#include "icsim/core/values.hpp"

namespace icsim::config {
namespace {

const Node& text_part(const Node& whole) {
  for (const std::string_view path :
       {"text_config", "llm_config", "language_config", "thinker_config.text_config"}) {
    if (const Node* part = value_at(whole, path)) {
      part->entries();
      return *part;
    }
  }
  return whole;
}

const Node& type_of(const Node& text, const Node& whole) {
  for (const Node* map : {&text, &whole}) {
    if (const Node* type = value_at(*map, "model_type")) {
      read_name(*type);
      return *type;
    }
  }
  reject(text.at, "this config has no 'model_type'; add it");
}

const Node* family_of(const std::string& type) {
  for (const Node& family : family_data("families").children) {
    if (std::ranges::count(family.find("types")->children, type, &Node::text) > 0) return &family;
  }
  return nullptr;
}

/// Unlike value_at(), this also gives a value that is null.
const Node* follow(const Node& map, std::string_view path) {
  const std::size_t dot = path.find('.');
  const Node* first = map.find(path.substr(0, dot));
  return first == nullptr || dot == std::string_view::npos ? first : follow(*first, path.substr(dot + 1));
}

/// Gives the one value of a size that some families repeat for every layer. It refuses a list whose values
/// differ.
const Node& single(const Node& value) {
  if (!value.is_list() || value.children.empty()) return value;
  for (const Node& item : value.children) {
    if (item.text != value.children.front().text) refuse(item, "a size that differs from layer to layer");
  }
  return value.children.front();
}

Node part_of(const Node& value, std::string text) {
  return {.kind = Node::Kind::scalar, .text = std::move(text), .key = value.key, .at = value.at};
}

}  // namespace

bool is_config(const Node& map) {
  return std::ranges::any_of(std::array{"model_type", "architectures", "text_config", "num_hidden_layers"},
                             [&](const char* key) { return map.find(key) != nullptr; });
}

const Node* value_at(const Node& map, std::string_view path) {
  const Node* value = follow(map, path);
  return value != nullptr && value->kind != Node::Kind::empty ? value : nullptr;
}

bool is_set(const Node* value) {
  if (value == nullptr) return false;
  if (!value->is_scalar())
    return std::ranges::any_of(value->children, [](const Node& item) { return is_set(&item); });
  const std::string text = lower_case(value->text);
  return !text.empty() && text != "false" && text != "0" && text != "0.0";
}

const Node& family_data(std::string_view section) {
  static const Node data = parse_bundled("presets/model_families.yaml");
  const Node* found = data.find(section);
  ensure(found != nullptr, "the file of model families has every section");
  return *found;
}

void refuse(const Node& value, std::string_view what) {
  const std::string given = value.is_scalar() ? fmt::format(" ('{:.60}')", printable(value.text)) : "";
  reject(value.at,
         fmt::format("'{}'{} describes {}, which is not modelled; write the nearest shape as a model file",
                     printable(value.key), given, what));
}

Config::Config(const Node& whole)
    : whole_(whole), text_(text_part(whole)), type_(type_of(text_, whole)), family_(family_of(type_.text)) {}

const Node* Config::find(std::string_view name) {
  const Node* found = nullptr;
  bool is_written = false;
  const auto look_up = [&](std::string_view path) {
    const Node* value = follow(text_, path);
    if (value == nullptr) return;
    is_written = true;
    read_.insert(value);
    read_.insert(text_.find(path.substr(0, path.find('.'))));
    if (found == nullptr && value->kind != Node::Kind::empty) found = value;
  };
  look_up(name);
  if (const Node* others = family_data("synonyms").find(name)) {
    for (const Node& other : others->children) look_up(other.text);
  }
  return is_written ? found : find_default(name);
}

const Node* Config::find_default(std::string_view name) {
  if (family_ == nullptr) return nullptr;
  const Node* defaults = family_->find("defaults");
  if (defaults == nullptr && &text_ != &whole_) defaults = family_->find("nested");
  const Node* value = defaults != nullptr ? defaults->find(name) : nullptr;
  if (value != nullptr && read_.insert(value).second && split_number(value->text))
    defaulted_.push_back(fmt::format("{} {}", name, value->text));
  return value;
}

std::size_t Config::number(std::string_view name, std::size_t otherwise, std::size_t most) {
  const Node* value = find(name);
  const std::size_t given = value != nullptr ? read_whole_number(single(*value), 0, most) : 0;
  return given > 0 ? given : otherwise;
}

std::size_t Config::required(std::string_view name, std::size_t most) {
  const Node* value = find(name);
  if (value == nullptr) reject(text_.at, fmt::format("this config has no '{}'; add it", name));
  return read_whole_number(single(*value), 1, most);
}

bool Config::flag(std::string_view name, bool otherwise) {
  const Node* value = find(name);
  if (value == nullptr) return otherwise;
  return value->text == "1" || (value->text != "0" && read_flag(*value));
}

std::vector<Node> Config::per_layer(std::string_view name, std::size_t layers) {
  const Node* value = find(name);
  if (value == nullptr) return {};
  accept(*value);
  const std::size_t size = value->is_scalar() ? value->text.size() : value->items().size();
  if (size == 0) return {};
  if (size < layers)
    reject(value->at, fmt::format("'{}' describes {} and the model has {}; give an entry for each",
                                  value->key, counted(size, "layer"), layers));
  // Any further entries belong to the layers for multi-token prediction.
  std::vector<Node> entries;
  entries.reserve(layers);
  for (std::size_t i = 0; i < layers; ++i)
    entries.push_back(value->is_scalar() ? part_of(*value, {value->text[i]}) : value->children[i]);
  return entries;
}

std::vector<bool> Config::listed_layers(std::string_view name, std::size_t layers, std::size_t first) {
  std::vector<bool> is_listed(layers);
  const auto mark = [&](const Node& item) {
    const std::size_t layer = read_whole_number(item, first, most_count) - first;
    if (layer < layers) is_listed[layer] = true;
  };
  if (const Node* value = find(name); value != nullptr && value->is_scalar()) {
    for (const std::string& item : split(value->text, ',')) mark(part_of(*value, item));
  } else if (value != nullptr) {
    std::ranges::for_each(value->items(), mark);
  }
  return is_listed;
}

void Config::accept(const Node& value) {
  read_.insert(&value);
  for (const Node& child : value.children) accept(child);
}

void Config::note(std::string sentence) {
  if (std::ranges::find(notes_, sentence) == notes_.end()) notes_.push_back(std::move(sentence));
}

}  // namespace icsim::config
