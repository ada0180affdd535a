#include "schema/key_tree.hpp"

#include <algorithm>
#include <deque>
#include <map>
#include <set>

#include "icsim/scenario/scenario.hpp"
#include "icsim/study/plan_setup.hpp"

namespace icsim::schema {
namespace {

using Path = std::vector<std::string>;

void note_places(const Node& node, const Path& path, std::map<std::string, Path>& places) {
  if (node.is_map()) places[to_text(node.at)] = path;
  const bool holds_names = node.key == "link_types" || node.key == "devices";
  for (const Node& child : node.children) {
    Path longer = path;
    longer.push_back(node.is_list() ? "[]" : holds_names ? "*" : child.key);
    // The parts of a concurrent workload are workloads again.
    if (child.key != "workloads") note_places(child, longer, places);
  }
}

/// Keeps a copy of a text, since the parser's own may be gone by the time that it is written out.
std::string_view kept(std::string_view text) {
  static std::deque<std::string> texts;
  return texts.emplace_back(text);
}

void add_form(KeyTree& root, const Path& path, std::string_view noun, std::vector<KeyInfo> keys) {
  KeyTree* place = &root;
  for (const std::string& step : path) {
    const auto child = std::ranges::find(place->children, step, &KeyTree::step);
    place = child != place->children.end() ? &*child : &place->children.emplace_back(KeyTree{step});
  }
  if (std::ranges::count(place->forms, noun, &KeyTree::Form::noun) > 0) return;
  for (KeyInfo& key : keys) key = {kept(key.name), kept(key.help), key.required, key.type};
  place->forms.push_back({std::string(noun), std::move(keys)});
}

}  // namespace

const KeyTree* KeyTree::find(std::string_view name) const {
  const auto child = std::ranges::find(children, name, &KeyTree::step);
  return child != children.end() ? &*child : nullptr;
}

KeyTree observe_keys(const std::filesystem::path& examples) {
  std::map<std::string, Path> places;
  // A platform's `software` is laid over these files.
  for (const EmbeddedFile& file : bundled_files()) {
    for (const Node& section :
         file.path.starts_with("stacks/") ? parse_bundled(file.path).children : std::vector<Node>())
      note_places(section, {"platform", "software"}, places);
  }
  KeyTree root;
  key_observer() = [&](const Node& map, std::string_view noun, const std::vector<KeyInfo>& keys) {
    if (const auto place = places.find(to_text(map.at)); place != places.end())
      add_form(root, place->second, noun, keys);
  };
  const std::set<std::filesystem::path> files{std::filesystem::directory_iterator(examples), {}};
  for (const std::filesystem::path& path : files) {
    const Document document = load_document(path, {});
    note_places(document.root, {}, places);
    const Node resolved = ScenarioFile("example", document).resolved_with({});
    read_scenario(resolved);
    read_plan_setup(resolved.find("plan"));
  }
  key_observer() = nullptr;
  return root;
}

}  // namespace icsim::schema
