// Some configs give single layers their own sizes, as Llama-Nemotron's do after an architecture search.
#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "icsim/core/values.hpp"
#include "icsim/workload/config/readers.hpp"

namespace icsim::config {
namespace {

void refuse_other_keys(const Node& map, std::initializer_list<std::string_view> known) {
  for (const Node& entry : map.entries()) {
    if (is_set(&entry) && std::ranges::find(known, entry.key) == known.end())
      refuse(entry, "a variant of a layer");
  }
}

std::size_t size_at(const Node& map, std::string_view key, std::size_t most) {
  const Node* value = value_at(map, key);
  return value != nullptr ? read_whole_number(*value, 1, most) : 0;
}

void override_attention(const Node& map, const Model& model, LayerPlan& plan) {
  refuse_other_keys(map, {"no_op", "n_heads_in_group", "num_key_value_heads"});
  if (is_set(map.find("no_op"))) plan.mixer = LayerPlan::Mixer::none;
  plan.kv_heads = size_at(map, "num_key_value_heads", most_count);
  const std::size_t group = size_at(map, "n_heads_in_group", model.heads);
  if (group == 0) return;
  if (model.heads % group != 0)
    reject(map.location_of("n_heads_in_group"),
           fmt::format("{} query heads cannot form groups of {}; check both", model.heads, group));
  plan.kv_heads = model.heads / group;
}

void override_block(const Node& map, const Model& model, LayerPlan& plan) {
  refuse_other_keys(map, {"no_op", "ffn_mult", "intermediate_size"});
  if (is_set(map.find("no_op"))) {
    plan.block = LayerPlan::Block::none;
    return;
  }
  plan.feed_forward = size_at(map, "intermediate_size", most_width);
  const Node* factor = value_at(map, "ffn_mult");
  if (factor == nullptr) return;
  // The width is two thirds of ffn_mult x hidden, rounded up to a multiple of 256.
  const double width = std::floor(2 * read_positive_number(*factor) * times({model.hidden}) / 3);
  if (width < 1 || width > times({most_width}))
    reject(factor->at, fmt::format("'ffn_mult' must give a width from 1 to {}", most_width));
  plan.feed_forward = static_cast<std::size_t>(std::ceil(width / 256)) * 256;
}

void override_sizes(const Node& map, LayerPlan& plan) {
  refuse_other_keys(map, {"num_attention_heads", "num_key_value_heads", "head_dim", "intermediate_size"});
  plan.heads = size_at(map, "num_attention_heads", most_count);
  plan.kv_heads = size_at(map, "num_key_value_heads", most_count);
  plan.head_size = size_at(map, "head_dim", most_count);
  plan.feed_forward = size_at(map, "intermediate_size", most_width);
}

}  // namespace

void apply_layer_overrides(Config& config, const Model& model, std::vector<LayerPlan>& plans) {
  const std::vector<Node> blocks = config.per_layer("block_configs", plans.size());
  for (std::size_t i = 0; i < blocks.size(); ++i) {
    refuse_other_keys(blocks[i], {"attention", "ffn"});
    if (const Node* attention = value_at(blocks[i], "attention"))
      override_attention(*attention, model, plans[i]);
    if (const Node* block = value_at(blocks[i], "ffn")) override_block(*block, model, plans[i]);
  }
  const Node* by_number = config.find("per_layer_config");
  if (by_number == nullptr) return;
  config.accept(*by_number);
  for (const Node& entry : by_number->entries()) {
    const Node number{
        .kind = Node::Kind::scalar, .text = entry.key, .key = by_number->key, .at = entry.key_at};
    override_sizes(entry, plans[read_whole_number(number, 0, plans.size() - 1)]);
  }
}

}  // namespace icsim::config
