#include <algorithm>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "schema/key_tree.hpp"

namespace icsim::schema {
namespace {

using Json = nlohmann::ordered_json;

Json schema_of_value(std::string_view type) {
  if (type.empty()) return Json::object();
  if (type == "flag") return {{"type", {"boolean", "string"}}};
  const bool needs_unit = type != "size" && !type.ends_with("number");
  Json json{{"type", {"string", "number"}},
            {"pattern", needs_unit ? "^[+.0-9].*[A-Za-z]$|^0$" : "^[+.0-9]"},
            {"minimum", 0}};
  if (needs_unit) json["maximum"] = 0;
  return json;
}

/// A place that takes a map may also take a name or a path, so nothing says that it must be an object. Keys
/// of a platform are never required, since a base may give them.
Json schema_of(const KeyTree& tree, bool is_of_platform) {
  Json forms = Json::array();
  for (const KeyTree::Form& form : tree.forms) {
    Json& json = forms.emplace_back(Json{{"title", form.noun}, {"additionalProperties", false}});
    for (const KeyInfo& key : form.keys) {
      const std::string name(key.name);
      const KeyTree* inner = tree.find(name);
      json["properties"][name] = inner != nullptr ? schema_of(*inner, is_of_platform || name == "platform")
                                                  : schema_of_value(key.type);
      json["properties"][name]["description"] = key.help;
      if (key.required && !is_of_platform) json["required"].push_back(name);
    }
  }
  if (tree.step == "model")
    forms.push_back({{"title", "a Hugging Face config"}, {"required", {"model_type"}}});
  Json json = forms.size() == 1 ? forms.front() : forms.empty() ? Json::object() : Json{{"anyOf", forms}};
  if (const KeyTree* items = tree.find("[]")) json["items"] = schema_of(*items, is_of_platform);
  if (const KeyTree* values = tree.find("*"))
    json["additionalProperties"] = schema_of(*values, is_of_platform);
  return json;
}

/// Writes the reference of a place's keys. A key that an earlier form of the same place has is named, but not
/// described again.
void describe(const KeyTree& tree, const std::string& path, std::string& text) {
  std::vector<std::pair<std::string_view, std::string_view>> described;
  for (const KeyTree::Form& form : tree.forms) {
    std::string rows;
    std::vector<std::string> repeated;
    for (const KeyInfo& key : form.keys) {
      if (std::ranges::count(described, std::pair(key.name, key.help)) > 0) {
        repeated.push_back(fmt::format("`{}`", key.name));
        continue;
      }
      described.emplace_back(key.name, key.help);
      rows += fmt::format("| `{}`{} | {} | {} |\n", key.name,
                          key.required && !path.starts_with("platform.software") ? " (required)" : "",
                          key.type, key.help);
    }
    text += fmt::format("\n## {}\n\n", path.empty()            ? "A scenario"
                                       : tree.forms.size() > 1 ? fmt::format("`{}`: {}", path, form.noun)
                                                               : fmt::format("`{}`", path));
    if (!repeated.empty()) text += fmt::format("As above: {}.\n\n", fmt::join(repeated, ", "));
    text += fmt::format("| Key | Value | Meaning |\n|---|---|---|\n{}", rows);
  }
  for (const KeyTree& child : tree.children)
    describe(child, fmt::format("{}{}{}", path, path.empty() || child.step == "[]" ? "" : ".", child.step),
             text);
}

}  // namespace

std::string json_schema(const KeyTree& tree, std::string_view title) {
  Json json{{"$schema", "http://json-schema.org/draft-07/schema#"},
            {"$comment", "Written by icsim-schema."},
            {"type", "object"}};
  json.update(schema_of(tree, tree.step == "platform"));
  json["title"] = title;
  return json.dump(1) + '\n';
}

std::string key_reference(const KeyTree& tree) {
  std::string text =
      "# Every key\n\n`icsim-schema` writes this page and `schemas/` from the parser's own declarations. A "
      "platform file has the keys\n"
      "under `platform`, and a model file those under `workload.model`. Values take "
      "[units](scenarios.md#units).\n";
  describe(tree, "", text);
  return text;
}

}  // namespace icsim::schema
