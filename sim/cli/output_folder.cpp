#include "icsim/cli/output_folder.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include "icsim/cli/console.hpp"
#include "icsim/core/files.hpp"
#include "icsim/core/signals.hpp"
#include "icsim/core/text.hpp"
#include "icsim/report/failure_page.hpp"

namespace icsim {
namespace {

const std::vector<std::string> all_reports{"report.html", "result.json", "results.csv", "timeline.json"};

/// Says whether a folder holds reports. Every command writes these two files, so a folder without both holds
/// none, whatever its files are called.
bool has_reports(const std::filesystem::path& folder) {
  std::error_code ignored;
  return exists(folder / "result.json", ignored) && exists(folder / "report.html", ignored);
}

/// While such an object exists, a signal that ends the program first moves a folder's reports to `previous`.
class SetAsideOnSignal {
 public:
  explicit SetAsideOnSignal(const std::filesystem::path& folder) : previous_(folder / "previous") {
    for (const std::string& name : all_reports) moves_.emplace_back(folder / name, previous_ / name);
    active = this;
    handlers_.emplace(handle);
  }

 private:
  static inline const SetAsideOnSignal* active = nullptr;

  /// Workers inherit this handler, and must leave the files alone.
  static void handle(int signal) {
    if (getpid() == active->process_) {
      mkdir(active->previous_.c_str(), 0777);
      for (const auto& [from, to] : active->moves_) static_cast<void>(std::rename(from.c_str(), to.c_str()));
    }
    static_cast<void>(std::signal(signal, SIG_DFL));
    static_cast<void>(std::raise(signal));
  }

  pid_t process_ = getpid();
  std::filesystem::path previous_;
  std::vector<std::pair<std::filesystem::path, std::filesystem::path>> moves_;
  std::optional<StopHandlers> handlers_;
};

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
    std::optional<SetAsideOnSignal> on_signal;
    if (path_ && has_reports(*path_)) on_signal.emplace(*path_);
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
