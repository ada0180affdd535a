// These tests read Hugging Face configs, and check the layers that come of them.
#include <fmt/format.h>

#include "icsim/core/yaml.hpp"
#include "icsim/program/serving.hpp"
#include "icsim/workload/model.hpp"
#include "support/collection.hpp"
#include "support/simulate.hpp"

namespace icsim::test {
namespace {

Model config_of(const std::string& keys) { return read_model(parse_yaml("{" + keys + "}", "config")); }

/// Gives a config of four layers, 64 wide, with 4 heads of 16 and a feed-forward block of 128.
std::string tiny_config(const std::string& type, const std::string& more = "") {
  return fmt::format(
      "model_type: {}, num_hidden_layers: 4, hidden_size: 64, num_attention_heads: 4, "
      "intermediate_size: 128, vocab_size: 100, {}",
      type, more);
}

std::string notes_of(const Model& model) { return fmt::format("{}", fmt::join(model.approximations, " ")); }

/// Gives a letter for each layer: Full, Sliding, Chunked, Linear or no mixer, in lower case without experts.
std::string letters_of(const Model& model) {
  std::string letters;
  for (std::size_t index = 0; index < model.layers; ++index) {
    const Layer layer = model.layer(index);
    const std::size_t kind = layer.mixer == Layer::Mixer::none     ? 4
                             : layer.mixer == Layer::Mixer::linear ? 3
                             : layer.is_chunked                    ? 2
                             : layer.window > 0                    ? 1
                                                                   : 0;
    letters += std::string_view(model.has_experts(index) ? "FSCLN" : "fscln").at(kind);
  }
  return letters;
}

std::string repeated(const std::string& text, std::size_t count) {
  return fmt::format("{}", fmt::join(std::vector(count, text), ""));
}

struct PublishedModel {
  std::string name;
  /// The maker's model card or report on the named model states this many billions of parameters.
  double billions = 0;
  std::string keys;
};

std::vector<PublishedModel> published_models() {
  return {
      {"Llama 4 Maverick", 400,
       "model_type: llama4, text_config: {model_type: llama4_text, num_local_experts: 128, "
       "interleave_moe_layer_step: 2}"},
      {"Gemma 3 12B without its vision encoder", 11.77,
       "model_type: gemma3, text_config: {model_type: gemma3_text, hidden_size: 3840, intermediate_size: "
       "15360, num_hidden_layers: 48, num_attention_heads: 16, num_key_value_heads: 8}"},
      {"Gemma 4 26B A4B", 25.2,
       "model_type: gemma4_text, hidden_size: 2816, intermediate_size: 2112, num_attention_heads: 16, "
       "num_key_value_heads: 8, num_global_key_value_heads: 2, attention_k_eq_v: true, enable_moe_block: "
       "true, num_experts: 128, top_k_experts: 8, moe_intermediate_size: 704, hidden_size_per_layer_input: "
       "0"},
      {"GLM-4.5", 355,
       "model_type: glm4_moe, num_hidden_layers: 92, hidden_size: 5120, num_attention_heads: 96, "
       "num_key_value_heads: 8, head_dim: 128, intermediate_size: 12288, vocab_size: 151552, "
       "n_routed_experts: 160, num_experts_per_tok: 8, n_shared_experts: 1, moe_intermediate_size: 1536, "
       "first_k_dense_replace: 3"},
      {"GLM-5", 744,
       "model_type: glm_moe_dsa, num_hidden_layers: 78, hidden_size: 6144, num_attention_heads: 64, "
       "q_lora_rank: 2048, kv_lora_rank: 512, qk_nope_head_dim: 192, qk_rope_head_dim: 64, v_head_dim: 256, "
       "index_topk: 2048, index_n_heads: 32, index_head_dim: 128, intermediate_size: 12288, vocab_size: "
       "154880, n_routed_experts: 256, num_experts_per_tok: 8, n_shared_experts: 1, moe_intermediate_size: "
       "2048, first_k_dense_replace: 3"},
      {"DeepSeek-V4-Flash", 284,
       "model_type: deepseek_v4, num_hidden_layers: 43, hidden_size: 4096, num_attention_heads: 64, "
       "head_dim: 512, q_lora_rank: 1024, vocab_size: 129280, n_routed_experts: 256, num_experts_per_tok: 6, "
       "moe_intermediate_size: 2048, compress_ratios: [0, 0, " +
           repeated("4, 128, ", 20) + "4, 0]"},
      {"Qwen3-Next", 80,
       "model_type: qwen3_next, num_hidden_layers: 48, hidden_size: 2048, num_attention_heads: 16, "
       "num_key_value_heads: 2, vocab_size: 151936, num_experts: 512, num_experts_per_tok: 10, "
       "moe_intermediate_size: 512, shared_expert_intermediate_size: 512"},
      {"Qwen3.5-27B", 27,
       "model_type: qwen3_5_text, num_hidden_layers: 64, hidden_size: 5120, num_attention_heads: 24, "
       "num_key_value_heads: 4, intermediate_size: 17408, vocab_size: 248320, linear_num_value_heads: 48"},
      {"Nemotron-H-56B", 56,
       "model_type: nemotron_h, hidden_size: 8192, num_attention_heads: 64, num_key_value_heads: 8, "
       "intermediate_size: 32768, vocab_size: 131072, mamba_num_heads: 256, mamba_head_dim: 64, "
       "ssm_state_size: 256, n_groups: 8, hybrid_override_pattern: '" +
           repeated("M-", 44) + repeated("M*-", 10) + "'"},
      {"MiniMax-Text-01", 456,
       "model_type: minimax_text_01, num_hidden_layers: 80, hidden_size: 6144, num_attention_heads: 64, "
       "num_key_value_heads: 8, head_dim: 128, intermediate_size: 9216, vocab_size: 200064, "
       "num_local_experts: 32, num_experts_per_tok: 2, shared_intermediate_size: [0], attn_type_list: [" +
           repeated("0, 0, 0, 0, 0, 0, 0, 1, ", 10) + "]"},
      {"Kimi-Linear, by the size of its checkpoint", 49.1,
       "model_type: kimi_linear, num_hidden_layers: 27, hidden_size: 2304, num_attention_heads: 32, "
       "kv_lora_rank: 512, qk_nope_head_dim: 128, qk_rope_head_dim: 64, v_head_dim: 128, intermediate_size: "
       "9216, vocab_size: 163840, num_experts: 256, num_experts_per_token: 8, num_shared_experts: 1, "
       "moe_intermediate_size: 1024, first_k_dense_replace: 1, linear_attn_config: {num_heads: 32, head_dim: "
       "128, kda_layers: [1, 2, 3, 5, 6, 7, 9, 10, 11, 13, 14, 15, 17, 18, 19, 21, 22, 23, 25, 26]}"},
      {"Jamba", 52,
       "model_type: jamba, num_hidden_layers: 32, hidden_size: 4096, num_attention_heads: 32, "
       "num_key_value_heads: 8, intermediate_size: 14336, vocab_size: 65536, num_experts: 16, "
       "num_experts_per_tok: 2"},
      {"Granite 4.0 H Small", 32,
       "model_type: granitemoehybrid, hidden_size: 4096, num_attention_heads: 32, num_key_value_heads: 8, "
       "intermediate_size: 768, shared_intermediate_size: 1536, vocab_size: 100352, tie_word_embeddings: "
       "true, num_local_experts: 72, num_experts_per_tok: 10, mamba_n_heads: 128, mamba_d_head: 64, "
       "mamba_d_state: 128, mamba_expand: 2, layer_types: [" +
           repeated(repeated("mamba, ", 9) + "attention, ", 4) + "]"},
      {"DBRX", 132,
       "model_type: dbrx, n_layers: 40, d_model: 6144, n_heads: 48, vocab_size: 100352, attn_config: "
       "{kv_n_heads: 8, clip_qkv: 8}, ffn_config: {ffn_hidden_size: 10752, moe_num_experts: 16, moe_top_k: "
       "4, moe_loss_weight: 0.05}"},
      {"MPT-7B", 6.7,
       "model_type: mpt, n_layers: 32, d_model: 4096, n_heads: 32, expansion_ratio: 4, vocab_size: 50432, "
       "attn_config: {attn_type: multihead_attention, attn_impl: torch}"},
      {"Falcon-180B", 180,
       "model_type: falcon, num_hidden_layers: 80, hidden_size: 14848, num_attention_heads: 232, "
       "num_kv_heads: 8, new_decoder_architecture: true, vocab_size: 65024"},
      {"Command R", 35,
       "model_type: cohere, num_hidden_layers: 40, hidden_size: 8192, num_attention_heads: 64, "
       "intermediate_size: 22528, vocab_size: 256000"}};
}

TEST_CASE("the sizes of each family's models give the parameters that their makers state") {
  for (const PublishedModel& published : published_models()) {
    INFO(published.name);
    const Model model = config_of(published.keys);
    CHECK(model.parameters(model.experts.count) / 1e9 == near(published.billions, 0.01));
    CHECK(notes_of(model).find("no effect") == std::string::npos);
  }
}

TEST_CASE("bundled models have their published parameters, and the same as their configs") {
  const auto facts_of = [](const std::string& model) {
    return scenario_from(
               fmt::format(
                   "platform: hgx_h100\nworkload: {{kind: llm, context: 9999, dtype: bf16, model: '{}'}}",
                   model))
        .programs.front();
  };
  const std::map<std::string, std::pair<std::string, double>> bundled{
      {"Qwen3-32B", {"qwen3-32b", 32.76}},
      {"Qwen3-235B-A22B", {"qwen3-235b-a22b", 235.09}},
      {"Meta-Llama-3.1-8B", {"llama-3.1-8b", 8.03}},
      {"Meta-Llama-3.1-70B", {"llama-3.1-70b", 70.55}},
      {"Meta-Llama-3.1-405B", {"llama-3.1-405b", 405.85}},
      {"Mixtral-8x7B-v0.1", {"mixtral-8x7b", 46.70}},
      {"DeepSeek-V3", {"deepseek-v3", 671.03}},
      {"gpt-oss-120b", {"gpt-oss-120b", 116.79}},
      {"Qwen3-VL-32B-Instruct", {"qwen3-32b", 32.76}}};
  for (const auto& [config, model] : bundled)
    CHECK(std::abs(facts_of(model.first).facts.parameters / 1e9 - model.second) < 0.0055);
  // 18 layers keep every token, and 18 the last 128, at 2 KiB each.
  CHECK(facts_of("gpt-oss-120b").memory.value().kv_cache == Bytes(2048) * 18 * (9999 + 128));
  if (skips_without_collection()) return;
  for (const auto& [config, model] : bundled) {
    const Program read = facts_of(collected("inputs/models/" + config + ".config.json").string());
    CHECK(read.facts.parameters == facts_of(model.first).facts.parameters);
    CHECK(read.memory.value().total() == facts_of(model.first).memory.value().total());
  }
}

TEST_CASE("each family's way to say which layer is of which kind is read") {
  const std::string experts = "num_experts: 4, num_experts_per_tok: 2, ";
  const std::string mamba = "mamba_n_heads: 4, mamba_d_state: 8, ";
  const std::vector<std::array<std::string, 3>> cases{
      {"llama4_text", "num_key_value_heads: 2, interleave_moe_layer_step: 2", "cCcF"},
      {"llama4_text", "num_key_value_heads: 2, no_rope_layers: [0, 1, 1, 1], moe_layers: [0]", "Fccc"},
      {"gemma2", "", "sfsf"},
      {"gemma2", "sliding_window: null", "ffff"},
      {"exaone4", "sliding_window: 8, sliding_window_pattern: LLG", "ssfs"},
      {"qwen2", "sliding_window: 8, max_window_layers: 3", "ffff"},
      {"qwen2", "sliding_window: 8, max_window_layers: 3, use_sliding_window: true", "fffs"},
      {"qwen3_moe", experts + "mlp_only_layers: [1, 2]", "FffF"},
      {"deepseek_v2", experts + "moe_layer_freq: 2, first_k_dense_replace: 1", "ffFf"},
      {"mimo_v2_flash",
       experts + "sliding_window: 8, hybrid_layer_pattern: [0, 1, 1, 0], moe_layer_freq: [0, 1, 1, 1]",
       "fSSF"},
      {"step3p5", experts + "moe_layers_enum: '2,3'", "ffFF"},
      {"qwen3_next", "", "lllf"},
      {"bamba", mamba + "attn_layer_indices: [1]", "lfll"},
      {"jamba", experts + "attn_layer_period: 4, attn_layer_offset: 2", "lLfL"},
      {"nemotron_h", experts + mamba + "hybrid_override_pattern: M*E-", "lfNn"},
      {"nemotron_h", experts + mamba + "layers_block_type: [moe, mamba, mlp, attention]", "Nlnf"}};
  for (const auto& [type, keys, letters] : cases)
    CHECK(letters_of(config_of(tiny_config(type, keys))) == letters);
}

TEST_CASE("layers may have their own heads and widths, and may lack either half") {
  const Model searched = config_of(tiny_config(
      "nemotron-nas",
      "block_configs: [{attention: {n_heads_in_group: 2}, ffn: {ffn_mult: 6.5}}, {attention: {no_op: true}}, "
      "{attention: {n_heads_in_group: 4}, ffn: {no_op: true}}, {attention: {no_op: true}, ffn: {no_op: "
      "true}}]"));
  CHECK(searched.kv_parts() == 2);
  // Two thirds of 6.5 x 64 is 277, which is rounded up.
  CHECK(searched.layer(0).feed_forward == 512);
  CHECK(searched.layer(1).mixing(100, true).flops == Flops());
  CHECK(searched.layer(1).cache_elements(100) == 0);
  CHECK(searched.layer(2).cache_elements(100) == 100 * 2 * 16);
  CHECK(searched.layer(2).feed_forward_weights == 0);
  CHECK(searched.layer(3) == Layer{.mixer = Layer::Mixer::none});
  const Model mimo = config_of(tiny_config("mimo_v2_flash",
                                           "num_key_value_heads: 1, swa_num_key_value_heads: 2, v_head_dim: "
                                           "8, sliding_window: 10, hybrid_layer_pattern: [0, 1, 1, 0]"));
  CHECK(mimo.layer(0).cache_elements(100) == 100 * (16 + 8));
  CHECK(mimo.layer(1).cache_elements(100) == 10 * 2 * (16 + 8));
  CHECK(config_of(tiny_config("falcon", "num_kv_heads: 4")).kv_parts() == 1);
}

TEST_CASE("latent experts take a narrow token, whose projections count with the shared expert") {
  const Model model =
      config_of(tiny_config("nemotron_h",
                            "hybrid_override_pattern: EEEE, n_routed_experts: 8, num_experts_per_tok: 2, "
                            "moe_latent_size: 16, moe_shared_expert_intermediate_size: 32"));
  CHECK(model.expert_input() == 16);
  CHECK(model.expert_weights() == 2 * 16 * 128);
  CHECK(model.layer(0).feed_forward_weights == 2 * 64 * 32 + 2 * 64 * 16);
}

TEST_CASE("a model file can have chunks, narrower values and latent experts") {
  const Model model = config_of(
      "layers: 2, hidden: 64, heads: 4, head_size: 16, value_size: 8, feed_forward: 128, vocabulary: 100, "
      "window: {size: 10, chunked: true}, experts: {count: 4, per_token: 1, input: 16}");
  CHECK(letters_of(model) == "CC");
  CHECK(model.layer(0).cache_elements(5) == 5 * 4 * (16 + 8));
  CHECK(model.expert_weights() == 3 * 16 * 128);
}

TEST_CASE("a prefill does the work of decoding its tokens one by one, whatever a query sees") {
  const Layer plain{.heads = 1, .kv_elements = 1, .decode_pair = Flops(1), .prefill_pair = Flops(1)};
  for (const auto& [window, compression, selected] :
       std::vector<std::array<std::size_t, 3>>{{0, 0, 0}, {7, 0, 0}, {0, 0, 9}, {7, 4, 0}, {7, 4, 3}}) {
    Layer layer = plain;
    layer.window = window;
    layer.compression = compression;
    if (selected > 0) layer.sparse = {selected, 2, Flops(10)};
    Flops sum;
    for (std::size_t tokens = 1; tokens < 30; ++tokens) {
      sum += layer.mixing(tokens - 1, true).flops;
      CHECK(layer.mixing(tokens, false).flops == sum);
    }
  }
  Layer chunked = plain;
  chunked.window = 4;
  chunked.is_chunked = true;
  CHECK(chunked.mixing(10, false).flops == Flops(2 * (1 + 2 + 3 + 4) + 1 + 2));
}

TEST_CASE("sparse attention keeps every token, and reads the indexer's keys and the tokens selected") {
  const Model model = config_of(tiny_config(
      "glm_moe_dsa",
      "kv_lora_rank: 512, qk_rope_head_dim: 64, qk_nope_head_dim: 128, v_head_dim: 128, index_topk: 2048, "
      "index_n_heads: 64, index_head_dim: 128, index_topk_freq: 2, index_skip_topk_offset: 1"));
  const Layer layer = model.layer(0);
  const Layer::Mixing next = layer.mixing(99'999, true);
  CHECK(layer.cache_elements(100'000) == 100'000 * (576 + 128));
  CHECK(next.cache_elements == 2048 * 576 + 100'000 * 128);
  CHECK(next.index_flops == Flops(100'000.0 * 2 * 64 * 128));
  CHECK(next.flops - next.index_flops == Flops(2048 * 2 * 4 * (576 + 512)));
  // The second layer takes over the selection of the first.
  CHECK(model.layer(1).mixing(99'999, true).cache_elements == 2048 * 576);
  CHECK(model.layer(1).mixing(100, false).flops == Flops(5050 * 2 * 4 * (192 + 128)));
  check_contains(notes_of(model), "Sparse attention");
  const Layer blocks =
      config_of(tiny_config("minimax_m3",
                            "sparse_attention_config: {sparse_topk_blocks: 2, sparse_block_size: 8, "
                            "sparse_index_dim: 4, sparse_num_index_heads: 4}"))
          .layer(0);
  CHECK(blocks.mixing(999, true).cache_elements == 16 * 128 + 1000 * 4);
}

TEST_CASE("compressed attention keeps a window and one entry for every few tokens") {
  const Model model = config_of(
      tiny_config("deepseek_v4", "head_dim: 512, q_lora_rank: 32, compress_ratios: [0, 4, 128, 0]"));
  CHECK(model.layer(0).cache_elements(12'800) == 128 * 512);
  CHECK(model.layer(1).cache_elements(12'800) == (128 + 3200) * 512 + 3200 * 128);
  CHECK(model.layer(1).mixing(12'799, true).cache_elements == (128 + 512) * 512 + 3200 * 128);
  CHECK(model.layer(2).cache_elements(12'800) == (128 + 100) * 512);
}

TEST_CASE("a linear layer keeps a state of fixed size and no cache") {
  const Layer layer = config_of(tiny_config("qwen3_next")).layer(0);
  // It has 32 matrices of 128 x 128 in 32 bits, and the last 3 inputs of 8,192 channels in 16.
  const Bytes state(32 * 128 * 128 * 4 + 3 * 8192 * 2);
  CHECK(layer.state() == state);
  CHECK(layer.cache_elements(1000) == 0);
  CHECK(layer.mixing(1000, true).state == state * 2);
  CHECK(layer.mixing(1000, true).flops == Flops(7 * 32 * 128 * 128));
  CHECK(layer.mixing(1000, false).flops == layer.mixing(5, true).flops * 1000);
}

TEST_CASE("a served request takes room by the caches of all kinds of layer") {
  const auto serving =
      scenario_from(fmt::format("platform: hgx_h100\nworkload: {{kind: serving, requests: [{{at: 0s, "
                                "context: 999, output: 1}}], model: {{{}}}}}",
                                tiny_config("gemma2", "sliding_window: 100")));
  const Serving& served = *serving.programs.front().serving;
  CHECK(served.kv_tokens_of(50) / served.kv_tokens_of(1000) == near(100.0 / 1100));
  CHECK(served.kv_tokens_of(500) / served.kv_tokens_of(1000) == near(600.0 / 1100));
}

TEST_CASE("what is assumed of a config is said") {
  const Model unknown =
      config_of(tiny_config("novel", "hidden_act: gelu, attention_dropout: 0.1, rope_theta: 1e6"));
  CHECK_FALSE(unknown.gated);
  check_contains(notes_of(unknown), "'novel' is unknown, so family defaults were assumed");
  const Model gemma = config_of(
      "model_type: gemma3, vision_config: {a: 1}, text_config: {model_type: gemma3_text, hidden_size: 64}");
  check_contains(notes_of(gemma), "num_attention_heads 8");
  check_contains(notes_of(gemma), "vision");
  check_contains(notes_of(config_of(tiny_config("llama", "mlp_rank: 3"))), "no effect: 'mlp_rank'");
  CHECK(config_of(tiny_config("llama")).approximations.empty());
}

TEST_CASE("a layer that is not modelled is refused by name, and so is a config that contradicts itself") {
  const std::vector<std::array<std::string, 3>> cases{
      {"mamba", "", "config:1:14: 'model_type' ('mamba') describes a model of Mamba layers alone"},
      {"gemma3n_text", "", "AltUp"},
      {"gemma4_text", "", "config:1:14: 'model_type' ('gemma4_text') describes an embedding for each layer"},
      {"llama", "cross_attention_layers: [3]", "'cross_attention_layers' describes cross-attention"},
      {"lfm2", "layer_types: [conv, conv, conv, conv]", "'layer_types' ('conv')"},
      {"novel", "layer_types: [linear_attention, attention, attention, attention]", "linear_attention"},
      {"novel", "ssm_rank: 4", "'ssm_rank' may describe a layer"},
      {"novel", "sliding_windows: [1, 2, 3, 4]", "'sliding_windows' may describe a layer"},
      {"novel", "num_experts_per_tok: 2", "no 'n_routed_experts'"},
      {"bamba", "mamba_d_state: 8", "which of its layers are linear"},
      {"deci", "block_configs: [{ffn: {replace_with_linear: true}}, {}, {}, {}]", "'replace_with_linear'"},
      {"llama", "layer_types: [full_attention]", "describes 1 layer and the model has 4"},
      {"llama", "num_key_value_heads: 3", "4 query heads cannot share 3"}};
  for (const std::array<std::string, 3>& each : cases)
    check_contains(error_of([&] { config_of(tiny_config(each[0], each[1])); }), each[2]);
  check_contains(error_of([] { config_of("model_type: llama, num_hidden_layers: 2"); }), "no 'hidden_size'");
}

}  // namespace

}  // namespace icsim::test
