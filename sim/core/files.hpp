#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "icsim/core/error.hpp"

namespace icsim {

/// The whole of an input file. A failure is bad input, blamed on the place that named the file.
std::string read_input_file(const std::filesystem::path& path, const Location& named_at);

/// Creates the folders and replaces the file in one step: a failure leaves the old one whole.
void write_file(const std::filesystem::path& path, std::string_view content);

/// Replaces none of them until all are written.
void write_files(const std::filesystem::path& folder,
                 const std::vector<std::pair<std::string, std::string>>& named_contents);

/// A folder with a random name after `prefix`, removed with all that it holds at the end. Writing makes it.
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
