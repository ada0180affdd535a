// This header is internal: it may change in any release.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace icsim {

/// Manages the folder that a command writes its reports to. It moves the files of an earlier command to the
/// subfolder `previous`, so that none is mistaken for a new one.
class OutputFolder {
 public:
  /// With `--json` there is no folder unless `out` names one. Otherwise the default is icsim-out/`name`.
  OutputFolder(const std::optional<std::string>& out, bool prints_json, std::string name);

  const std::optional<std::filesystem::path>& path() const { return path_; }

  /// Runs the command's work. If the simulation fails, a page that says why replaces the folder's reports. If
  /// it is interrupted, the folder is left with no reports. After bad input nothing has run, so the reports
  /// stay, and the error says that they are older.
  void guard(const std::function<void()>& work) const;
  /// Writes files into the folder, if there is one, and names them unless the command prints JSON.
  void publish(const std::vector<std::pair<std::string, std::string>>& files,
               std::string_view remark = {}) const;

 private:
  void set_aside(const std::vector<std::string>& names) const;

  std::optional<std::filesystem::path> path_;
  bool prints_json_;
  std::string name_;
};

}  // namespace icsim
