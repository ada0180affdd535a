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

/// Gives the project's data files. They are compiled in, so that the program works from any folder.
std::span<const EmbeddedFile> bundled_files();

/// Gives the bundled file at this path, or null if there is none.
const EmbeddedFile* find_bundled(std::string_view path);
Node parse_bundled(std::string_view path);

/// Gives the names of the bundled files of a kind: "scenario", "platform", "model" or "example".
std::vector<std::string> bundled_names(std::string_view kind);
bool is_bundled(std::string_view kind, std::string_view name);

struct Document {
  Node root;
  /// Paths inside the document are relative to this folder.
  std::filesystem::path folder;
};

Document load_document(const std::filesystem::path& path, const Location& named_at);

/// Gives the folder that a path in `value` is relative to. That is `folder` if the value was written in a
/// file, and the working folder if it was given on the command line.
inline std::filesystem::path folder_of(const Node& value, const std::filesystem::path& folder) {
  return value.at.line > 0 ? folder : std::filesystem::path();
}

/// Loads what `reference` names: a bundled file of that kind, or else a path relative to `folder`. A file
/// with no `name` key takes its name from the file name. A reference that is a map is itself the document.
Document load_named(const Node& reference, std::string_view kind, const std::filesystem::path& folder);

}  // namespace icsim
