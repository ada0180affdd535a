// This file applies a quantiser's recipe to each matrix of a model, and sums up the result for each part.
#include <algorithm>

#include <fmt/core.h>

#include "icsim/core/text.hpp"
#include "icsim/workload/config/quant_recipe.hpp"
#include "icsim/workload/config/readers.hpp"

namespace icsim::config {
namespace {

/// Joins items into a list like "a, b and c".
std::string in_prose(const std::vector<std::string>& items) {
  std::string text;
  for (std::size_t i = 0; i < items.size(); ++i)
    text += (i == 0 ? "" : i + 1 < items.size() ? ", " : " and ") + items[i];
  return text;
}

/// A FormatTally counts how many weights of one part of a model have each format.
class FormatTally {
 public:
  void add(const WeightFormat& format, double weights) {
    if (weights == 0) return;
    total_ += weights;
    bits_ += weights * (times({format.bits}) + format.scale_bits);
    const auto found = std::ranges::find(counts_, format, &Count::format);
    (found != counts_.end() ? *found : counts_.emplace_back(Count{format})).weights += weights;
  }

  bool is_quantised() const {
    return std::ranges::any_of(counts_, [](const Count& count) { return count.format.bits < 16; });
  }

  /// Gives the part's format. The part runs in the format that most of its weights have, and its size is the
  /// sum over all formats.
  NumberFormat result() const {
    if (counts_.empty()) return {};
    const WeightFormat& most = std::ranges::max_element(counts_, {}, &Count::weights)->format;
    const Precision stored = precision_holding(most.bits);
    return {stored, most.computed, bits_ / total_ / bits_of(stored)};
  }

  std::string text() const {
    std::vector<std::string> parts;
    for (const auto& [format, weights] : counts_) {
      if (format.bits == 16) continue;
      const std::string share = counts_.size() > 1 ? percent(weights / total_) + " " : "";
      const bool is_widened = format.computed != precision_holding(format.bits);
      parts.push_back(
          fmt::format("{}in {}{}", share, format.name,
                      is_widened ? fmt::format(" ({}-bit products)", bits_of(format.computed)) : ""));
    }
    return in_prose(parts);
  }

 private:
  struct Count {
    WeightFormat format;
    double weights = 0;
  };

  std::vector<Count> counts_;
  double total_ = 0;
  double bits_ = 0;
};

enum class Role { expert, head, other };

/// A scheme quantises the output head only if it names it.
WeightFormat format_of(const Recipe& recipe, const std::string& matrix, Role role) {
  WeightFormat format;
  for (const Scheme& scheme : recipe.schemes) {
    if (scheme.excluded.match(matrix)) continue;
    if (const auto place = scheme.named.match(matrix)) {
      format = scheme.formats[*place];
    } else if (scheme.general && role != Role::head &&
               (role == Role::expert || !scheme.is_for_experts_only)) {
      format = *scheme.general;
    }
  }
  return format;
}

/// A MatrixSurvey finds the format of a model's matrices. One matrix stands for each of a mixer's three
/// groups of weights, and the first expert stands for all of its layer.
class MatrixSurvey {
 public:
  MatrixSurvey(const Recipe& recipe, const Model& model, bool has_dense_beside_experts)
      : recipe_(recipe),
        names_(recipe.names),
        model_(model),
        has_dense_beside_experts_(has_dense_beside_experts) {
    for (std::size_t index = 0; index < model.layers; ++index) {
      const Layer& layer = model.listed_layers[index];
      const std::string path = names_.layer(index) + ".";
      add_mixer(layer, path);
      add_blocks(layer, path);
    }
    add(vocabulary, names_.head(), model.vocabulary_weights(), Role::head);
    if (!model.tied_embeddings) vocabulary.add({}, model.vocabulary_weights());
  }

  FormatTally mixer;
  FormatTally feed_forward;
  FormatTally experts;
  FormatTally vocabulary;

 private:
  void add(FormatTally& part, const std::string& matrix, double weights, Role role = Role::other) const {
    if (weights > 0) part.add(format_of(recipe_, matrix, role), weights);
  }

