#include "fit/collection.hpp"

#include <algorithm>
#include <map>

#include "icsim/cli/arguments.hpp"
#include "icsim/core/values.hpp"
#include "icsim/core/workers.hpp"
#include "icsim/import/curves.hpp"
#include "icsim/import/words.hpp"
#include "icsim/platform/platform_file.hpp"
#include "icsim/study/validate.hpp"

namespace icsim::fit {
namespace {

Launch launch_of(Record& record) {
  const std::string& launch = record["launch"].text;
  if (launch == "CUDA graph" || contains(record["env"].text, "graph on")) return Launch::graph;
  if (launch.starts_with("one thread")) return Launch::one_thread;
  return launch.starts_with("thread") ? Launch::thread : Launch::process;
}

std::optional<Sample::Role> role_of(Record& record, const Curve& curve) {
  if (record["scored"].text == "yes") return Sample::Role::scored;
  if (record["platform"].text.empty() || record["stack"].text.empty() || record["healthy"].text != "yes")
    return std::nullopt;
  // Other kinds of network have latencies of their own.
  if (curve.nodes > 1 && curve.op != Op::send_recv) return std::nullopt;
  return record["env"].text.starts_with("NCCL_") ? Sample::Role::forced : Sample::Role::supporting;
}

Sample simulate(Curve curve, const std::string& platform, const std::vector<std::string>& changes,
                Fidelity fidelity, Sample::Role role) {
  std::erase_if(curve.points, [](const Curve::Point& point) { return point.size < Bytes(1024); });
  const Predictor predictor{resolve_with(platform, changes), fidelity, available_cores()};
  return {predictor.compare(curve), platform, read_platform(predictor.platform).software().generation, role};
}

void add_racks(const std::filesystem::path& folder, Fidelity fidelity, std::vector<Sample>& samples) {
  for (auto& [platform, curve] : fabric_curves(folder)) {
    if (!platform.starts_with("gb200")) continue;
    std::vector<std::string> changes;
    if (platform == "gb200_16_a_rack") changes.emplace_back("cluster.domain.nodes=16");
    // The manifest that this cluster's source publishes sets NCCL_NVLS_ENABLE=0.
    if (curve.name.starts_with("oke_")) changes.emplace_back("software.tuning.nvls_share=0");
    samples.push_back(simulate(std::move(curve), "gb200_nvl72", changes, fidelity, Sample::Role::racks));
  }
}

}  // namespace

std::vector<Record> records_of(const TextFile& file) {
  const Node table = file.as_csv();
  std::vector<Record> records;
  for (const Node& row : std::span(table.children).subspan(1)) {
    Record& record = records.emplace_back();
    for (std::size_t i = 0; i < row.children.size(); ++i)
      record[table.children.front().children.at(i).text] = row.children[i];
  }
  return records;
}

std::vector<FabricCurve> fabric_curves(const std::filesystem::path& folder) {
  std::map<std::string, FabricCurve> by_name;
  for (Record& record : records_of(TextFile::load(folder / "fabric_curves.csv"))) {
    auto& [platform, curve] = by_name[record["curve_id"].text];
    platform = record["platform"].text;
    curve.name = record["curve_id"].text;
    curve.op = one_of<Op>(op_names)(record["op"]);
    curve.ranks = read_whole_number(record["ranks"], 1, 1024);
    curve.nodes = read_whole_number(record["nodes"], 1, 1024);
    curve.launch = Launch::process;
    curve.points.push_back(
        {read_size(record["bytes"]), Seconds(read_positive_number(record["time_us"]) * 1e-6)});
  }
  std::vector<FabricCurve> curves;
  curves.reserve(by_name.size());
  for (auto& [name, curve] : by_name) curves.push_back(std::move(curve));
  return curves;
}

std::vector<Sample> simulate_collection(const std::filesystem::path& folder, Fidelity fidelity,
                                        bool supporting_too) {
  std::map<std::string, Record> index;
  for (const Record& record : records_of(TextFile::load(folder / "index.csv")))
    index[record.at("curve_id").text] = record;
  std::vector<Sample> samples;
  for (Curve& curve : read_curves(TextFile::load(folder / "curves.csv"))) {
    Record& record = index[curve.name];
    const std::optional<Sample::Role> role = role_of(record, curve);
    if (!role || (role == Sample::Role::supporting && !supporting_too)) continue;
    read_forced_choices(record["env"].text, curve);
    curve.launch = launch_of(record);
    curve.stack = one_of<Stack>(stack_names)(record["stack"]);
    samples.push_back(simulate(std::move(curve), record["platform"].text, {}, fidelity, *role));
  }
  add_racks(folder, fidelity, samples);
  return samples;
}

}  // namespace icsim::fit
