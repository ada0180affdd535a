// Each quantiser describes its work in its own way. This file reads them into one form.
#include "icsim/workload/config/quant_recipe.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "icsim/core/text.hpp"
#include "icsim/core/values.hpp"

namespace icsim::config {
namespace {

/// NVFP4 has a scale of 8 bits for 16 weights, and the MX formats have one for 32. The scales of plain FP8
/// are for a block of 128 x 128 weights or more, and are left out.
std::optional<WeightFormat> format_named(const std::string& name) {
  static const WeightFormat fp8{"fp8", 8, 0, Precision::bits8};
  static const std::map<std::string, WeightFormat> formats{
      {"fp8", fp8},
      {"fbgemm_fp8", fp8},
      {"fp8_per_channel_per_token", fp8},
      {"fp8_pb_wo", fp8},
      {"mxfp8", {"mxfp8", 8, 0.25, Precision::bits8}},
      {"int8", {"int8", 8, 0, Precision::bits8}},
      {"w8a8_int8", {"int8", 8, 0, Precision::bits8}},
      {"w8a8_sq_per_channel", {"int8", 8, 0, Precision::bits8}},
      {"w8a16", {"int8", 8}},
      {"nvfp4", {"nvfp4", 4, 0.5, Precision::bits4}},
      {"nvfp4_awq", {"nvfp4", 4, 0.5, Precision::bits4}},
      {"w4a16_nvfp4", {"nvfp4", 4, 0.5}},
      {"w4a8_nvfp4_fp8", {"nvfp4", 4, 0.5, Precision::bits8}},
      {"mxfp4", {"mxfp4", 4, 0.25}},
      {"w4a8_mxfp4_fp8", {"mxfp4", 4, 0.25, Precision::bits8}},
      {"w4a16_awq", {"int4", 4, 0.125}},
      {"w4a8_awq", {"int4", 4, 0.125, Precision::bits8}}};
  const auto found = formats.find(lower_case(name));
  return found != formats.end() ? std::optional(found->second) : std::nullopt;
}

std::string text_at(const Node& map, std::string_view path) {
  const Node* value = value_at(map, path);
  return value != nullptr ? lower_case(value->scalar()) : "";
}

std::size_t bits_at(const Node& map, std::string_view path) {
  const Node* value = value_at(map, path);
  if (value == nullptr) reject(map.at, fmt::format("'{}' has no '{}'; add it", printable(map.key), path));
  return read_whole_number(*value, 1, 16);
}

/// Gives the bits that a scale of this size adds to each weight of its group. A group of -1 is a whole row.
double scale_share(const Node& map, std::size_t scale_bits) {
  const Node* group = value_at(map, "group_size");
  if (group == nullptr) group = value_at(map, "q_group_size");
  if (!is_set(group) || group->text == "-1") return 0;
  return static_cast<double>(scale_bits) / static_cast<double>(read_whole_number(*group, 1, most_width));
}

/// Reads one of the `config_groups` of compressed-tensors.
WeightFormat group_format(const Node& group) {
  const std::size_t bits = bits_at(group, "weights.num_bits");
  const bool is_float = text_at(group, "weights.type") == "float";
  WeightFormat format{fmt::format("{}{}", is_float ? "fp" : "int", bits), bits,
                      scale_share(*group.find("weights"), is_float ? 8 : 16)};
  if (is_float && bits == 4) format.name = text_at(group, "weights.group_size") == "32" ? "mxfp4" : "nvfp4";
  if (value_at(group, "input_activations") != nullptr)
    format.computed = precision_holding(std::max(bits, bits_at(group, "input_activations.num_bits")));
  return format;
}

class RecipeReader {
 public:
  explicit RecipeReader(Config& config) : config_(config) {}

  Recipe recipe;

