#include "icsim/import/node_survey.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include <boost/pending/disjoint_sets.hpp>
#include <fmt/format.h>

#include "icsim/core/text.hpp"

namespace icsim {
namespace {

/// Groups the devices that reach each other by paths of the given words, and gives for each device the first
/// of its group.
std::vector<std::size_t> groups_by(const PathMatrix& matrix, const std::set<std::string>& words,
                                   bool by_cores) {
  const std::size_t count = matrix.paths.size();
  boost::disjoint_sets_with_storage<> sets(count);
  for (std::size_t a = 0; a < count; ++a) {
    for (std::size_t b = 0; b < a; ++b) {
      const std::string& path = matrix.paths[a][b];
      const bool is_hidden = a < matrix.gpus && (path.empty() || path.starts_with("NV"));
      if (words.contains(path) || (by_cores && is_hidden && matrix.cores[a] == matrix.cores[b]))
        sets.union_set(a, b);
    }
  }
  std::map<std::size_t, std::size_t> firsts;
  std::vector<std::size_t> groups(count);
  for (std::size_t i = 0; i < count; ++i) groups[i] = firsts.try_emplace(sets.find_set(i), i).first->second;
  return groups;
}

/// NICs that are far from every GPU share one more CPU. If all NICs are far, the matrix means only that the
/// NUMA nodes differ, and they are dealt over the GPUs' CPUs.
void house_far_nics(std::size_t gpus, std::vector<std::size_t>& sockets, NodeSurvey& survey) {
  std::vector<std::size_t> far;
  std::vector<std::size_t> near;
  for (std::size_t i = 0; i < sockets.size(); ++i) {
    if (sockets[i] >= gpus) far.push_back(i);
    if (sockets[i] == i && i < gpus) near.push_back(i);
  }
  const bool deals = near.size() > 1 && !far.empty() && far.size() == sockets.size() - gpus;
  if (deals) survey.guesses.emplace_back("No NIC is near a GPU, so the NICs are dealt evenly over the CPUs.");
  for (std::size_t i = 0; i < far.size(); ++i)
    sockets[far[i]] = deals ? near[i * near.size() / far.size()] : far.front();
}

}  // namespace

std::size_t NodeSurvey::add(const Part& part) {
  parts.push_back(part);
  return parts.size() - 1;
}

std::size_t NodeSurvey::count_of(PartKind kind) const { return std::ranges::count(parts, kind, &Part::kind); }

bool NodeSurvey::is_under(std::size_t part, std::size_t above) const {
  return parts[part].kind != PartKind::cpu &&
         (parts[part].parent == above || is_under(parts[part].parent, above));
}

std::size_t NodeSurvey::cpu_of(std::size_t part) const {
  return parts[part].kind == PartKind::cpu ? part : cpu_of(parts[part].parent);
}

void NodeSurvey::count_gpus(std::size_t count, const Location& where) {
  constexpr std::size_t most = 256;
  if (count == 0 || count > most)
    reject(where, fmt::format("this lists {}; expected 1 to {}", counted(count, "GPU"), most));
  if (gpus > 0 && gpus != count)
    reject(where, fmt::format("this lists {}, and another file {}; import the files of one node",
                              counted(count, "GPU"), gpus));
  gpus = count;
}

void add_pcie_tree(const PathMatrix& matrix, NodeSurvey& survey) {
  std::vector<std::size_t> sockets = groups_by(matrix, {"PIX", "PXB", "PHB", "NODE"}, true);
  const std::array levels{groups_by(matrix, {"PIX", "PXB"}, false), groups_by(matrix, {"PIX"}, false)};
  house_far_nics(matrix.gpus, sockets, survey);
  std::map<std::pair<std::size_t, std::size_t>, std::size_t> made;
  const auto part_for = [&](std::size_t level, std::size_t group, const NodeSurvey::Part& part) {
    const auto [entry, is_new] = made.try_emplace({level, group});
    if (is_new) entry->second = survey.add(part);
    return entry->second;
  };
  for (std::size_t i = 0; i < sockets.size(); ++i) {
    std::size_t parent = part_for(levels.size(), sockets[i], {});
    std::ptrdiff_t above = 0;
    for (std::size_t level = 0; level < levels.size(); ++level) {
      const std::size_t group = levels.at(level)[i];
      const std::ptrdiff_t members = std::ranges::count(levels.at(level), group);
      // NICs that are PIX only to each other are the ports of one card.
      if (group < matrix.gpus && members > 1 && members != above)
        parent = part_for(level, group, {PartKind::pcie_switch, parent});
      above = members;
    }
    survey.add({i < matrix.gpus ? PartKind::gpu : PartKind::nic, parent});
    if (i >= matrix.gpus && i - matrix.gpus < matrix.nic_names.size())
      survey.parts.back().names = matrix.nic_names[i - matrix.gpus];
  }
}

void note_peer_rate(const Curve::Point& copy, NodeSurvey& survey) {
  if (copy.size < size_bands.back().from || copy.gpu == copy.peer) return;
  Rate& best = survey.peer_rates[std::minmax(copy.gpu, copy.peer)];
  best = std::max(best, copy.size / copy.time);
}

}  // namespace icsim
