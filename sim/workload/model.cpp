#include "icsim/workload/model.hpp"

#include "icsim/core/schema.hpp"
#include "icsim/core/values.hpp"

namespace icsim {
namespace {

double product(std::initializer_list<std::size_t> factors) {
  double result = 1;
  for (const std::size_t factor : factors) result *= static_cast<double>(factor);
  return result;
}

}  // namespace

double Model::query_and_output_weights() const { return product({2, hidden, heads, head_size}); }
double Model::key_and_value_weights() const { return product({2, hidden, kv_heads, head_size}); }
double Model::feed_forward_weights() const { return product({3, hidden, feed_forward}); }
double Model::vocabulary_weights() const { return product({vocabulary, hidden}); }
double Model::norm_weights() const {
  return product({layers, 2, hidden + (qk_norm ? head_size : 0)}) + product({hidden});
}
double Model::kv_elements() const { return product({2, kv_heads, head_size}); }

Model read_model(const Node& map) {
  using Keys = Schema<Model>;
  const auto width = whole_number(1, 1 << 22);
  const auto count = whole_number(1, 4096);
  static const Keys schema(
      "a model",
      {{"version", "of the file format: 1", [](const Node& node, Model&) { check_version(node); }},
       {"name", "shown in results", &Model::name, read_name},
       Keys::required({"layers", "decoder layers", &Model::layers, count}),
       Keys::required({"hidden", "width of a token's vector", &Model::hidden, width}),
       Keys::required({"heads", "query heads", &Model::heads, count}),
       Keys::required({"kv_heads", "key and value heads", &Model::kv_heads, count}),
       Keys::required({"head_size", "width of a head", &Model::head_size, count}),
       Keys::required({"feed_forward", "width of the feed-forward block", &Model::feed_forward, width}),
       Keys::required({"vocabulary", "tokens", &Model::vocabulary, width}),
       {"qk_norm", "whether queries and keys have norms", &Model::qk_norm, read_flag}});
  return schema.read(map, {.name = "inline model"});
}

}  // namespace icsim
