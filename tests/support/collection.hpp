#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace icsim::test {

/// A file or folder of the collection of third parties' measurements, which may lie beside the repository.
std::filesystem::path collected(const std::string& path);
/// Says so if the collection is missing; the test then returns.
bool skips_without_collection();

using Record = std::map<std::string, std::string>;
/// The rows of a CSV file of the collection, by its heading.
std::vector<Record> collected_records(const std::string& path);

}  // namespace icsim::test
