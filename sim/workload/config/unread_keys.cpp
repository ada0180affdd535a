// This file makes sure that no key which changes a model's layers is ignored without a word.
#include <algorithm>

#include <fmt/core.h>

#include "icsim/core/text.hpp"
#include "icsim/workload/config/readers.hpp"

namespace icsim::config {
namespace {

bool has_part(const std::string& key, std::string_view list) {
  return std::ranges::any_of(family_data("unread_keys").find(list)->children,
                             [&](const Node& part) { return key.find(part.text) != std::string::npos; });
}

void find_unread(const Config& config, const Node& map, std::size_t layers,
                 std::vector<const Node*>& unread) {
  for (const Node& value : map.children) {
    if (config.was_read(value)) {
      if (value.is_map()) find_unread(config, value, layers, unread);
      continue;
    }
    const std::string key = lower_case(value.key);
    if (std::ranges::count(family_data("unread_keys").find("superseded")->children, key, &Node::text) > 0)
      continue;
    // A short list, such as one of tokens, may match the count of layers by chance.
    const bool is_per_layer = layers > 3 && value.is_list() && value.children.size() == layers;
    if (is_set(&value) && (is_per_layer || has_part(key, "structural")) && !has_part(key, "harmless"))
      unread.push_back(&value);
  }
}

void note_approximated_keys(Config& config) {
  for (const Node& sentence : family_data("approximated_keys").children) {
    for (const Node& key : sentence.children) {
      const Node* value = config.find(key.text);
      if (value != nullptr) config.accept(*value);
      if (is_set(value) || is_set(config.whole().find(key.text))) config.note(sentence.key);
    }
  }
}

void note_assumptions(Config& config, const Model& model) {
  const std::string& type = config.type().text;
  if (!config.has_known_family())
    config.note(
        fmt::format("The model_type '{}' is unknown, so family defaults were assumed: a decoder like Llama, "
                    "with {} matrices in a feed-forward block and {} embeddings.",
                    type, model.gated ? "three" : "two", model.tied_embeddings ? "tied" : "untied"));
  if (!config.defaulted().empty())
    config.note(fmt::format("The defaults of {} stand in for keys that the config leaves out: {}.", type,
                            join_some(config.defaulted(), config.defaulted().size())));
}

}  // namespace

void refuse_unmodelled(Config& config) {
  for (const Node& layer : family_data("unmodelled_types").children) {
    if (std::ranges::count(layer.children, config.type().text, &Node::text) > 0)
      refuse(config.type(), layer.key);
  }
  for (const Node& layer : family_data("unmodelled_keys").children) {
    for (const Node& key : layer.children) {
      const Node* value = config.find(key.text);
      // If the value is a family's default, the error points at the config's type and not at the built-in
      // file.
      if (is_set(value)) refuse(config.text().find(key.text) != nullptr ? *value : config.type(), layer.key);
    }
  }
}

void account_for_keys(Config& config, const Model& model) {
  note_approximated_keys(config);
  note_assumptions(config, model);
  std::vector<const Node*> unread;
  find_unread(config, config.text(), model.layers, unread);
  if (unread.empty()) return;
  std::vector<std::string> keys;
  keys.reserve(unread.size());
  for (const Node* value : unread) keys.push_back(fmt::format("'{}'", printable(value->key)));
  if (!config.has_known_family())
    reject(unread.front()->key_at,
           fmt::format(
               "the model_type '{}' is unknown, and {} may describe a layer that is not modelled; remove "
               "what changes no size, or write the nearest shape as a model file",
               config.type().text, join_some(keys, 8)));
  config.note(fmt::format("These keys are not modelled and have no effect: {}.", join_some(keys, 8)));
}

}  // namespace icsim::config
