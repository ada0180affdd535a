// These tests read the files of a checkpoint: its JSON, and what it says of its quantisation.
#include <fmt/format.h>

#include "icsim/core/json.hpp"
#include "icsim/core/yaml.hpp"
#include "icsim/workload/matrix.hpp"
#include "icsim/workload/model.hpp"
#include "icsim/workload/model_file.hpp"
#include "support/program.hpp"

namespace icsim::test {
namespace {

/// It has a dense layer and a layer with 4 routed experts and a shared one.
constexpr std::string_view mixture_keys =
    R"("model_type": "glm4_moe", "num_hidden_layers": 2, "hidden_size": 64,
  "num_attention_heads": 4, "intermediate_size": 128, "vocab_size": 100, "n_routed_experts": 4,
  "num_experts_per_tok": 2, "n_shared_experts": 1, "first_k_dense_replace": 1)";

Model mixture_with(const std::string& keys) {
  return read_model(parse_yaml(fmt::format("{{{}, {}}}", mixture_keys, keys), "config"));
}

/// Gives the bits of a weight, with its scales, and of a product: for mixers, blocks, experts and vocabulary.
std::string bits_by_part(const Model& model) {
  const Quantization whole = model.quantization.value();
  std::vector<std::string> parts;
  for (const NumberFormat& part : {whole.mixer, whole.feed_forward, whole.experts, whole.vocabulary})
    parts.push_back(
        fmt::format("{:.5g}/{}", bits_of(part.stored) * part.size_factor, bits_of(part.computed)));
  return fmt::format("{}", fmt::join(parts, " "));
}

TEST_CASE("each quantiser's settings give the formats of the parts that they name") {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"quant_method: fp8, modules_to_not_convert: [gate, lm_head]", "8/8 8/8 8/8 16/16"},
      {"quant_method: mxfp4, modules_to_not_convert: ['model.layers.*.self_attn']",
       "16/16 16/16 4.25/16 16/16"},
      {"quant_method: awq, bits: 4, group_size: 80, modules_to_not_convert: [self_attn]",
       "16/16 4.25/16 4.25/16 16/16"},
      {"quant_method: gptq, bits: 8, group_size: -1, dynamic: {'-:.*attn.*': {}}", "16/16 8/16 8/16 16/16"},
      {"quant_method: bitsandbytes, load_in_4bit: true", "4.5/16 4.5/16 4.5/16 16/16"},
      {R"(quant_method: compressed-tensors, ignore: ['re:.*self_attn.*', 're:.*shared_experts.*', 're:.*mlp\.(up|down)_proj'],
          config_groups: {a: {targets: [Linear], weights: {num_bits: 4, type: int, group_size: 32}}})",
       "16/16 16/16 4.5/16 16/16"},
      {"quant_algo: NVFP4, ignore: ['lm.model.layers.0*', 'lm.model.layers.1.self_attn*', "
       "'*.shared_expert.*']",
       "16/16 16/16 4.5/4 16/16"},
      // The output matrix is a quarter of attention, and the head is half of the vocabulary.
      {"quant_method: modelopt, quant_algo: FP8, ignore: [o_proj]", "10/8 8/8 8/8 16/16"},
      {"quant_algo: MIXED_PRECISION, quantized_layers: {lm_head: {quant_algo: FP8}, "
       "model.layers.1.block_sparse_moe.experts.0.w2: {quant_algo: W4A16_NVFP4}, "
       "model.layers.1.block_sparse_moe.experts.0.w3: {quant_algo: W4A16_NVFP4}}",
       "16/16 16/16 4.5/16 12/8"},
      {"quant_method: fp8, quant_algo: MIXED_PRECISION, ignore: ['*.attn.*'], quantized_layers: "
       "{layers.1.ffn.experts: {quant_algo: NVFP4}}",
       "8/8 8/8 4.5/4 16/16"}};
  for (const auto& [settings, bits] : cases)
    CHECK(bits_by_part(mixture_with("quantization_config: {" + settings + "}")) == bits);
  CHECK(bits_by_part(mixture_with("expert_dtype: fp4, quantization_config: {quant_method: fp8}")) ==
        "8/8 8/8 4.25/8 16/16");
}

