#include "icsim/core/files.hpp"

#include <array>
#include <cerrno>
#include <deque>
#include <fstream>
#include <random>
#include <system_error>

#include <fmt/core.h>

#include "icsim/core/text.hpp"

namespace icsim {
namespace {

constexpr std::size_t max_input_bytes = std::size_t{64} << 20;

std::error_code last_error() { return {errno != 0 ? errno : EIO, std::generic_category()}; }

/// A Draft holds a file's new content in a temporary file beside it. That is removed unless it is published.
class Draft {
 public:
  // The temporary name is random, and not the process id, because several machines may share the folder.
  Draft(std::filesystem::path path, std::string_view content)
      : path_(std::move(path)), draft_(fmt::format("{}.{:08x}.tmp", path_.string(), std::random_device()())) {
    std::error_code error;
    if (path_.has_parent_path()) std::filesystem::create_directories(path_.parent_path(), error);
    check(error);
    std::ofstream file(draft_, std::ios::binary);
    file.write(content.data(), static_cast<std::streamsize>(content.size()));
    file.close();
    if (!file) check(last_error());
  }
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft() { discard(); }

  void publish() const {
    std::error_code error;
    std::filesystem::rename(draft_, path_, error);
    check(error);
  }

 private:
  void discard() const {
    std::error_code ignored;
    std::filesystem::remove(draft_, ignored);
  }
  void check(std::error_code error) const {
    if (!error) return;
    discard();
    throw Error(ExitStatus::failed,
                printable(fmt::format("cannot write '{}': {}", path_.string(), error.message())));
  }

  std::filesystem::path path_;
  std::filesystem::path draft_;
};

}  // namespace

std::string read_input_file(const std::filesystem::path& path, const Location& named_at) {
  std::ifstream file(path, std::ios::binary);
  std::string content;
  std::array<char, 1 << 16> block{};
  while (file) {
    file.read(block.data(), block.size());
    content.append(block.data(), static_cast<std::size_t>(file.gcount()));
    if (content.size() > max_input_bytes) {
      reject(named_at, fmt::format("'{}' is over the limit of 64 MiB for an input file", path.string()));
    }
  }
  if (!file.eof())
    reject(named_at, fmt::format("cannot read '{}': {}", path.string(), last_error().message()));
  return content;
}

void write_file(const std::filesystem::path& path, std::string_view content) {
  Draft(path, content).publish();
}

void write_files(const std::filesystem::path& folder,
                 const std::vector<std::pair<std::string, std::string>>& named_contents) {
  std::deque<Draft> drafts;
  for (const auto& [name, content] : named_contents) drafts.emplace_back(folder / name, content);
  for (const Draft& draft : drafts) draft.publish();
}

ScratchFolder::ScratchFolder(const std::filesystem::path& prefix)
    : path_(std::filesystem::absolute(fmt::format("{}-{:08x}", prefix.string(), std::random_device()()))) {}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace icsim
