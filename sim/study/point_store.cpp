#include "icsim/study/point_store.hpp"

#include <fstream>
#include <sstream>

#include <fmt/core.h>

#include "icsim/core/files.hpp"

namespace icsim {
namespace {

constexpr std::size_t hash_digits = 16;

std::string hash_of(std::string_view bytes) {
  return fmt::format("{:0{}x}", std::hash<std::string_view>()(bytes), hash_digits);
}

}  // namespace

std::filesystem::path PointStore::path_of(const std::string& key) const {
  return folder_ / (hash_of(key) + ".point");
}

// A file holds the whole key, in case two keys hash alike, and then a checksum, in case a power cut damaged
// it.
void PointStore::save(const std::string& key, const std::string& result) const {
  write_file(path_of(key), key + hash_of(result) + result);
}

std::optional<std::string> PointStore::load(const std::string& key) const {
  std::ostringstream file;
  file << std::ifstream(path_of(key), std::ios::binary).rdbuf();
  const std::string content = std::move(file).str();
  if (!content.starts_with(key) || content.size() < key.size() + hash_digits) return std::nullopt;
  std::string result = content.substr(key.size() + hash_digits);
  if (content.substr(key.size(), hash_digits) != hash_of(result)) return std::nullopt;
  return result;
}

}  // namespace icsim
