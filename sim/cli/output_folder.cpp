#include "icsim/cli/output_folder.hpp"

#include <fmt/format.h>

#include "icsim/cli/console.hpp"
#include "icsim/core/files.hpp"
#include "icsim/core/text.hpp"
#include "icsim/report/failure_page.hpp"

namespace icsim {
namespace {

const std::vector<std::string> all_reports{"report.html", "result.json", "results.csv", "timeline.json"};

/// Every command writes these two, so a folder without both holds no reports, whatever its files are called.
bool has_reports(const std::filesystem::path& folder) {
  std::error_code ignored;
  return exists(folder / "result.json", ignored) && exists(folder / "report.html", ignored);
}

}  // namespace

OutputFolder::OutputFolder(const std::optional<std::string>& out, bool prints_json, std::string name)
    : path_(out), prints_json_(prints_json), name_(std::move(name)) {
  if (!out && !prints_json) path_ = std::filesystem::path("icsim-out") / name_;
}

void OutputFolder::set_aside(const std::vector<std::string>& names) const {
  for (const std::string& name : names) {
    if (!path_ || !exists(*path_ / name)) continue;
    create_directories(*path_ / "previous");
    std::filesystem::rename(*path_ / name, *path_ / "previous" / name);
  }
}

void OutputFolder::guard(const std::function<void()>& work) const {
  try {
    work();
  } catch (const Error& error) {
    const bool has_older = path_ && has_reports(*path_);
    const std::string folder = printable(path_.value_or("").string());
    if (error.status() == ExitStatus::bad_input && has_older)
      throw Error(error.status(),
                  fmt::format("{}\nThe files in {} are those of an earlier run.", error.what(), folder));
    if (error.status() == ExitStatus::bad_input || !path_) throw;
    try {
      if (has_older) set_aside(all_reports);
      write_file(*path_ / "report.html", failure_page(name_, error));
    } catch (const std::exception& writing) {
      throw Error(error.status(), fmt::format("{}\n{}", error.what(), writing.what()));
    }
    throw Error(error.status(), fmt::format("{}\nWrote report.html in {}{}", error.what(), folder,
                                            has_older ? ", and moved the earlier files to previous/" : ""));
  }
}

void OutputFolder::publish(const std::vector<std::pair<std::string, std::string>>& files,
                           std::string_view remark) const {
  if (!path_) return;
  std::vector<std::string> others = has_reports(*path_) ? all_reports : std::vector<std::string>();
  write_files(*path_, files);
  std::vector<std::string> names;
  for (const auto& [name, content] : files) std::erase(others, names.emplace_back(name));
  set_aside(others);
  if (prints_json_) return;
  print(fmt::format("\nWrote {} and {}{} in {}\n", fmt::join(names.begin(), names.end() - 1, ", "),
                    names.back(), remark, printable(path_->string())));
}

}  // namespace icsim
