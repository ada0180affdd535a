#include "icsim/cli/measurement_commands.hpp"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <map>

#include <fmt/format.h>

#include "icsim/cli/arguments.hpp"
#include "icsim/cli/console.hpp"
#include "icsim/cli/output_folder.hpp"
#include "icsim/core/bundled.hpp"
#include "icsim/core/files.hpp"
#include "icsim/core/text.hpp"
#include "icsim/core/values.hpp"
#include "icsim/core/workers.hpp"
#include "icsim/core/yaml.hpp"
#include "icsim/import/curves.hpp"
#include "icsim/import/node_import.hpp"
#include "icsim/import/words.hpp"
#include "icsim/platform/platform_file.hpp"
#include "icsim/report/calibration_report.hpp"
#include "icsim/report/table.hpp"
#include "icsim/report/validation_report.hpp"
#include "icsim/study/calibrate.hpp"
#include "icsim/study/curve_placement.hpp"
#include "icsim/study/validate.hpp"
#include "icsim/trace/curves.hpp"

namespace icsim {
namespace {

/// Reads "0,2", "gpu0,gpu2" or "0..3", with or without brackets.
std::vector<std::size_t> read_gpu_list(const Node& value) {
  std::string text = lower_case(value.text);
  std::erase_if(text, [](char letter) { return contains("gpu[] ", {&letter, 1}); });
  std::vector<std::size_t> gpus;
  for (const std::string& item : split(text, ',')) {
    const std::size_t dash = item.find_first_of(".-");
    const std::optional<std::size_t> first = to_count(item.substr(0, dash));
    const std::optional<std::size_t> last = to_count(item.substr(item.find_last_of(".-") + 1));
    if (!first || !last || *last < *first || *last > 255)
      reject(value.at, "give the GPUs' numbers in a node, like 0,2 or 4..7");
    for (std::size_t gpu = *first; gpu <= *last; ++gpu) {
      if (std::ranges::count(gpus, gpu) > 0) reject(value.at, fmt::format("GPU {} is named twice", gpu));
      gpus.push_back(gpu);
    }
  }
  return gpus;
}

Curve read_given(const MeasurementArguments& arguments) {
  Curve given;
  for (const auto& [flag, text] : arguments.given) {
    const Node value = argument_value(flag, text);
    if (flag == "--gpus") given.devices = read_gpu_list({.text = text, .at = value.at});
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

std::vector<Curve> read_measurements(const MeasurementArguments& arguments, const Node& platform) {
  const Curve given = read_given(arguments);
  std::vector<Curve> curves;
  // A folder is one job, and so are all the traces that are named one by one.
  std::map<std::string, std::vector<std::filesystem::path>> jobs;
  for (const std::string& path : arguments.files) {
    if (std::filesystem::is_directory(path)) {
      jobs[path] = trace::files_of(path, Location::of(path));
    } else if (trace::is_trace(path)) {
      jobs["trace"].emplace_back(path);
    } else {
      std::ranges::move(read_curves(TextFile::load(path)), std::back_inserter(curves));
    }
  }
  for (const auto& [name, files] : jobs) {
    const Platform node = nodes_of(platform, 1);
    const std::size_t gpus = std::max<std::size_t>(1, node.gpus().size() / node.nodes());
    std::ranges::move(trace::curves_of(trace::load_job(files), gpus, name), std::back_inserter(curves));
  }
  for (Curve& curve : curves) complete(curve, given, platform);
  return curves;
}

void protect_input(const std::string& input, const std::string& output) {
  std::error_code ignored;
  if (std::filesystem::equivalent(input, output, ignored))
    reject(Location::of("-o"), fmt::format("'{}' is an input; choose another name", printable(output)));
}

/// Rejects an output that would overwrite the platform's file or one of its bases.
void protect_platform(const std::string& name, const std::filesystem::path& folder,
                      const std::string& output) {
  if (is_bundled("platform", name)) return;
  protect_input((folder / name).string(), output);
  const Document document = load_document(folder / name, {});
  if (const Node* base = document.root.find("base"); base != nullptr && base->is_scalar())
    protect_platform(base->text, document.folder, output);
}

Calibration calibrate_as_asked(const CalibrateArguments& arguments) {
  const Node platform = resolve_with(arguments.platform, {});
  for (const std::string& path : arguments.files) {
    if (trace::is_trace(path))
      reject(Location::of(path),
             "a trace has too few sizes to calibrate by, and its collectives ran beside other work; give it "
             "to icsim validate, and calibrate with nccl-tests or icsim-probe");
  }
  const std::vector<Curve> curves = read_measurements(arguments, platform);
  for (const std::string& path : arguments.files) protect_input(path, arguments.output);
  protect_platform(arguments.platform, {}, arguments.output);
  ProgressBar progress;
  CalibrationSetup setup{
      arguments.platform,
      std::filesystem::weakly_canonical(std::filesystem::absolute(arguments.output)).parent_path(),
      available_cores(), std::ref(progress)};
  if (!is_bundled("platform", setup.base)) {
    setup.base = std::filesystem::proximate(setup.base, setup.folder).string();
    if (is_bundled("platform", setup.base)) setup.base.insert(0, "./");
  }
  return calibrate(curves, setup);
}

Validation validate(const ValidateArguments& arguments, const Node& platform) {
  const Predictor predictor{
      platform, one_of<Fidelity>(fidelity_names)(argument_value("--fidelity", arguments.fidelity)),
      available_cores()};
  Validation validation{read_platform(platform).name(), predictor.fidelity};
  const std::vector<Curve> curves = read_measurements(arguments, platform);
  ProgressBar progress;
  for (const Curve& curve : curves) {
    progress(printable(curve.name), validation.comparisons.size(), curves.size());
    diagnose(validation.comparisons.emplace_back(predictor.compare(curve)));
  }
  return validation;
}

}  // namespace

void calibrate_command(const CalibrateArguments& arguments) {
  const OutputFolder folder(arguments.out, arguments.json, "calibrate");
  Calibration calibration;
  folder.guard([&] { calibration = calibrate_as_asked(arguments); });
  const std::string json = calibration_json(calibration);
  print(arguments.json ? json : calibration_text(calibration));
  write_file(arguments.output, calibration.yaml);
  if (!arguments.json) print(fmt::format("\nWrote {}\n", printable(arguments.output)));
  if (folder.path()) folder.publish({{"report.html", calibration_page(calibration)}, {"result.json", json}});
}

void import_command(const ImportArguments& arguments) {
  ImportOptions options;
  for (const auto& [flag, text] : arguments.given) {
    const Node value = argument_value(flag, text);
    if (flag == "--gpu") options.gpu = value;
    if (flag == "--fabric")
      options.fabric = one_of<ImportOptions::Fabric>(ImportOptions::fabric_names)(value);
    if (flag == "--nics" && to_number(text)) options.nics = read_whole_number(value, 1, 256);
    if (flag == "--nics" && !to_number(text)) options.nic_names = text;
    if (flag == "--nic-rate") options.nic_rate = read_rate(value);
  }
  if (const char* hcas = std::getenv("NCCL_IB_HCA")) options.hcas_in_environment = hcas;
  if (options.gpu) protect_input(options.gpu->text, arguments.output);
  std::vector<TextFile> files;
  for (const std::string& path : arguments.files) {
    protect_input(path, arguments.output);
    files.push_back(TextFile::load(path));
  }
  const ImportedNode node = import_node(files, options);
  const Platform platform = read_platform(parse_yaml(node.yaml, arguments.files.front() + " as a platform"));
  write_file(arguments.output, node.yaml);
  std::string text = fmt::format("Wrote {}: {} with {} each, and {}.\n\n", printable(arguments.output),
                                 counted(platform.gpus().size(), "GPU"),
                                 counted(platform.links_at(platform.gpus().front(), "nvlink"), "NVLink"),
                                 counted(platform.count_of(DeviceKind::nic), "NIC"));
  for (const std::string& guess : node.guesses) text += labelled("Guess", printable(guess));
  print(text);
}

void validate_command(const ValidateArguments& arguments) {
  const OutputFolder folder(arguments.out, arguments.json, "validate");
  Node platform;
  Validation validation;
  folder.guard([&] {
    validation = validate(arguments, platform = resolve_with(arguments.platform, arguments.overrides));
  });
  const std::string json = validation_json(validation);
  print(arguments.json ? json : validation_text(validation));
  if (folder.path())
    folder.publish({{"report.html", validation_page(validation, platform)}, {"result.json", json}});
}

}  // namespace icsim
