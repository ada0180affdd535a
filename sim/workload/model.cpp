#include "icsim/workload/model.hpp"

#include <fmt/core.h>

#include "icsim/core/schema.hpp"
#include "icsim/core/values.hpp"
#include "icsim/workload/config/config.hpp"

namespace icsim {
namespace {

double product(std::initializer_list<std::size_t> factors) {
  double result = 1;
  for (const std::size_t factor : factors) result *= static_cast<double>(factor);
  return result;
}

const auto read_width = whole_number(1, 1 << 22);
const auto read_count = whole_number(1, 4096);

Model::Latent read_latent(const Node& map) {
  using Latent = Model::Latent;
  using Keys = Schema<Latent>;
  static const Keys schema(
      "latent attention",
      {{"query_rank", "width that queries are compressed to", &Latent::query_rank, read_width},
       Keys::required(
           {"kv_rank", "width that keys and values are compressed to", &Latent::kv_rank, read_width}),
       Keys::required({"rope_size", "what position adds to a key", &Latent::rope_size, read_count}),
       Keys::required({"value_size", "width of a head's value", &Latent::value_size, read_count})});
  return schema.read(map);
}

Model::Experts read_experts(const Node& map) {
  using Experts = Model::Experts;
  using Keys = Schema<Experts>;
  static const Keys schema(
      "a model's experts",
      {Keys::required({"count", "routed experts in a layer", &Experts::count, read_count}),
       Keys::required({"per_token", "of those, how many a token passes", &Experts::per_token, read_count}),
       {"width", "of one", &Experts::width, read_width},
       {"shared_width", "of those that every token passes, together", &Experts::shared_width, read_width},
       {"dense_layers", "first layers that have none", &Experts::dense_layers, whole_number(0, 4096)},
       {"every", "only each so-manyth layer has them", &Experts::every, read_count},
       {"groups", "equal groups of experts", &Experts::groups, read_count},
       {"groups_per_token", "of those, how many a token may reach", &Experts::groups_per_token, read_count},
       {"input", "width that a token is projected to for them", &Experts::input, read_width}});
  return schema.read(map);
}

Model::Window read_window(const Node& map) {
  using Keys = Schema<Model::Window>;
  static const Keys schema(
      "a sliding window",
      {Keys::required({"size", "tokens that attention sees", &Model::Window::size, whole_number(1, 1 << 30)}),
       {"full_every", "each so-manyth layer sees all", &Model::Window::full_every, read_count},
       {"chunked", "whether a query sees only its own chunk of that size", &Model::Window::chunked,
        read_flag}});
  return schema.read(map);
}

Model::Totals read_totals(const Node& map) {
  using Totals = Model::Totals;
  using Keys = Schema<Totals>;
  static const Keys schema(
      "a model's totals",
      {Keys::required({"copied", "weights that every GPU holds", &Totals::copied, read_size}),
       Keys::required({"copied_read", "of those, what a step reads", &Totals::copied_read, read_size}),
       {"expert", "weights of one expert of one layer", &Totals::expert, read_size},
       Keys::required(
           {"context", "tokens that the next two are for", &Totals::context, whole_number(1, 1 << 30)}),
       Keys::required({"kv", "cache of a sequence", &Totals::kv, read_size}),
       Keys::required({"kv_read", "of that, what a token reads", &Totals::kv_read, read_size}),
       Keys::required({"flops", "of a token", [](const Node& node, Totals& totals) {
                         totals.flops =
                             static_cast<double>(read_whole_number(node, 0, std::size_t{1} << 50U));
                       }})});
  return schema.read(map);
}

Model::Tables read_tables(const Node& map) {
  using Keys = Schema<Model::Tables>;
  static const Keys schema("a model's look-up tables",
                           {Keys::required({"size", "of all together", &Model::Tables::size, read_size}),
                            Keys::required({"rows_per_token", "that a token reads of all together",
                                            &Model::Tables::rows_per_token, read_count}),
                            Keys::required({"row", "size of a row", &Model::Tables::row, read_size})});
  return schema.read(map);
}

Model read_own_format(const Node& map) {
  if (const Node* version = map.find("version")) check_version(*version);
  using Keys = Schema<Model>;
  static const Keys common(
      "a model given by its totals",
      {{"version", "of the file format: 1"},
       {"name", "shown in results", &Model::name, read_name},
       Keys::required({"layers", "decoder layers", &Model::layers, read_count}),
       Keys::required({"hidden", "width of a token's vector", &Model::hidden, read_width}),
       {"experts", "for a mixture of experts", &Model::experts, read_experts},
       {"tables", "look-up tables", &Model::tables, read_tables},
       {"totals", "byte counts, in place of the shape", &Model::totals, read_totals}});
  static const Keys by_shape = common.with(
      "a model",
      {Keys::required({"heads", "query heads", &Model::heads, read_count}),
       {"kv_heads", "key and value heads; as many unless given", &Model::kv_heads, read_count},
       Keys::required({"head_size", "width of a head", &Model::head_size, read_count}),
       {"value_size", "width of a head's value; that of its key unless given", &Model::value_size,
        read_count},
       Keys::required({"feed_forward", "width of the feed-forward block", &Model::feed_forward, read_width}),
       Keys::required({"vocabulary", "tokens", &Model::vocabulary, read_width}),
       {"qk_norm", "whether queries and keys have norms", &Model::qk_norm, read_flag},
       {"gated", "whether a feed-forward block has three matrices, or two", &Model::gated, read_flag},
       {"tied_embeddings", "whether the output head is the embedding", &Model::tied_embeddings, read_flag},
       {"latent", "for latent attention", &Model::latent, read_latent},
       {"window", "for a sliding window", &Model::window, read_window}});
  if (const Node* size = map.find("value_size"); size != nullptr && map.find("latent") != nullptr)
    reject(size->key_at, "'value_size' has no effect beside 'latent', which has its own; remove it");
  return (map.find("totals") != nullptr ? common : by_shape).read(map, {.name = "inline model"});
}

std::size_t value_size_of(const Model& model) {
  if (model.latent) return model.latent->value_size;
  return model.value_size > 0 ? model.value_size : model.head_size;
}

}  // namespace

double Model::query_width() const { return product({heads, head_size + (latent ? latent->rope_size : 0)}); }
double Model::value_width() const { return product({heads, value_size_of(*this)}); }
double Model::output_weights() const { return value_width() * product({hidden}); }

double Model::query_and_output_weights() const {
  if (!latent) return query_width() * product({hidden}) + output_weights();
  return query_width() * product({latent->query_rank > 0 ? latent->query_rank : hidden}) +
         product({latent->kv_rank, heads, head_size + latent->value_size}) + output_weights();
}

double Model::key_and_value_weights() const {
  return (kv_elements() + (latent ? product({latent->query_rank}) : 0)) * product({hidden});
}
double Model::block_weights(std::size_t width) const { return product({gated ? 3U : 2U, hidden, width}); }
double Model::expert_weights() const { return product({gated ? 3U : 2U, expert_input(), experts.width}); }
double Model::shared_weights() const {
  return block_weights(experts.shared_width) + product({2, hidden, experts.input});
}
double Model::router_weights() const { return product({hidden, experts.count}); }
double Model::vocabulary_weights() const { return product({vocabulary, hidden}); }
double Model::norm_weights() const {
  if (listed_layers.empty())
    return product({layers, 2, hidden + (qk_norm ? head_size : 0)}) + product({hidden});
  double sum = product({hidden});
  for (const Layer& each : listed_layers) sum += each.norm_weights;
  return sum;
}
double Model::kv_elements() const {
  return latent ? product({latent->kv_rank + latent->rope_size})
                : product({kv_heads, head_size + value_size_of(*this)});
}

Layer Model::layer(std::size_t index) const {
  if (!listed_layers.empty()) return listed_layers.at(index);
  const std::size_t width = has_experts(index) ? experts.shared_width : feed_forward;
  const Flops pair(2 * (query_width() + value_width()));
  return {.mixer = latent ? Layer::Mixer::latent : Layer::Mixer::attention,
          .heads = heads,
          .kv_parts = kv_parts(),
          .query_weights = query_and_output_weights() - output_weights(),
          .output_weights = output_weights(),
          .kv_weights = key_and_value_weights(),
          .query_width = query_width(),
          .kv_elements = kv_elements(),
          .value_width = value_width(),
          // In decode, latent attention works on the compressed vectors themselves.
          .decode_pair = latent ? Flops(product({2, heads, 2 * latent->kv_rank + latent->rope_size})) : pair,
          .prefill_pair = pair,
          .window = has_window(index) ? window.size : 0,
          .has_qk_norm = qk_norm || latent,
          .feed_forward = width,
          .feed_forward_weights = has_experts(index) ? shared_weights() : block_weights(width),
          .has_experts = has_experts(index),
          .norm_weights = product({2, hidden + (qk_norm ? head_size : 0)}),
          .is_chunked = window.chunked && has_window(index)};
}

double Model::parameters(std::size_t experts_counted) const {
  if (totals) return 0;
  double sum = norm_weights() + vocabulary_weights() * (tied_embeddings ? 1 : 2);
  for (std::size_t index = 0; index < layers; ++index) {
    const Layer each = layer(index);
    sum += each.query_weights + each.kv_weights + each.output_weights + each.feed_forward_weights;
    if (each.has_experts) sum += router_weights() + product({experts_counted}) * expert_weights();
  }
  return sum;
}

Model read_model(const Node& map) {
  Model model = config::is_config(map) ? read_hugging_face_config(map) : read_own_format(map);
  if (model.kv_heads == 0) model.kv_heads = model.heads;
  if (model.kv_heads > 0 && model.heads % model.kv_heads != 0)
    reject(map.at, fmt::format("{} query heads cannot share {} KV heads evenly; check both", model.heads,
                               model.kv_heads));
  Model::Experts& experts = model.experts;
  if (experts.width == 0) experts.width = model.feed_forward;
  if (experts.count % experts.groups != 0 || experts.groups_per_token > experts.groups ||
      experts.per_token > experts.count / experts.groups * experts.groups_per_token)
    reject(map.location_of("experts"),
           fmt::format("a token cannot pass {} of {} experts in {} of {} equal groups; check all four",
                       experts.per_token, experts.count, experts.groups_per_token, experts.groups));
  return model;
}

}  // namespace icsim
