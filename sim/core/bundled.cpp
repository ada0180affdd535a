#include "icsim/core/bundled.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "icsim/core/files.hpp"
#include "icsim/core/json.hpp"
#include "icsim/core/text.hpp"
#include "icsim/core/text_file.hpp"
#include "icsim/core/yaml.hpp"

namespace icsim {

const EmbeddedFile* find_bundled(std::string_view path) {
  const auto file = std::ranges::find(bundled_files(), path, &EmbeddedFile::path);
  return file != bundled_files().end() ? &*file : nullptr;
}

Node parse_bundled(std::string_view path) {
  const EmbeddedFile* file = find_bundled(path);
  ensure(file != nullptr, "the file is built in");
  return parse_yaml(std::string(file->content), std::string(path));
}

std::vector<std::string> bundled_names(std::string_view kind) {
  std::vector<std::string> names;
  for (const EmbeddedFile& file : bundled_files()) {
    if (file.path.starts_with(kind)) names.push_back(std::filesystem::path(file.path).stem().string());
  }
  return names;
}

bool is_bundled(std::string_view kind, std::string_view name) {
  return find_bundled(fmt::format("{}s/{}.yaml", kind, lower_case(name))) != nullptr;
}

Document load_document(const std::filesystem::path& path, const Location& named_at) {
  const TextFile file(path.string(), read_input_file(path, named_at));
  return {path.extension() == ".json" ? parse_json_file(file) : parse_yaml(file.text, file.name),
          path.parent_path()};
}

namespace {

Document find_named(const Node& reference, std::string_view kind, const std::filesystem::path& folder) {
  const std::string& name = reference.scalar();
  const std::string bundled_path = fmt::format("{}s/{}.yaml", kind, lower_case(name));
  if (find_bundled(bundled_path) != nullptr) return {parse_bundled(bundled_path), folder};
  const std::filesystem::path path = (folder / name).lexically_normal();
  const bool looks_like_path =
      name.find('/') != std::string::npos || name.ends_with("ml") || name.ends_with("json");
  std::error_code ignored;
  if (!looks_like_path && !std::filesystem::exists(path, ignored)) {
    reject(reference.at, fmt::format("'{}' is neither a bundled {} nor a file; {}", name, kind,
                                     suggest(name, bundled_names(kind))));
  }
  return load_document(path, reference.at);
}

}  // namespace

Document load_named(const Node& reference, std::string_view kind, const std::filesystem::path& folder) {
  if (reference.is_map()) return {reference, folder};
  Document document = find_named(reference, kind, folder);
  if (document.root.is_map() && document.root.find("name") == nullptr) {
    std::string name = std::filesystem::path(reference.text).filename().string();
    if (name.ends_with(".yaml") || name.ends_with(".yml") || name.ends_with(".json"))
      name.resize(name.rfind('.'));
    document.root.children.push_back(
        {.kind = Node::Kind::scalar, .text = name, .key = "name", .at = reference.at});
  }
  return document;
}

}  // namespace icsim
