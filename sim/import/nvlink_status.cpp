#include <algorithm>
#include <cmath>
#include <map>

#include <fmt/format.h>

#include "icsim/core/lists.hpp"
#include "icsim/core/text.hpp"
#include "icsim/import/node_survey.hpp"
#include "icsim/import/words.hpp"

namespace icsim {
namespace {

/// A LinkStatus is one GPU's part of the output of nvidia-smi nvlink -s or -R.
struct LinkStatus {
  std::size_t with_rate = 0;
  std::map<std::string, std::size_t> far_ends;

  std::size_t active() const {
    std::size_t ends = 0;
    for (const auto& [bus_id, count] : far_ends) ends += count;
    return std::max(with_rate, ends);
  }
};

/// The tool counts error correction too: 26.562 GB/s carries 25, and 53.125 carries 50.
Rate usable_rate(double gigabytes) {
  const double nominal = std::floor(gigabytes / 25) * 25;
  return Rate((gigabytes < nominal * 1.07 ? nominal : gigabytes) * 1e9);
}

/// Only a switch is the far end of links from every GPU.
void add_switches(const std::map<std::size_t, LinkStatus>& gpus, NodeSurvey& survey) {
  const auto& first = gpus.begin()->second.far_ends;
  NodeSurvey::Counts counts;
  for (const auto& [index, gpu] : gpus) {
    counts.emplace_back();
    for (const auto& [bus_id, count] : gpu.far_ends) {
      if (!first.contains(bus_id) || gpu.far_ends.size() != first.size()) return;
      counts.back().push_back(count);
    }
  }
  if (!first.empty() && gpus.size() > 1) survey.switch_links = counts;
}

}  // namespace

bool read_nvlink_status(const TextFile& file, NodeSurvey& survey) {
  std::map<std::size_t, LinkStatus> gpus;
  LinkStatus* gpu = nullptr;
  std::vector<std::string> products;
  bool has_links = file.has("all links are in");
  std::size_t number = 0;
  for (const std::string& line : file.lines()) {
    ++number;
    const Words words = words_of(line);
    if (words.size() < 3 || !words[1].ends_with(':')) continue;
    const std::optional<std::size_t> index = to_count(words[1].substr(0, words[1].size() - 1));
    if (index && words[0] == "GPU") {
      gpu = &gpus[*index];
      const std::string name = joined(std::span(words).subspan(2));
      find_or_append(products, std::string(trimmed(name.substr(0, name.find("(UUID")))));
    }
    if (!index || words[0] != "Link" || gpu == nullptr) continue;
    has_links = true;
    if (const std::string_view far = word_after(words, "Device"); !far.empty())
      ++gpu->far_ends[std::string(far)];
    if (words.back() != "GB/s") continue;
    const double rate = to_number(words[2]).value_or(0);
    if (rate < 5 || rate > 1000) reject(file.at(number), "expected a link's rate from 5 to 1000 GB/s");
    survey.link_rate = usable_rate(rate);
    if (++gpu->with_rate > 64)
      reject(file.at(number), "a GPU has 64 NVLinks at most; give the output of one node");
  }
  if (gpus.empty()) return false;
  survey.gpu_name = products.front();
  if (file.has("(UUID: MIG-"))
    survey.guesses.emplace_back(
        "The list shows MIG slices, and the platform has whole GPUs; run icsim-probe in a slice to describe "
        "that.");
  if (products.size() > 1)
    survey.guesses.push_back(
        fmt::format("The GPUs differ ({}), and all are taken to be like the first.", join_some(products, 4)));
  // The output of nvidia-smi -L has the names alone.
  if (!has_links) {
    survey.listed_gpus = gpus.size();
    return true;
  }
  survey.active_links.clear();
  for (const auto& [index, status] : gpus) {
    survey.active_links.push_back(status.active());
    if (status.active() == 0)
      survey.guesses.push_back(
          fmt::format("GPU {} has no active NVLink: check whether they are down.", index));
  }
  add_switches(gpus, survey);
  return true;
}

}  // namespace icsim