TEST_CASE("a quantisation that is unknown is noted, and a faulty one is refused") {
  const Model model = mixture_with("quantization_config: {quant_method: aqlm}");
  CHECK_FALSE(model.quantization.has_value());
  check_contains(model.approximations.at(0), "quant_method 'aqlm' is unknown");
  check_contains(error_of([] { mixture_with("quantization_config: {quant_method: fp8, ignore: ['re:(']}"); }),
                 "not a regular expression");
  check_contains(error_of([] { mixture_with("quantization_config: {quant_method: awq}"); }), "no 'bits'");
}

TEST_CASE(
    "an hf_quant_config.json beside a config goes into the model, and survives being written in place") {
  const Workspace space;
  const std::string config = fmt::format(R"({{"note": "\ud83e\udd17", {}}})", mixture_keys);
  const std::string quant = R"({"quantization": {"quant_algo": "NVFP4", "kv_cache_quant_algo": "FP8",
    "exclude_modules": ["*self_attn*", "model.layers.0.*", "*shared_experts*"]}})";
  for (const std::string prefix : {"one/", "two_"}) {
    space.write(prefix + "config.json", config);
    space.write(prefix + "hf_quant_config.json", quant);
  }
  space.write("three_config.json", config);
  const auto load = [&](const std::string& name) {
    return parse_yaml(to_yaml(load_model({.kind = Node::Kind::scalar, .text = name}, space.folder()), false),
                      "job");
  };
  for (const std::string name : {"one", "one/", "one/config.json", "two_config.json"}) {
    CHECK(load(name).find("note")->text == "\U0001F917");
    CHECK(read_model(load(name)).quantization.value().text ==
          "experts in nvfp4 and the rest in bf16, with the KV cache in 8 bits, by hf_quant_config.json");
  }
  CHECK(read_model(load("one/")).name == "one");
  CHECK(read_model(load("two_config.json")).quantization.value().kv_cache == Precision::bits8);
  CHECK_FALSE(read_model(load("three_config.json")).quantization.has_value());
}

TEST_CASE("JSON's values keep their places, and its faults have one") {
  const auto parse = [](const std::string& text) { return parse_json_file(TextFile("a.json", text)); };
  const Node map = parse(
      "\xEF\xBB\xBF{\r\n\t\"a\\\"\": [1.50, -Infinity, \"NaN\"],\r\n\t\"b\":{\"c\":null}, \"d\": "
      "\"\\ud83e\\udd17\"}");
  const std::vector<Node>& items = map.find("a\"")->items();
  CHECK(items.at(0).text == "1.50");
  CHECK(items.at(1).text == "-Infinity");
  CHECK(items.at(2).text == "NaN");
  CHECK(to_text(items.at(1).at) == "a.json:2:16");
  CHECK(to_text(map.find("b")->key_at) == "a.json:3:2");
  CHECK(map.find("b")->find("c")->kind == Node::Kind::empty);
  CHECK(parse("{\"a\": 1,}").find("a")->text == "1");
  check_contains(error_of([&] { parse("{\"a\": 1,\n \"b\": [2}"); }), "a.json:2:9: not valid JSON");
  check_contains(error_of([&] { parse("{\"a\": 1,\n \"a\": 2}"); }), "a.json:2:2: the key 'a' is repeated");
  check_contains(error_of([&] { parse(std::string(99, '[')); }), "nested more than");
}

TEST_CASE("a matrix is read in each form that pandas writes") {
  const auto cells_of = [](const std::string& text) {
    return to_yaml(parse_size_table(TextFile("m.csv", text)), true);
  };
  for (const std::string text :
       {"0,1\n2,0\n", ",0,1\n0,0,1\n1,2,0\n", "0,1\n0,1\n2,0\n", "0,0,1\n1,2,0\n", "from,0,1\n0,0,1\n1,2,0\n",
        ",a,b\n0,0,1\n1,2,0\n", ",0,1\na,0,1\nb,2,0\n", ",4,8\n4,0,1\n8,2,0\n", "a,0,1\nb,2,0\n"})
    CHECK_MESSAGE(cells_of(text) == "[[0, 1], [2, 0]]", text);
  check_contains(error_of([&] { cells_of("0;1.000\n2;0\n"); }), "m.csv:1:2: '1.000' has a point");
  check_contains(error_of([&] { cells_of(",0,1\n1,2,0\n0,0,1\n"); }),
                 "m.csv:2:1: this row is numbered 1 and its column 0");
}

}  // namespace

}  // namespace icsim::test
