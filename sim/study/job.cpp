#include "icsim/study/job.hpp"

#include <fstream>
#include <sstream>

#include <cereal/archives/binary.hpp>
#include <cereal/types/memory.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/vector.hpp>
#include <fmt/core.h>

#include "icsim/scenario/runs.hpp"
#include "icsim/scenario/scenario.hpp"

namespace icsim {

template <class Archive>
void serialize(Archive& archive, Location& location) {
  std::string source = location.source ? *location.source : "";
  archive(source, location.line, location.column);
  if (Archive::is_loading::value) location.source = Location::of(source).source;
}

template <class Archive>
void serialize(Archive& archive, Node& node) {
  auto& [kind, text, children, key, at, key_at, layer] = node;
  archive(kind, text, children, key, at, key_at, layer);
}

namespace {

/// Hashes the program's own bytes, since two builds of one version may differ in their models.
std::size_t build_hash() {
  static const std::size_t hash = [] {
    std::ostringstream program;
    program << std::ifstream("/proc/self/exe", std::ios::binary).rdbuf();
    return std::hash<std::string>()(program.str());
  }();
  return hash;
}

/// Appends a node to a job's key. It leaves out locations, since a comment or a moved file changes no result.
void describe(const Node& node, std::string& text) {
  text += fmt::format("({} {} {}:{}{}:{}", static_cast<int>(node.kind), node.layer, node.key.size(), node.key,
                      node.text.size(), node.text);
  for (const Node& child : node.children) describe(child, text);
  text += ')';
}

}  // namespace

std::string Job::key() const {
  std::string text = fmt::format("icsim {} {:x} {} ", ICSIM_VERSION, build_hash(), exact);
  describe(scenario, text);
  return text;
}

std::string Job::run() const {
  const Scenario read = read_scenario(scenario);
  return encode(run_whole(*read.platform, read.programs.back(), read.conditions, {exact}));
}

std::string encode(const Job& job) {
  std::ostringstream bytes;
  cereal::BinaryOutputArchive archive(bytes);
  archive(job.scenario, job.exact);
  return std::move(bytes).str();
}

Job decode_job(const std::string& bytes) {
  std::istringstream stream(bytes);
  cereal::BinaryInputArchive archive(stream);
  Job job;
  archive(job.scenario, job.exact);
  return job;
}

}  // namespace icsim
