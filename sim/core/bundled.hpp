#pragma once

#include <filesystem>
#include <span>
#include <string_view>

#include "icsim/core/node.hpp"

namespace icsim {

struct EmbeddedFile {
  std::string_view path;
  std::string_view content;
};

/// The project's data files, compiled in so that the program works from any folder.
std::span<const EmbeddedFile> bundled_files();

/// Null if there is none.
const EmbeddedFile* find_bundled(std::string_view path);
Node parse_bundled(std::string_view path);

/// The names of the bundled files of a kind: "scenario", "platform", "model" or "example".
std::vector<std::string> bundled_names(std::string_view kind);
bool is_bundled(std::string_view kind, std::string_view name);

struct Document {
  Node root;
  /// What paths inside the document are relative to.
  std::filesystem::path folder;
};

Document load_document(const std::filesystem::path& path, const Location& named_at);

/// What a path in `value` is relative to: `folder` in a file, and the working folder on the command line.
inline std::filesystem::path folder_of(const Node& value, const std::filesystem::path& folder) {
  return value.at.line > 0 ? folder : std::filesystem::path();
}

/// Loads what `reference` names: a bundled file of that kind, or else a path relative to `folder`.
/// A file with no `name` key is named after itself. A map stands for itself.
Document load_named(const Node& reference, std::string_view kind, const std::filesystem::path& folder);

}  // namespace icsim
