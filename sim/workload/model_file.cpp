#include "icsim/workload/model_file.hpp"

#include <fmt/core.h>

#include "icsim/core/bundled.hpp"
#include "icsim/core/text.hpp"
#include "icsim/workload/config/config.hpp"

namespace icsim {
namespace {

constexpr std::string_view config_file = "config.json";

/// A folder that holds several models' files gives each a prefix: X_config.json has X_hf_quant_config.json.
void attach_quant_file(Node& model, const std::filesystem::path& path, const Location& named_at) {
  const std::string name = path.filename().string();
  const std::string prefix =
      name.ends_with(config_file) ? name.substr(0, name.size() - config_file.size()) : "";
  for (const std::string& start : {prefix, std::string()}) {
    const std::filesystem::path beside = path.parent_path() / (start + "hf_quant_config.json");
    std::error_code ignored;
    if (!std::filesystem::exists(beside, ignored)) continue;
    Node content = load_document(beside, named_at).root;
    content.entries();
    content.key = config::quant_file_key;
    content.key_at = content.at;
    model.children.push_back(std::move(content));
    return;
  }
}

Node load_checkpoint_folder(const std::filesystem::path& path, const Location& named_at) {
  Node model = load_document(path / config_file, named_at).root;
  const std::string name = (std::filesystem::absolute(path) / "").lexically_normal().parent_path().filename();
  if (model.is_map() && model.find("name") == nullptr && !name.empty())
    model.children.push_back({.kind = Node::Kind::scalar, .text = name, .key = "name", .at = named_at});
  return model;
}

}  // namespace

Node load_model(const Node& reference, const std::filesystem::path& folder) {
  if (!reference.is_scalar() ||
      find_bundled(fmt::format("models/{}.yaml", lower_case(reference.text))) != nullptr)
    return load_named(reference, "model", folder).root;
  const std::filesystem::path path = (folder / reference.text).lexically_normal();
  std::error_code ignored;
  const bool is_folder = !reference.text.empty() && std::filesystem::is_directory(path, ignored);
  Node model =
      is_folder ? load_checkpoint_folder(path, reference.at) : load_named(reference, "model", folder).root;
  if (config::is_config(model) && model.find(config::quant_file_key) == nullptr)
    attach_quant_file(model, is_folder ? path / config_file : path, reference.at);
  return model;
}

}  // namespace icsim
