#include "icsim/core/files.hpp"

#include <array>
#include <cerrno>
#include <fstream>
#include <random>
#include <system_error>

#include <fmt/core.h>

#include "icsim/core/text.hpp"

namespace icsim {
namespace {

constexpr std::size_t max_input_bytes = std::size_t{64} << 20;

std::error_code last_error() { return {errno != 0 ? errno : EIO, std::generic_category()}; }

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
  std::error_code error;
  if (path.has_parent_path()) std::filesystem::create_directories(path.parent_path(), error);
  if (!error) {
    // Random, not the process id: several machines may share the folder.
    const std::filesystem::path draft = fmt::format("{}.{:08x}.tmp", path.string(), std::random_device()());
    std::ofstream file(draft, std::ios::binary);
    file.write(content.data(), static_cast<std::streamsize>(content.size()));
    file.close();
    if (file) {
      std::filesystem::rename(draft, path, error);
    } else {
      error = last_error();
    }
    std::error_code ignored;
    if (error) std::filesystem::remove(draft, ignored);
  }
  if (error) {
    throw Error(ExitStatus::failed,
                printable(fmt::format("cannot write '{}': {}", path.string(), error.message())));
  }
}

ScratchFolder::ScratchFolder(const std::filesystem::path& prefix)
    : path_(std::filesystem::absolute(fmt::format("{}-{:08x}", prefix.string(), std::random_device()()))) {}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace icsim
