#pragma once

#include <filesystem>
#include <string>

#include <nlohmann/json.hpp>

#include "support/check.hpp"

namespace icsim::test {

using nlohmann::json;

std::filesystem::path project_folder();
std::filesystem::path build_folder();

struct Ended {
  int status = 0;
  std::string output;
  std::string errors;
};

/// An empty folder to run commands in, removed at the end. `scenarios` in it leads to the bundled ones.
class Workspace {
 public:
  Workspace();
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;
  ~Workspace();

  /// Runs a bash command line, with the icsim just built first on its PATH and the repository in $PROJECT.
  Ended run(const std::string& command) const;
  /// The standard output of a command that must succeed.
  std::string output_of(const std::string& command) const;
  /// The same, parsed.
  nlohmann::json json_of(const std::string& command) const;

  /// Whether `check` fails, which is said, for want of some packages. CI installs them, so there it is a
  /// failure.
  bool lacks(const std::string& check, const std::string& packages) const;

  const std::filesystem::path& folder() const { return folder_; }
  void write(const std::string& name, const std::string& content) const;
  std::string read(const std::string& name) const;
  bool has(const std::string& name) const { return std::filesystem::exists(folder_ / name); }

 private:
  std::filesystem::path folder_;
};

}  // namespace icsim::test
