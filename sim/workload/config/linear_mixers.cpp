// This file reads the mixers that keep a state of fixed size. docs/models.md gives the equations.
#include <fmt/core.h>

#include "icsim/core/values.hpp"
#include "icsim/workload/config/readers.hpp"

namespace icsim::config {
namespace {

/// An update takes five FLOPs for each element of the state: one to decay it, a product and a sum for the new
/// token, and the same for the query.
constexpr double plain_update = 5;
/// The delta rule takes two more, because it first reads what the state holds for the new key.
constexpr double delta_update = 7;

struct LinearShape {
  std::string_view name;
  std::size_t heads = 0;
  /// The state has a row for each of the values of all heads, and `key_size` columns.
  double values = 0;
  std::size_t key_size = 0;
  /// A token is projected to the width `projected`, of which `convolved` elements pass a convolution over
  /// `kernel` tokens.
  double projected = 0;
  double convolved = 0;
  std::size_t kernel = 1;
  /// Some mixers make their gates or step sizes by further small matrices.
  double other_weights = 0;
  double flops_per_element = plain_update;
};

LinearShape gated_delta_net(Config& config) {
  const std::size_t heads = config.required("linear_num_value_heads", most_count);
  const std::size_t key_size = config.required("linear_key_head_dim", most_count);
  const double keys = times({config.required("linear_num_key_heads", most_count), key_size});
  const double values = times({heads, config.required("linear_value_head_dim", most_count)});
  return {.name = "Gated DeltaNet",
          .heads = heads,
          .values = values,
          .key_size = key_size,
          .projected = 2 * (keys + values + times({heads})),
          .convolved = 2 * keys + values,
          .kernel = config.number("linear_conv_kernel_dim", 4, 64),
          .flops_per_element = delta_update};
}

/// The decay passes a bottleneck as wide as a head, and so does the output gate unless it has full rank.
LinearShape kimi_delta_attention(Config& config) {
  const std::size_t heads = config.required("linear_attn_config.num_heads", most_count);
  const std::size_t size = config.required("linear_attn_config.head_dim", most_count);
  const double width = times({heads, size});
  const bool has_full_gate = config.flag("linear_attn_config.use_full_rank_gate");
  return {.name = "Kimi Delta Attention",
          .heads = heads,
          .values = width,
          .key_size = size,
          .projected = 3 * width + times({size + heads}) + (has_full_gate ? width : times({size})),
          .convolved = 3 * width,
          .kernel = config.number("linear_attn_config.short_conv_kernel_size", 4, 64),
          .other_weights = width * times({size, has_full_gate ? 1U : 2U}),
          .flops_per_element = delta_update};
}

bool is_auto(const Node* value) { return value == nullptr || value->text == "auto"; }

LinearShape mamba_2(Config& config, const Model& model) {
  const std::size_t heads = config.required("mamba_num_heads", most_count);
  const std::size_t key_size = config.required("mamba_d_state", most_count);
  const double expanded = times({config.number("mamba_expand", 2, 64), model.hidden});
  const double values = is_auto(config.find("mamba_head_dim"))
                            ? expanded
                            : times({heads, config.required("mamba_head_dim", most_count)});
  const double convolved = values + times({2, config.number("mamba_n_groups", 1, most_count), key_size});
  // This is a setting of the kernel, and changes no size.
  config.find("chunk_size");
  return {.name = "Mamba-2",
          .heads = heads,
          .values = values,
          .key_size = key_size,
          .projected = values + convolved + times({heads}),
          .convolved = convolved,
          .kernel = config.number("mamba_d_conv", 4, 64)};
}

/// Mamba-1 has no heads, so TP cuts its inner width as it does the heads of the model's attention.
LinearShape mamba_1(Config& config, const Model& model) {
  const std::size_t key_size = config.required("mamba_d_state", most_count);
  const std::size_t rank =
      is_auto(config.find("mamba_dt_rank")) ? (model.hidden + 15) / 16 : config.required("mamba_dt_rank");
  const double values = times({config.number("mamba_expand", 2, 64), model.hidden});
  config.note("The small all-reduce that TP needs inside a Mamba-1 layer is left out.");
  return {.name = "Mamba-1",
          .heads = model.heads,
          .values = values,
          .key_size = key_size,
          .projected = 2 * values,
          .convolved = values,
          .kernel = config.number("mamba_d_conv", 4, 64),
          .other_weights = values * times({2 * rank + 3 * key_size})};
}

LinearShape lightning_attention(Config& config, const Model& model) {
  const double width = times({model.heads, model.head_size});
  // This is a setting of the kernel, and changes no size.
  config.find("block_size");
  return {.name = "Lightning attention",
          .heads = model.heads,
          .values = width,
          .key_size = model.head_size,
          .projected = 4 * width};
}

LinearShape linear_shape(Config& config, const Model& model) {
  if (config.find("linear_attn_config") != nullptr) return kimi_delta_attention(config);
  if (config.find("linear_num_value_heads") != nullptr) return gated_delta_net(config);
  if (config.find("mamba_num_heads") != nullptr) return mamba_2(config, model);
  if (config.find("mamba_dt_rank") != nullptr) return mamba_1(config, model);
  if (config.flag("lightning_attention")) return lightning_attention(config, model);
  refuse(config.type(), "a linear_attention or mamba layer without the sizes of a known kind");
}

bool has_wide_state(Config& config) {
  static constexpr std::array<std::string_view, 4> names{"float32", "auto", "bfloat16", "float16"};
  const Node* type = config.find("mamba_ssm_dtype");
  return type == nullptr || read_choice(*type, names) == 0;
}

}  // namespace

Layer read_linear_mixer(Config& config, const Model& model) {
  const LinearShape shape = linear_shape(config, model);
  const double elements = shape.values * times({shape.key_size});
  const bool is_wide = has_wide_state(config);
  // The convolution keeps its last inputs in 16 bits.
  const double bytes = elements * (is_wide ? 4 : 2) + shape.convolved * times({2, shape.kernel - 1});
  if (bytes > 1e11) reject(config.text().at, "a linear layer's state is over 100 GB; check its sizes");
  config.note(
      fmt::format("{} layers keep one state of {} bits an element for each sequence, and their prefill "
                  "counts the arithmetic of updating it token by token.",
                  shape.name, is_wide ? 32 : 16));
  return {.mixer = Layer::Mixer::linear,
          .heads = shape.heads,
          .kv_parts = shape.heads,
          .query_weights = shape.projected * times({model.hidden}) + shape.convolved * times({shape.kernel}) +
                           shape.other_weights,
          .output_weights = shape.values * times({model.hidden}),
          .query_width = shape.projected,
          .value_width = shape.values,
          .norm_weights = times({2, model.hidden}),
          .state_size = Bytes(std::llround(bytes)),
          .state_update = Flops(elements * shape.flops_per_element)};
}

}  // namespace icsim::config
