#include "support/small_models.hpp"

namespace icsim::test {
namespace {

const std::string prefill_on_16 = "phase: prefill, batch: 16, context: 2048, parallel: {ep: 16}";

TEST_CASE("auto is direct in the textbook, and under a real stack what the phase and the fabric call for") {
  const auto is_chosen = [](const std::string& dispatch, const std::string& keys,
                            const Overrides& overrides) {
    const std::string even = keys + ", routing: even";
    return step_of(small_mixture, even, overrides).time ==
           step_of(small_mixture, even + ", dispatch: " + dispatch, overrides).time;
  };
  const std::string decode = "batch: 1024, context: 8, parallel: {ep: 16}";
  CHECK(is_chosen("direct", prefill_on_16, {"nodes=2"}));
  CHECK(is_chosen("forwarded", prefill_on_16, {"nodes=2", "stack=nccl"}));
  CHECK_FALSE(is_chosen("direct", prefill_on_16, {"nodes=2", "stack=nccl"}));
  CHECK(is_chosen("direct", decode, {"nodes=2", "stack=vllm"}));
  CHECK(is_chosen("one_sided", decode, {"platform=gb200_nvl72", "nodes=4", "stack=vllm"}));
  check_contains(error_of([&] { program_of(small_mixture, decode + ", dispatch: one_sided", {"nodes=2"}); }),
                 "one_sided reaches only into its own NVLink domain");
}

TEST_CASE(
    "each dispatch sends the copies that the chances of 2 experts in 16 give, with even or drawn routing") {
  // The 8 ranks of the other node each have one expert. A token misses that node in 8 x 7 of 16 x 15 cases.
  for (const auto& [dispatch, copies] :
       {std::pair{"direct", 1.0}, {"all_to_all", 1.0}, {"forwarded", 1 - 8.0 * 7 / (16 * 15)}}) {
    for (const char* routing : {"even", "uniform"}) {
      const Simulated run = step_of(
          small_mixture, fmt::format("{}, dispatch: {}, routing: {}", prefill_on_16, dispatch, routing),
          {"nodes=2"});
      CHECK(run.link("nic0 -> leaf0").payload.real() == near(4 * 2 * 2048 * 2048 * copies, 0.03));
    }
  }
  // With two ranks, one-sided dispatch likewise sends a token once if it needs either of its experts there.
  const Simulated pair = step_of(
      small_mixture,
      "phase: prefill, batch: 2, context: 2048, parallel: {ep: 2}, dispatch: one_sided, routing: even");
  CHECK(static_cast<double>(sent_by_gpus(pair)) ==
        near(2.0 * 4 * 2 * 2048 * 2048 * (1 - 8.0 * 7 / (16 * 15)), 0.02));
}

TEST_CASE("a normal kernel inside a node goes at the pace of its 20 thread blocks") {
  const Simulated run =
      step_of(small_mixture, "phase: prefill, batch: 2, context: 65536, parallel: {ep: 2}, routing: even",
              {"stack=vllm", "platform.software.experts={block_rate: 1GB/s, forwarded_kernel: 0us}"});
  CHECK(run.each("combine") == near(65536 * 2048 * (1 - 8.0 * 7 / (16 * 15)) / 20e9, 0.02));
}

TEST_CASE("layers take a list of routings in turn") {
  const auto time_with = [](const std::string& routing) {
    return step_of(small_mixture,
                   "phase: prefill, batch: 8, context: 512, parallel: {ep: 8}, routing: " + routing)
        .seconds();
  };
  CHECK(time_with("[even, hot]") == near((time_with("even") + time_with("hot")) / 2));
  CHECK(time_with("hot") > time_with("even") * 1.5);
  CHECK(time_with("{kind: zipf, draws: 4}") != near(time_with("zipf"), 1e-3));
  check_contains(error_of([&] { time_with("{draws: 5}"); }), "has 4 layers with experts; give 1 to 4");
}

TEST_CASE(
    "expert_tp deals whole experts over the TP group, whose GPUs each dispatch their own part of the "
    "tokens") {
  const std::string keys = "phase: prefill, context: 4096, routing: even, parallel: ";
  const Simulated split = step_of(small_mixture, keys + "{tp: 8}");
  const Simulated whole = step_of(small_mixture, keys + "{tp: 8, expert_tp: 1}");
  CHECK(whole.step.value().memory.weights == split.step.value().memory.weights);
  CHECK(whole.each("experts") == near(split.each("experts")));
  // Each GPU sends 7/8 of the hidden vectors in a reduce-scatter and an all-gather, and 7/8 of two copies of
  // its own eighth there and back.
  const double vectors = 4096 * 2048;
  CHECK(static_cast<double>(sent_by_gpus(whole)) == near(8 * 4 * vectors * 7 / 8 * (2 + 2 * 2 / 8.0)));
  CHECK(sent_by_gpus(step_of(small_mixture, keys + "{tp: 8, expert_tp: 1}, dispatch: none")) ==
        sent_by_gpus(split));
  // One token reaches two experts, however many GPUs could have sent it.
  CHECK(step_of(small_mixture, "context: 1, parallel: {tp: 8, expert_tp: 1}").each("experts") <=
        2 * 24 * mebi / 3350e9 * 1.001);
  check_contains(error_of([&] { program_of(small_mixture, keys + "{tp: 8, expert_tp: 3}"); }),
                 "a divisor of tp, 8");
  check_contains(error_of([&] { program_of(small_dense, "context: 1, parallel: {tp: 2, expert_tp: 1}"); }),
                 "no experts");
}

TEST_CASE("GPUs that split an expert and the sequence dispatch each token once, and then share the rows") {
  const Simulated run = step_of(
      small_mixture,
      "phase: prefill, batch: 2, context: 4096, routing: even, parallel: {tp: 4, ep: 2, sequence: true}");
  // Attention gathers and scatters 3/4 of the vectors, and the experts 3/4 of twice as many rows. Half of the
  // two copies of a GPU's own quarter go there and back.
  CHECK(static_cast<double>(sent_by_gpus(run)) ==
        near(8 * 4 * 4096 * 2048 * (2 * 0.75 + 2 * 2 * 0.75 + 2 * 0.25)));
}

TEST_CASE("training keeps a set of experts on neighbouring GPUs, whatever CP does") {
  const Program program = program_of(
      small_mixture, "phase: train, batch: 8, context: 512, parallel: {cp: 2, ep: 8}", {"nodes=2"});
  const auto& dispatch =
      std::get<Collective>(std::ranges::find(program.tasks, "dispatch", &Task::operation)->work);
  CHECK(dispatch.copies == 2);
  CHECK(std::ranges::is_sorted(program.groups[dispatch.group]));
  CHECK(program.warnings.empty());
}

TEST_CASE("a group that straddles NVLink domains needlessly is named, with a fix that helps") {
  const std::string keys =
      "phase: prefill, batch: 16, context: 2048, routing: even, parallel: {ep: 16, dp: 5}";
  const Simulated straddling = step_of(small_mixture, keys, {"platform=gb200_nvl72", "nodes=20"});
  check_contains(straddling.warnings.at(0), "1 of 5 EP groups straddle");
  check_contains(straddling.warnings.at(0), "gpu64 to gpu79");
  check_contains(straddling.warnings.at(0), "--set platform.cluster.domain.nodes=16");
  const Simulated fixed =
      step_of(small_mixture, keys, {"platform=gb200_nvl72", "nodes=20", "platform.cluster.domain.nodes=16"});
  CHECK(fixed.warnings.empty());
  CHECK(fixed.seconds() < straddling.seconds() / 2);
  check_contains(program_of(small_dense, "context: 1, parallel: {tp: 2}, gpus: [gpu7, gpu8]", {"nodes=2"})
                     .warnings.at(0),
                 "TP groups straddle");
  CHECK(program_of(small_mixture, prefill_on_16, {"nodes=2"}).warnings.empty());
}

TEST_CASE("latent attention runs near the rates of its real kernels") {
  // FlashMLA's README gives up to 580 TFLOP/s in decode. cuDNN reached 595 in prefill on one H100.
  const auto rate_of = [](const std::string& keys, double flops) {
    return flops / step_of("model: deepseek-v3", keys, {"stack=vllm"}).each("attention") / 1e12;
  };
  const double decode = rate_of("batch: 128, context: 16383", 128.0 * 16384 * 2 * 128 * (2 * 512 + 64));
  CHECK((decode > 470 && decode <= 580));
  CHECK(rate_of("phase: prefill, context: 4096", 128.0 * 4096 * 4096 * (192 + 128)) == near(595, 0.2));
}

TEST_CASE("a checkpoint's quantisation sets the weights, unless the scenario has a dtype or trains") {
  const std::string config =
      "model: {model_type: mixtral, num_hidden_layers: 4, hidden_size: 1024, num_attention_heads: 8, "
      "intermediate_size: "
      "4096, vocab_size: 1024, num_local_experts: 16, num_experts_per_tok: 2, quantization_config: "
      "{quant_method: mxfp4, "
      "modules_to_not_convert: [model.layers.*.self_attn, lm_head]}}";
  const auto weights_of = [&](const std::string& keys) {
    return program_of(config, "context: 8" + keys).memory.value().weights.real();
  };
  // MXFP4 has 4.25 bits a weight with its scales.
  CHECK(weights_of("") == near((4 * 16 * 12 * 4.25 / 8 + (4 * 4 + 2) * 2) * mebi, 0.001));
  CHECK(weights_of(", dtype: fp8") == near((4 * (16 * 12 + 4) + 2) * mebi, 0.001));
  CHECK(weights_of(", phase: train") == near((4 * (16 * 12 + 4) + 2) * 2 * mebi, 0.001));
  check_contains(program_of(config, "context: 8").notes.at(0), "mxfp4");
  check_contains(program_of(config, "context: 8, dtype: fp8").notes.at(0), "dtype wins");
  check_contains(error_of([] { program_of("model: deepseek-v4.1-flash", "context: 8, parallel: {tp: 2}"); }),
                 "given by its totals, which no TP can cut");
}

}  // namespace
}  // namespace icsim::test
