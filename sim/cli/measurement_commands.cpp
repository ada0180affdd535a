#include "icsim/cli/measurement_commands.hpp"

#include <filesystem>

#include <fmt/format.h>

#include "icsim/cli/arguments.hpp"
#include "icsim/cli/console.hpp"
#include "icsim/core/files.hpp"
#include "icsim/core/text.hpp"
#include "icsim/core/values.hpp"
#include "icsim/core/workers.hpp"
#include "icsim/import/curves.hpp"
#include "icsim/platform/platform_file.hpp"
#include "icsim/report/validation_report.hpp"
#include "icsim/study/validate.hpp"

namespace icsim {
namespace {

Curve read_given(const MeasurementArguments& arguments) {
  Curve given;
  for (const auto& [flag, text] : arguments.given) {
    const Node value = argument_value(flag, text);
    if (flag == "--op") given.op = one_of<Op>(op_names)(value);
    if (flag == "--ranks") given.ranks = read_whole_number(value, 1, 1'000'000);
    if (flag == "--nodes") given.nodes = read_whole_number(value, 1, 1'000'000);
    if (flag == "--launch") given.launch = one_of<Launch>(launch_names)(value);
    if (flag == "--stack") given.stack = one_of<Stack>(stack_names)(value);
    if (flag == "--algorithm") given.algorithm = lower_case(text);
    if (flag == "--protocol") given.protocol = one_of<Protocol>(protocol_names)(value);
  }
  return given;
}

}  // namespace

void validate_command(const ValidateArguments& arguments) {
  const Predictor predictor{
      resolve_with(arguments.platform, arguments.overrides),
      one_of<Fidelity>(fidelity_names)(argument_value("--fidelity", arguments.fidelity)), available_cores()};
  Validation validation{read_platform(predictor.platform).name(), predictor.fidelity};
  const Curve given = read_given(arguments);
  std::vector<Curve> curves;
  for (const std::string& path : arguments.files) {
    for (Curve& curve : read_curves(TextFile::load(path)))
      complete(curves.emplace_back(std::move(curve)), given, predictor.platform);
  }
  ProgressBar progress;
  for (const Curve& curve : curves) {
    progress(printable(curve.name), validation.comparisons.size(), curves.size());
    diagnose(validation.comparisons.emplace_back(predictor.compare(curve)));
  }
  progress.clear();

  const std::string json = validation_json(validation);
  print(arguments.json ? json : validation_text(validation));
  if (arguments.json && !arguments.out) return;
  const std::filesystem::path folder = arguments.out.value_or("icsim-out/validate");
  write_file(folder / "result.json", json);
  write_file(folder / "report.html", validation_page(validation, predictor.platform));
  if (!arguments.json)
    print(fmt::format("\nWrote report.html and result.json in {}\n", printable(folder.string())));
}

}  // namespace icsim