  void add_mixer(const Layer& layer, std::string path) {
    if (layer.mixer == Layer::Mixer::linear) {
      // Kimi, whose other layers are latent, calls its linear layers self_attn too.
      path +=
          names_.pick({"mixer", "mamba", "linear_attn", model_.latent ? "self_attn" : "linear_attn"}) + ".";
      add(mixer, path + names_.pick({"in_proj_qkvz", "in_proj_qkv", "in_proj", "qkv_proj", "q_proj"}),
          layer.query_weights);
      add(mixer, path + names_.pick({"out_proj", "o_proj"}), layer.output_weights);
      return;
    }
    path += names_.pick({"mixer", "self_attn", "attention", "attn", "self_attn"}) + ".";
    const bool is_latent = layer.mixer == Layer::Mixer::latent;
    add(mixer,
        path + (is_latent ? names_.pick({"wq_b", "q_b_proj", "q_proj", "q_b_proj"})
                          : names_.pick({"q_proj", "qkv_proj", "q_proj"})),
        layer.query_weights);
    add(mixer,
        path + (is_latent ? names_.pick({"wkv", "kv_a_proj_with_mqa"})
                          : names_.pick({"k_proj", "qkv_proj", "k_proj"})),
        layer.kv_weights);
    add(mixer, path + names_.pick({"wo_b", "o_proj"}), layer.output_weights);
  }

  void add_blocks(const Layer& layer, const std::string& path) {
    if (!layer.has_experts || has_dense_beside_experts_)
      add_block(feed_forward, path + names_.pick({"mixer", "feed_forward", "ffn", "mlp"}),
                layer.feed_forward_weights);
    if (!layer.has_experts) return;
    const double routed = times({model_.experts.count}) * model_.expert_weights();
    if (has_dense_beside_experts_)
      return add_block(experts, path + (names_.pick({"moe", ""}).empty() ? "" : "moe.") + "experts.0", routed,
                       Role::expert);
    const std::string block =
        path + names_.pick({"mixer", "block_sparse_moe", "feed_forward", "ffn", "moe", "mlp"}) + ".";
    add_block(experts, block + "experts.0", routed, Role::expert);
    // Step and Granite keep the shared expert beside the block of experts, and the others inside it.
    const std::string beside = names_.pick({"share_expert", "shared_mlp", ""});
    add_block(feed_forward,
              beside.empty() ? block + names_.pick({"shared_expert", "shared_experts"}) : path + beside,
              layer.feed_forward_weights);
  }

  void add_block(FormatTally& part, const std::string& path, double weights, Role role = Role::other) const {
    const bool is_numbered =
        role == Role::expert ? names_.pick({"w2", ""}) == "w2" : names_.pick({"down_proj", "w2", ""}) == "w2";
    const double down = weights / (model_.gated ? 3 : 2);
    add(part, path + "." + (is_numbered ? "w3" : names_.pick({"up_proj", "gate_up_proj", "up_proj"})),
        weights - down, role);
    add(part, path + (is_numbered ? ".w2" : ".down_proj"), down, role);
  }

  const Recipe& recipe_;
  const ModuleNames& names_;
  const Model& model_;
  bool has_dense_beside_experts_;
};

std::string describe(const MatrixSurvey& survey, const Recipe& recipe) {
  // Parts that have the same formats are named together.
  std::vector<std::pair<std::string, std::vector<std::string>>> groups;
  for (const auto& [name, part] : {std::pair("experts", &survey.experts),
                                   {"attention", &survey.mixer},
                                   {"feed-forward blocks", &survey.feed_forward},
                                   {"vocabulary", &survey.vocabulary}}) {
    if (!part->is_quantised()) continue;
    if (groups.empty() || groups.back().first != part->text()) groups.push_back({part->text(), {}});
    groups.back().second.emplace_back(name);
  }
  std::vector<std::string> clauses;
  clauses.reserve(groups.size() + 1);
  for (const auto& [formats, names] : groups) clauses.push_back(in_prose(names) + " " + formats);
  clauses.emplace_back(groups.empty() ? "weights in bf16" : "the rest in bf16");
  std::string text = in_prose(clauses);
  if (recipe.kv_cache) text += fmt::format(", with the KV cache in {} bits", bits_of(*recipe.kv_cache));
  return fmt::format("{}, by {}", text, recipe.source);
}

}  // namespace

std::optional<Quantization> read_quantization(Config& config, const Model& model) {
  const Recipe recipe = read_recipe(config);
  if (recipe.schemes.empty()) return std::nullopt;
  const MatrixSurvey survey(recipe, model, config.flag("dense_beside_experts"));
  if (!survey.mixer.is_quantised() && !survey.feed_forward.is_quantised() && !survey.experts.is_quantised() &&
      !survey.vocabulary.is_quantised()) {
    config.note(fmt::format(
        "No matrix of the language model is found quantised by {}; set 'dtype' if some are.", recipe.source));
    if (!recipe.kv_cache) return std::nullopt;
  }
  return Quantization{survey.mixer.result(),   survey.feed_forward.result(),
                      survey.experts.result(), survey.vocabulary.result(),
                      recipe.kv_cache,         describe(survey, recipe)};
}

}  // namespace icsim::config
