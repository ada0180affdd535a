#include "support/program.hpp"

#include <cstdlib>

#include <fmt/core.h>
#include <sys/wait.h>

#include "icsim/core/files.hpp"

namespace icsim::test {

std::filesystem::path project_folder() { return ICSIM_SOURCE; }
std::filesystem::path build_folder() { return std::filesystem::path(ICSIM_PROGRAM).parent_path(); }

Workspace::Workspace() {
  std::string pattern = std::filesystem::temp_directory_path() / "icsim-test-XXXXXX";
  REQUIRE(mkdtemp(pattern.data()) != nullptr);
  folder_ = pattern;
  std::filesystem::create_directory_symlink(ICSIM_SOURCE "/scenarios", folder_ / "scenarios");
}

Workspace::~Workspace() {
  std::error_code ignored;
  std::filesystem::remove_all(folder_, ignored);
}

Ended Workspace::run(const std::string& command) const {
  setenv("WORKSPACE", folder_.c_str(), 1);
  setenv("ICSIM_FOLDER", build_folder().c_str(), 1);
  setenv("PROJECT", ICSIM_SOURCE, 1);
  write(".command", command);
  const int status =
      std::system(R"(cd "$WORKSPACE" && PATH="$ICSIM_FOLDER:$PATH" bash .command >.output 2>.errors)");
  return {WEXITSTATUS(status), read(".output"), read(".errors")};
}

std::string Workspace::output_of(const std::string& command) const {
  Ended ended = run(command);
  REQUIRE_MESSAGE(ended.status == 0, command, "\n", ended.errors);
  return std::move(ended.output);
}

nlohmann::json Workspace::json_of(const std::string& command) const {
  return nlohmann::json::parse(output_of(command));
}

bool Workspace::lacks(const std::string& check, const std::string& packages) const {
  const bool skips = std::getenv("CI") == nullptr && run(check).status != 0;
  if (skips) fmt::print("Skipped: this test needs {}.\n", packages);
  return skips;
}

void Workspace::write(const std::string& name, const std::string& content) const {
  write_file(folder_ / name, content);
}

std::string Workspace::read(const std::string& name) const { return read_input_file(folder_ / name, {}); }

}  // namespace icsim::test
