#include "icsim/software/tuning.hpp"

#include <fmt/format.h>

#include "icsim/core/schema.hpp"
#include "icsim/core/values.hpp"

namespace icsim {
namespace {

/// Gives a reader of a list that has one item for each place of the array `List`.
template <class List, class ReadItem>
auto fixed_list(ReadItem read_item) {
  return [=](const Node& node) {
    List list{};
    if (node.items().size() != list.size())
      reject(node.at, fmt::format("{}: give a list of {} values", node.key, list.size()));
    for (std::size_t i = 0; i < list.size(); ++i) list[i] = read_item(node.children[i]);
    return list;
  };
}

template <class ReadItem>
auto any_list(ReadItem read_item) {
  return [=](const Node& node) {
    std::vector<decltype(read_item(node))> list;
    for (const Node& item : node.items()) list.push_back(read_item(item));
    return list;
  };
}

Tuning::Latencies read_latencies(const Node& map) {
  using Latencies = Tuning::Latencies;
  const auto times = fixed_list<ByProtocol<Seconds>>(read_time);
  return Schema<Latencies>("an algorithm's latencies",
                           {{"base", "for LL, LL128 and Simple", &Latencies::base, times},
                            {"nvlink", "of a hop", &Latencies::nvlink, times},
                            {"pcie", "of a hop", &Latencies::pcie, times},
                            {"network", "of a hop", &Latencies::network, times}})
      .read(map);
}

Tuning::Pat read_pat(const Node& map) {
  using Pat = Tuning::Pat;
  return Schema<Pat>("the estimate for PAT",
                     {{"base", "latency of the whole", &Pat::base, read_time},
                      {"network", "latency of each doubling of the ranks", &Pat::network, read_time},
                      {"rank", "latency of each rank", &Pat::rank, read_time},
                      {"share", "of a ring's rate", &Pat::share, read_positive_number}})
      .read(map);
}

}  // namespace

Tuning read_tuning(const Node& map) {
  const auto caps = fixed_list<Tuning::ByDomains>(read_rate);
  const auto sizes = fixed_list<std::array<Bytes, 4>>(read_size);
  static const Schema<Tuning> schema(
      "tuning",
      {{"ring", "latencies", &Tuning::ring, read_latencies},
       {"tree", "latencies", &Tuning::tree, read_latencies},
       {"nvls_latency", "inside a domain", &Tuning::nvls_latency, read_time},
       {"nvls_tree_latency", "of a network hop", &Tuning::nvls_tree_latency, read_time},
       {"post_overhead", "least cost of a ring's hop once it spans domains", &Tuning::post_overhead,
        read_time},
       {"ring_plateau", "factor on the latency of a Simple ring that spans domains", &Tuning::ring_plateau,
        read_positive_number},
       {"tree_correction", "factors on a tree's rate, by protocol, for sizes that double from 64 B",
        &Tuning::tree_correction,
        fixed_list<ByProtocol<std::vector<double>>>(any_list(read_positive_number))},
       {"corrects_nvls_tree", "whether they apply to the NVLS tree", &Tuning::corrects_nvls_tree, read_flag},
       {"nvlink_share", "of an NVLink's payload rate that the channel search counts on",
        &Tuning::nvlink_share, read_positive_number},
       {"local_speeds", "that the search tries in one domain", &Tuning::local_speeds, any_list(read_rate)},
       {"network_speeds", "that it tries across domains", &Tuning::network_speeds, any_list(read_rate)},
       {"splits_every_path", "whether even many fast paths become two each", &Tuning::splits_every_path,
        read_flag},
       {"ll_cap", "of all channels, for one domain, two and more", &Tuning::ll_cap, caps},
       {"ring_ll128_cap", "of a channel", &Tuning::ring_ll128_cap, caps},
       {"tree_ll128_cap", "of a channel", &Tuning::tree_ll128_cap, caps},
       {"tree_cap", "of a channel", &Tuning::tree_cap, caps},
       {"nvls_tree_cap", "of a channel", &Tuning::nvls_tree_cap, caps},
       {"has_ll128", "whether LL128 may be chosen", &Tuning::has_ll128, read_flag},
       {"nvls_share", "of a head's speed that NVLS is expected to reach; 0 if it is never chosen",
        &Tuning::nvls_share, read_share},
       {"nvls_channels", "in one domain and across domains", &Tuning::nvls_channels,
        fixed_list<std::array<std::size_t, 2>>(whole_number(1, 64))},
       {"direct_limit", "from this size vLLM leaves an all-reduce to NCCL", &Tuning::direct_limit, read_size},
       {"peer_limits", "below these sizes vLLM takes its peer kernel, on 2, 4, 6 and 8 ranks",
        &Tuning::peer_limits, sizes},
       {"symmetric_limits", "up to these it then takes symmetric memory", &Tuning::symmetric_limits, sizes},
       {"nvlink_paths", "the most paths that it packs into the NVLinks of one domain", &Tuning::nvlink_paths,
        whole_number(1, 16)},
       {"multimem_ranks", "from so many ranks on, that reduces in the switch", &Tuning::multimem_ranks,
        whole_number(2, 64)},
       {"pat", "the estimate for parallel aggregated trees", &Tuning::pat, read_pat}});
  return schema.read(map);
}

}  // namespace icsim
