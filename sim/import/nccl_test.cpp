#include "icsim/import/nccl_test.hpp"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "icsim/core/lists.hpp"
#include "icsim/core/text.hpp"
#include "icsim/import/words.hpp"

namespace icsim {
namespace {

using Row = NcclTest::Row;

/// A BusFactor is busbw over size / time. `doubt` is how far the rounding of the printed figures may have
/// moved it.
struct BusFactor {
  double value = 0;
  double doubt = 1;

  bool may_be(double factor) const { return std::abs(value - factor) <= doubt; }
};

BusFactor bus_factor_of(const Row& row) {
  if (row.algbw <= 0) return {1, 1};
  // Before 2021 algbw left out a rank's own part.
  const double by_time = (row.size / row.time).value() / 1e9;
  if (row.algbw == row.busbw && row.algbw < by_time * 0.95)
    return {row.busbw / by_time, 0.002 + 0.01 / by_time};
  return {row.busbw / row.algbw, 0.0151 / row.algbw};
}

/// Gives the one number of ranks n for which the factor can be `turns` (n - 1) / n, or 0 if there is none or
/// several.
std::size_t ranks_by_factor(const BusFactor& factor, double turns) {
  if (factor.value + factor.doubt >= turns) return 0;
  const double least = std::ceil(turns / (turns - factor.value + factor.doubt));
  return least == std::floor(turns / (turns - factor.value - factor.doubt)) ? static_cast<std::size_t>(least)
                                                                            : 0;
}

/// Gives the operations whose rows would look like this one. `parts` is the size over a rank's count.
std::vector<Op> ops_like(const Row& row, std::size_t parts, const BusFactor& factor, std::size_t ranks) {
  using enum Op;
  const bool may_not_check = row.checks_in_place != true;
  const bool may_check = row.checks_in_place != false;
  if (row.has_root) return parts > 1 ? std::vector<Op>() : std::vector{row.reduces ? reduce : broadcast};
  if (parts > 1 && row.reduces) return {reduce_scatter};
  std::vector<Op> ops;
  if (parts > 1) {
    if (may_check) ops.push_back(all_gather);
    if (may_not_check) ops.push_back(all_to_all);
    return ops;
  }
  if (factor.value < 1 - factor.doubt)
    return row.reduces ? std::vector{reduce_scatter} : std::vector{all_gather, all_to_all};
  if (!factor.may_be(1)) return {all_reduce};
  if (may_check && (ranks <= 2 || factor.doubt > 0.3)) ops.push_back(all_reduce);
  if (may_not_check) ops.push_back(send_recv);
  return ops;
}

void count_members(const std::map<std::size_t, NcclTest::Rank>& ranks, Curve& curve) {
  if (ranks.empty()) return;
  std::set<std::string> hosts;
  std::size_t in_group = 0;
  std::size_t devices = 0;
  for (const auto& [number, rank] : ranks) {
    devices = std::max(devices, rank.device + 1);
    if (rank.group != ranks.begin()->second.group) continue;
    ++in_group;
    hosts.insert(rank.host);
  }
  const bool is_whole = ranks.rbegin()->first + 1 == ranks.size();
  curve.ranks = is_whole ? in_group : ranks.rbegin()->first + 1;
  // All hosts may have been given the same name to hide theirs, and under Slurm each rank may see only a
  // device 0.
  const std::size_t by_devices = devices > 1 && curve.ranks % devices == 0 ? curve.ranks / devices : 0;
  curve.nodes = is_whole ? std::max(hosts.size(), hosts.size() == 1 ? by_devices : 0) : by_devices;
  // A list that was cut may still name more hosts than that.
  if (hosts.size() > curve.nodes) curve.nodes = 0;
  const NcclTest::Rank& first = ranks.begin()->second;
  for (const auto& [number, rank] : ranks) {
    if (rank.host == first.host && rank.group == first.group) find_or_append(curve.devices, rank.device);
  }
  if (curve.devices.size() * curve.nodes != curve.ranks) curve.devices.clear();
}

}  // namespace

std::size_t element_bytes(std::string_view type) {
  static const std::map<std::string_view, std::size_t> sizes{
      {"int8", 1}, {"uint8", 1}, {"char", 1},   {"f8e4m3", 1}, {"f8e5m2", 1}, {"half", 2},   {"bfloat16", 2},
      {"int", 4},  {"int32", 4}, {"uint32", 4}, {"float", 4},  {"int64", 8},  {"uint64", 8}, {"double", 8}};
  const auto found = sizes.find(type);
  return found != sizes.end() ? found->second : 0;
}

std::optional<Op> op_named_in(std::string_view text) {
  using enum Op;
  std::string letters = lower_case(text);
  std::erase_if(letters, [](char letter) { return letter == '_' || letter == '-'; });
  for (const Op op : {all_reduce, all_gather, reduce_scatter, all_to_all, broadcast, send_recv, reduce}) {
    std::string name(name_of(op));
    std::erase(name, '_');
    if (contains(letters, name)) return op;
  }
  return std::nullopt;
}

/// The older column holds the largest rounding error, which stays far below a half in a correct run. RCCL
/// marks one that is too large with a star.
bool shows_wrong_results(std::string_view cell) {
  const std::string text = lower_case(cell);
  return to_number(text).value_or(0) >= 0.5 || text.ends_with('*') || text.ends_with("nan") ||
         text.ends_with("inf");
}

void NcclTest::add_rank(std::size_t number, const Rank& rank) {
  const auto [entry, is_new] = ranks.try_emplace(number, rank);
  if (is_new || entry->second.host == rank.host || std::exchange(runs_apart, true)) return;
  known.notes.push_back(
      fmt::format("{} and {} each have a rank {}: nccl-tests was built without MPI, so each host ran alone "
                  "and the network was not tested; build it with MPI=1",
                  entry->second.host, rank.host, number));
}

void NcclTest::set_launch(std::size_t threads, std::size_t gpus_each, bool uses_graph) {
  known.launch = uses_graph      ? Launch::graph
                 : gpus_each > 1 ? Launch::one_thread
                 : threads > 1   ? Launch::thread
                                 : Launch::process;
}

Curve NcclTest::to_curve() const {
  Curve curve = known;
  for (const Row& row : rows) curve.points.push_back({row.size, row.time});
  if (const auto wrong = std::ranges::count(rows, true, &Row::is_wrong); wrong > 0)
    curve.symptoms.push_back("the results were wrong at " + counted(static_cast<std::size_t>(wrong), "size"));
  if (has_failed_checks && curve.symptoms.size() == known.symptoms.size())
    curve.symptoms.emplace_back("its check of the results failed");
  count_members(ranks, curve);

  const Row& clearest =
      *std::ranges::max_element(rows, {}, [](const Row& row) { return row.busbw > 0 ? row.algbw : 0; });
  const BusFactor factor = bus_factor_of(clearest);
  const auto parts = static_cast<std::size_t>(clearest.size.value()) /
                     std::max<std::size_t>(1, clearest.elements * clearest.element_size);
  const std::vector<Op> possible = ops_like(clearest, parts, factor, curve.ranks);
  if (possible.empty() || contains(program, "hypercube")) {
    curve.points.clear();
    return curve;
  }
  if (possible.size() == 1) curve.op = possible.front();
  for (const std::string& name : {program, std::filesystem::path(curve.name).filename().string()}) {
    if (const std::optional<Op> named = op_named_in(name);
        !curve.op && std::ranges::find(possible, named) != possible.end())
      curve.op = named;
  }

  const std::size_t by_figures = parts > 1                    ? parts
                                 : curve.op == Op::all_reduce ? ranks_by_factor(factor, 2)
                                                              : 0;
  if (by_figures > 1 && by_figures != curve.ranks) {
    curve.ranks = by_figures;
    curve.nodes = 0;
    curve.devices.clear();
  }
  command.apply_to(curve);
  return curve;
}

}  // namespace icsim
