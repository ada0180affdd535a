#include "fuzz/readers.hpp"

#include "icsim/core/json.hpp"
#include "icsim/core/text_file.hpp"
#include "icsim/core/value_list.hpp"
#include "icsim/core/values.hpp"
#include "icsim/core/yaml.hpp"
#include "icsim/import/curves.hpp"
#include "icsim/import/node_import.hpp"
#include "icsim/platform/platform_file.hpp"
#include "icsim/scenario/scenario.hpp"
#include "icsim/study/plan_setup.hpp"
#include "icsim/trace/replay_program.hpp"
#include "icsim/workload/llm/request_trace.hpp"
#include "icsim/workload/matrix.hpp"
#include "icsim/workload/model.hpp"

namespace icsim::test {
namespace {

void attempt(const std::function<void()>& read) {
  try {
    read();
  } catch (const Error& error) {
    if (error.status() != ExitStatus::bad_input) throw;
  }
}

void read_tables(const TextFile& file) {
  attempt([&] { read_request_trace(file, 0); });
  attempt([&] {
    const Node rows = parse_size_table(file);
    Collective collective;
    if (!rows.children.empty()) read_matrix(rows, rows.children.size(), collective);
  });
  attempt([&] { measure(expand_values(parse_override(file.text, "--vary").value)); });
}

void read_config(const TextFile& file) {
  const Model model = read_model(parse_json_file(file));
  for (std::size_t index = 0; index < model.layers && !model.totals; ++index) {
    for (const bool decodes : {false, true}) {
      const Layer::Mixing mixing = model.layer(index).mixing(10'000, decodes);
      ensure(mixing.flops >= mixing.index_flops && mixing.cache_elements >= 0,
             "a mixer's work is no less than nothing");
    }
  }
}

void read_scenario_text(const TextFile& file) {
  // A scenario may name files, and must not reach beyond the working folder here.
  if (file.has("/dev") || file.has("/proc") || file.has("/sys")) return;
  const Node resolved = ScenarioFile("fuzzed", {parse_yaml(file.text, file.name)}).resolved_with({});
  attempt([&] { read_plan_setup(resolved.find("plan")); });
  read_scenario(resolved);
}

/// Two files, parted by a line of dashes, are two ranks.
void read_trace(const std::string& family, std::string_view bytes) {
  constexpr std::string_view parting = "\n---\n";
  std::vector<std::shared_ptr<const trace::RankTrace>> files;
  const std::size_t end = std::min(bytes.find(parting), bytes.size());
  for (std::string_view left :
       {bytes.substr(0, end), bytes.substr(std::min(end + parting.size(), bytes.size()))}) {
    if (left.empty() && !files.empty()) break;
    const auto source = [&](std::span<char> buffer) {
      const std::size_t size = left.copy(buffer.data(), buffer.size());
      left.remove_prefix(size);
      return size;
    };
    files.push_back(std::make_shared<const trace::RankTrace>(
        (family == "chakra" ? trace::read_chakra : trace::read_kineto)(
            source, Location::of("rank" + std::to_string(files.size())))));
  }
  const trace::Job job = trace::job_of(files);
  trace::ReplayOptions options{.most_single_nodes = 4};
  options.gpus.resize(job.least_world_size);
  try {
    if (options.gpus.size() <= 1024) trace::replay_program(job, options);
  } catch (const Error& error) {
    if (error.status() != ExitStatus::cannot_finish) throw;
  }
}

}  // namespace

void read_as(const std::string& family, const std::string& bytes) {
  if (family == "kineto" || family == "chakra") return attempt([&] { read_trace(family, bytes); });
  attempt([&] {
    const TextFile file("input", bytes);
    if (family == "scenario") return read_scenario_text(file);
    if (family == "config") return read_config(file);
    if (family == "tables") return read_tables(file);
    if (family == "curves") return static_cast<void>(read_curves(file));
    ensure(family == "topology", "the family of readers is known");
    read_platform(parse_yaml(import_node({file}, {}).yaml, "imported"));
  });
}

}  // namespace icsim::test