  /// Reads a `quantization_config` that is not ModelOpt's.
  void read_method(const Node& map) {
    std::string method = text_at(map, "quant_method");
    if (method.empty() && (is_set(map.find("load_in_4bit")) || is_set(map.find("load_in_8bit"))))
      method = "bitsandbytes";
    Scheme scheme{.general = format_named(method), .is_for_experts_only = method == "mxfp4"};
    if (method == "compressed-tensors" || method == "compressed_tensors") {
      read_groups(map, scheme);
    } else if (method == "awq" || method == "gptq" || method == "auto-round") {
      read_integers(map, scheme);
    } else if (method == "bitsandbytes") {
      // A block of 64 weights has a scale of 32 bits, or of about 8 if the scales are quantised too.
      const double scale_bits = is_set(map.find("bnb_4bit_use_double_quant")) ? 0.127 : 0.5;
      scheme.general =
          is_set(map.find("load_in_4bit")) ? WeightFormat{"4 bits", 4, scale_bits} : format_named("int8");
    } else if (!scheme.general) {
      return note_unknown("quant_method", method);
    }
    // ModelOpt adds its own exclusions to the settings that it finds, and those leave a matrix as it was.
    if (value_at(map, "quant_algo") == nullptr) read_exclusions(map, {"ignore", "exclude_modules"}, scheme);
    read_exclusions(map, {"modules_to_not_convert", "ignored_layers", "llm_int8_skip_modules"}, scheme);
    read_cache(map);
    recipe.schemes.push_back(std::move(scheme));
  }

  /// DeepSeek-V4 keeps its experts in MXFP4 and multiplies them in FP8, like the rest.
  void read_expert_type(const Node& type) {
    const std::string name = lower_case(type.scalar());
    if (name != "fp4" && name != "fp8") return note_unknown("expert_dtype", name);
    recipe.schemes.push_back(
        {.general = format_named(name == "fp4" ? "w4a8_mxfp4_fp8" : name), .is_for_experts_only = true});
  }

  void read_model_opt(const Node& map) {
    Scheme scheme;
    const std::string algorithm = text_at(map, "quant_algo");
    if (const Node* layers = value_at(map, "quantized_layers"); is_set(layers)) {
      for (const Node& layer : layers->entries()) {
        if (const auto format = known_algorithm(text_at(layer, "quant_algo")))
          name(layer.key, layer.key_at, *format, scheme);
      }
    } else if (algorithm.empty() || algorithm == "mixed_precision") {
      read_groups(map, scheme);
    } else {
      scheme.general = known_algorithm(algorithm);
    }
    read_exclusions(map, {"ignore", "exclude_modules"}, scheme);
    read_cache(map);
    recipe.schemes.push_back(std::move(scheme));
  }

 private:
  void note_unknown(std::string_view key, const std::string& value) {
    config_.note(
        fmt::format("The quantisation with {} '{:.60}' is unknown and is not applied; set 'dtype' or "
                    "'kv_dtype' to say what it comes to.",
                    key, printable(value)));
  }

  std::optional<WeightFormat> known_algorithm(const std::string& algorithm) {
    std::optional<WeightFormat> format = format_named(algorithm);
    if (!format) note_unknown("quant_algo", algorithm);
    return format;
  }

  void name(const std::string& pattern, const Location& at, const WeightFormat& format, Scheme& scheme) {
    if (std::ranges::count(scheme.formats, format) == 0) scheme.formats.push_back(format);
    scheme.named.add(pattern, std::ranges::find(scheme.formats, format) - scheme.formats.begin(), at);
    recipe.names.learn(pattern);
  }

  void exclude(const std::string& pattern, const Location& at, Scheme& scheme) {
    scheme.excluded.add(pattern, 0, at);
    recipe.names.learn(pattern);
  }

  void read_groups(const Node& map, Scheme& scheme) {
    const Node* groups = value_at(map, "config_groups");
    if (groups == nullptr) return;
    for (const Node& group : groups->entries()) {
      if (value_at(group, "weights") == nullptr) continue;
      const WeightFormat format = group_format(group);
      const Node* targets = value_at(group, "targets");
      if (targets == nullptr) {
        scheme.general = format;
        continue;
      }
      for (const Node& target : targets->items()) {
        if (target.scalar() == "Linear") {
          scheme.general = format;
        } else {
          name(target.text, target.at, format, scheme);
        }
      }
    }
  }

