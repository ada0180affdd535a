#include "icsim/platform/network_preset.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "icsim/core/bundled.hpp"
#include "icsim/core/text.hpp"
#include "icsim/core/values.hpp"
#include "icsim/platform/link_spec.hpp"

namespace icsim {
namespace {

class PresetWriter {
 public:
  /// `usual` is the link of the default preset.
  PresetWriter(int layer, const Node& usual) : layer_(layer), usual_(usual) {}

  void write(Node& into, const Node& preset) {
    into.entries();
    std::vector<std::string> guesses = read_assumed(into);
    const std::vector<std::string> own_guesses = read_assumed(preset);
    for (const Node& entry : preset.children) {
      if (entry.key == "assumed" || !write_key(into, entry)) continue;
      std::erase(guesses, entry.key);
      if (std::ranges::count(own_guesses, entry.key) == 0) continue;
      guesses.push_back(entry.key);
      if (std::ranges::count(assumed, entry.key) == 0) assumed.push_back(entry.key);
    }
    into.erase("assumed");
    if (guesses.empty()) return;
    Node list{.kind = Node::Kind::list, .key = "assumed", .at = into.at, .layer = top_layer(into)};
    for (std::string& key : guesses)
      list.children.push_back({.kind = Node::Kind::scalar, .text = std::move(key)});
    into.children.push_back(std::move(list));
  }

  std::vector<std::string> assumed;
  /// The platform gives these keys other values than the preset does.
  std::vector<std::string> kept;

 private:
  /// Says whether a value is the user's, which a preset must keep. A preset replaces only what a bundled
  /// platform says, and what a copy of one still says. All else is the user's, including a calibration's
  /// figures. An override has no key of its own in a file, and wins whether it comes before or after the
  /// preset.
  bool is_the_users(const Node& value) const {
    if (value.layer >= layer_ || value.at.line == 0 ||
        (value.key_at.line == value.at.line && value.key_at.column == value.at.column))
      return true;
    const Node* usual = usual_.find(value.key);
    return find_bundled(*value.at.source) == nullptr && (usual == nullptr || usual->text != value.text);
  }

  /// Writes one key of the preset, and says whether its value was taken.
  bool write_key(Node& into, Node entry) {
    set_layer(entry, layer_);
    Node* present = into.find(entry.key);
    if (present == nullptr)
      present = &into.children.emplace_back(
          Node{.kind = entry.kind, .key = entry.key, .at = entry.at, .key_at = entry.key_at});
    else if (!entry.is_map() && is_the_users(*present)) {
      if (present->text != entry.text) kept.push_back(entry.key);
      return false;
    }
    entry.is_map() ? write(*present, entry) : static_cast<void>(*present = std::move(entry));
    return true;
  }

  int layer_;
  const Node& usual_;
};

}  // namespace

std::optional<Node> with_network_preset(const Node& platform, std::vector<std::string>& notes) {
  const Node* cluster = platform.find("cluster");
  const Node* network = cluster != nullptr ? cluster->find("network") : nullptr;
  const Node* name = network != nullptr ? network->find("preset") : nullptr;
  if (name == nullptr) return std::nullopt;
  static const Node presets = parse_bundled("presets/networks.yaml");
  std::vector<std::string_view> names;
  for (const Node& each : presets.children) names.push_back(each.key);
  Node preset = presets.children[read_choice(*name, names)];

  Node changed = platform;
  Node* types = changed.find("link_types");
  const Node* type_name = network->find("type");
  Node* type = types != nullptr && type_name != nullptr ? types->find(type_name->text) : nullptr;
  // The network's own reader says what is wrong with its type.
  if (type == nullptr) return std::nullopt;
  PresetWriter writer(name->layer, *presets.children.front().find("link"));
  writer.write(*type, *preset.find("link"));
  if (const Node* kind = type->find("flow_control");
      kind != nullptr && std::ranges::count(writer.kept, kind->key) > 0) {
    // The user has chosen the other kind of flow control, to which the preset's figures do not apply.
    for (const char* key : {"pfc", "credit_unit"}) {
      if (Node* value = type->find(key); value != nullptr && top_layer(*value) <= name->layer)
        set_layer(*value, -1);
    }
  }
  writer.write(*changed.find("cluster")->find("network"), *preset.find("network"));
  if (const Node* figures = preset.find("software")) {
    Node* software = changed.find("software");
    if (software == nullptr)
      software =
          &changed.children.emplace_back(Node{.kind = Node::Kind::map, .key = "software", .at = name->at});
    writer.write(*software, *figures);
  }
  notes.push_back(
      fmt::format("The network is the preset {}, in which these are assumed: {}.{}", preset.key,
                  writer.assumed.empty() ? "none" : join_some(writer.assumed, writer.assumed.size()),
                  writer.kept.empty() ? ""
                                      : fmt::format(" The platform's own {} replace the preset's.",
                                                    join_some(writer.kept, writer.kept.size()))));
  return changed;
}

}  // namespace icsim
