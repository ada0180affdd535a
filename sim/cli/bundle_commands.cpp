#include "icsim/cli/bundle_commands.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "icsim/cli/arguments.hpp"
#include "icsim/cli/console.hpp"
#include "icsim/core/bundled.hpp"
#include "icsim/core/files.hpp"
#include "icsim/core/text.hpp"
#include "icsim/core/values.hpp"
#include "icsim/report/table.hpp"

namespace icsim {
namespace {

constexpr std::array<std::string_view, 4> bundle_folders{"scenarios", "platforms", "models", "examples"};

bool lies_in(const EmbeddedFile& file, std::string_view folder) {
  return std::filesystem::path(file.path).parent_path() == folder;
}
std::string stem_of(const EmbeddedFile& file) { return std::filesystem::path(file.path).stem().string(); }

/// Gives a model's name, or the first sentence of a file's opening comment.
std::string summary_of(const EmbeddedFile& file) {
  constexpr std::size_t most_letters = 76;
  if (lies_in(file, "examples")) return "the output of icsim-probe";
  if (lies_in(file, "models")) return parse_bundled(file.path).find("name")->text;
  std::string_view line = file.content.substr(2, file.content.find('\n') - 2);
  line = line.substr(0, line.find(". "));
  if (line.size() > most_letters) return fmt::format("{} ...", line.substr(0, line.rfind(' ', most_letters)));
  return std::string(line.substr(0, line.size() - (line.ends_with('.') ? 1 : 0)));
}

}  // namespace

void list_command(const std::string& kind) {
  const std::string_view only =
      kind.empty() ? ""
                   : bundle_folders.at(read_choice(
                         argument_value("--kind", kind.ends_with('s') ? kind : kind + 's'), bundle_folders));
  for (const std::string_view folder : bundle_folders) {
    if (!only.empty() && folder != only) continue;
    std::vector<Row> rows;
    for (const EmbeddedFile& file : bundled_files()) {
      if (lies_in(file, folder)) rows.push_back({stem_of(file), summary_of(file)});
    }
    print(fmt::format("{}:\n{}", folder, format_table(rows, "ll")));
  }
}

void copy_command(const std::string& name, const std::optional<std::string>& output) {
  std::vector<std::string> names;
  for (const EmbeddedFile& file : bundled_files()) {
    if (std::ranges::none_of(bundle_folders, [&](std::string_view folder) { return lies_in(file, folder); }))
      continue;
    const std::filesystem::path own_name = std::filesystem::path(file.path).filename();
    if (names.emplace_back(stem_of(file)) != lower_case(name) && own_name != name && file.path != name)
      continue;
    if (output == "-") return print(file.content);
    std::error_code ignored;
    std::filesystem::path path = output.value_or("");
    if (!output || std::filesystem::is_directory(path, ignored)) path /= own_name;
    if (std::filesystem::exists(path, ignored))
      reject({}, fmt::format("'{}' exists; choose another name with -o", printable(path.string())));
    write_file(path, file.content);
    return print(fmt::format("Wrote {}\n", printable(path.string())));
  }
  reject({}, fmt::format("nothing bundled is called '{}'; {}", printable(name), suggest(name, names)));
}

}  // namespace icsim
