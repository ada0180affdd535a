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

}  // namespace

void read_as(const std::string& family, const std::string& bytes) {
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