  /// AWQ and GPTQ keep a scale of 16 bits and a zero point for each group of weights.
  void read_integers(const Node& map, Scheme& scheme) {
    const std::size_t bits = bits_at(map, map.find("w_bit") != nullptr ? "w_bit" : "bits");
    scheme.general = {fmt::format("int{}", bits), bits, scale_share(map, 16 + bits)};
    if (is_set(map.find("lm_head"))) name("lm_head", map.at, *scheme.general, scheme);
    bool has_other_rules =
        is_set(map.find("modules_in_block_to_quantize")) || is_set(map.find("extra_config"));
    if (const Node* rules = map.find("dynamic")) {
      for (const Node& rule : rules->children) {
        if (rule.key.starts_with("-:")) exclude("re:" + rule.key.substr(2), rule.key_at, scheme);
        has_other_rules = has_other_rules || !rule.key.starts_with("-:");
      }
    }
    if (has_other_rules) config_.note("The quantisation's own settings for single modules are not applied.");
  }

  void read_cache(const Node& map) {
    if (value_at(map, "kv_cache_scheme.num_bits") != nullptr) {
      recipe.kv_cache = precision_holding(bits_at(map, "kv_cache_scheme.num_bits"));
      return;
    }
    const std::string_view key =
        is_set(map.find("kv_cache_scheme")) ? "kv_cache_scheme" : "kv_cache_quant_algo";
    const std::string algorithm = text_at(map, key);
    if (algorithm.empty() || algorithm == "none") return;
    if (const auto format = format_named(algorithm)) {
      recipe.kv_cache = precision_holding(format->bits);
    } else {
      note_unknown(key, algorithm);
    }
  }

  void read_exclusions(const Node& map, std::initializer_list<std::string_view> keys, Scheme& scheme) {
    for (const std::string_view key : keys) {
      const Node* list = value_at(map, key);
      if (list == nullptr) continue;
      for (const Node& item : list->items()) exclude(item.scalar(), item.at, scheme);
    }
  }

  Config& config_;
};

const Node* settings_in(const Config& config) {
  for (const std::string_view key : {"quantization_config", "compression_config"}) {
    for (const Node* map : {&config.whole(), &config.text()}) {
      if (const Node* settings = value_at(*map, key); settings != nullptr && !settings->entries().empty())
        return settings;
    }
  }
  return nullptr;
}

/// ModelOpt's older files wrap their keys in `quantization`.
const Node& unwrapped(const Node& map) {
  const Node* inner = value_at(map, "quantization");
  return inner != nullptr && inner->is_map() ? *inner : map;
}

}  // namespace

Precision precision_holding(std::size_t bits) {
  return bits <= 4 ? Precision::bits4 : bits <= 8 ? Precision::bits8 : Precision::bits16;
}

Recipe read_recipe(Config& config) {
  RecipeReader reader(config);
  const Node* settings = settings_in(config);
  const Node* file = value_at(config.whole(), quant_file_key);
  const Node* model_opt = file;
  if (settings != nullptr) {
    config.accept(*settings);
    const std::string method = text_at(*settings, "quant_method");
    const bool has_algorithm = value_at(unwrapped(*settings), "quant_algo") != nullptr;
    if (model_opt == nullptr && (has_algorithm || method.starts_with("modelopt"))) model_opt = settings;
    // ModelOpt may have narrowed only some matrices of a checkpoint that was quantised already.
    if (!method.starts_with("modelopt") && !(method.empty() && has_algorithm)) reader.read_method(*settings);
  }
  const Node* expert_type = config.find("expert_dtype");
  if (expert_type != nullptr) reader.read_expert_type(*expert_type);
  if (model_opt != nullptr) reader.read_model_opt(unwrapped(*model_opt));
  reader.recipe.source = file != nullptr       ? "hf_quant_config.json"
                         : settings != nullptr ? settings->key
                                               : "expert_dtype";
  return std::move(reader.recipe);
}

}  // namespace icsim::config
