#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace icsim {

/// A PointStore keeps finished runs on disk, one file each, under the keys of their jobs. Many processes may
/// share a folder.
class PointStore {
 public:
  explicit PointStore(std::filesystem::path folder) : folder_(std::move(folder)) {}

  const std::filesystem::path& folder() const { return folder_; }
  void save(const std::string& key, const std::string& result) const;
  /// Gives a saved result, or nothing if it was never saved or its file is damaged.
  std::optional<std::string> load(const std::string& key) const;

 private:
  std::filesystem::path path_of(const std::string& key) const;

  std::filesystem::path folder_;
};

}  // namespace icsim
