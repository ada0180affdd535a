#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "icsim/core/error.hpp"

namespace icsim {

/// Reads a whole input file. A failure counts as bad input, and is reported at the place that named the file.
std::string read_input_file(const std::filesystem::path& path, const Location& named_at);

/// Creates the folders and replaces the file in one step: a failure leaves the old one whole.
void write_file(const std::filesystem::path& path, std::string_view content);

/// Writes several files into a folder. It replaces no old file until all the new ones are written.
void write_files(const std::filesystem::path& folder,
                 const std::vector<std::pair<std::string, std::string>>& named_contents);

/// A ScratchFolder is a temporary folder whose path is `prefix` and a random suffix. The first write into it
/// creates it, and the destructor removes it with all that it holds.
class ScratchFolder {
 public:
  explicit ScratchFolder(const std::filesystem::path& prefix);
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace icsim
