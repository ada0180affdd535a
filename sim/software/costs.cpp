#include "icsim/software/costs.hpp"

#include <fmt/format.h>

#include "icsim/core/values.hpp"

namespace icsim {
namespace {

void add_step_figures(const std::string& name, StepCosts& step, std::vector<Figure>& figures) {
  figures.push_back({name + ".latency", "of a hop inside a domain, beyond the path's α", &step.latency});
  figures.push_back(
      {name + ".network_latency", "of a hop between domains, beyond the path's α", &step.network_latency});
  figures.push_back(
      {name + ".slice_cost", "a thread block's fence and signal for each slice", &step.slice_cost});
  figures.push_back({name + ".channel_rate", "of one thread block", &step.channel_rate});
}

}  // namespace

std::vector<Figure> collective_figures(Costs& costs) {
  std::vector<Figure> figures{
      {"nccl.kernel", "start and end of a kernel on the GPU", &costs.kernel},
      {"nccl.launch", "host time to launch on one GPU", &costs.launch},
      {"nccl.peer_latency", "what each further peer in the domain adds to a step", &costs.peer_latency},
      {"nccl.copy_rate", "of one thread block in its own GPU's memory", &costs.copy_rate},
      {"nccl.link_efficiency", "share of a link's payload rate that stores reach", &costs.link_efficiency},
      {"nccl.network_efficiency", "the same for a NIC", &costs.network_efficiency}};
  add_step_figures("ll", costs.ll, figures);
  add_step_figures("ll128", costs.ll128, figures);
  add_step_figures("simple", costs.simple, figures);
  add_step_figures("nvls", costs.nvls, figures);
  figures.push_back({"nvls.efficiency", "share of a link's payload rate that the switch reduces at",
                     &costs.nvls_efficiency});
  add_step_figures("send", costs.send, figures);
  figures.insert(
      figures.end(),
      {{"send.setup", "what sends add to a kernel", &costs.send_setup},
       {"send.efficiency", "share of NCCL's network rate that sends reach", &costs.send_efficiency},
       {"send.network_rate", "to one peer over the network", &costs.send_network_rate},
       {"direct.latency", "of a shot of the peer all-reduce, beyond the path's α", &costs.direct_latency},
       {"direct.copy_rate", "into and out of its shared buffer", &costs.direct_copy_rate},
       {"multimem.latency", "of vLLM's all-reduce in the switch, beyond the path's α",
        &costs.multimem_latency},
       {"pat.piece_cost", "a thread block's time for each piece that parallel aggregated trees pass on",
        &costs.pat_piece_cost}});
  return figures;
}

std::vector<Figure> compute_figures(Costs& costs) {
  return {
      {"gemm.kernel", "start and end of a matrix product", &costs.gemm.kernel},
      {"gemm.memory_efficiency", "share of the memory bandwidth that it reaches", &costs.gemm.memory_share},
      {"gemm.flops_efficiency", "share of the peak FLOP/s that it reaches", &costs.gemm.flops_share},
      {"gemm.narrow_efficiency", "the further share that it reaches on 8 or 4 bits",
       &costs.narrow_flops_share},
      {"attention.kernel", "start and end of a layer's attention", &costs.attention.kernel},
      {"attention.memory_efficiency", "share of the memory bandwidth that it reaches",
       &costs.attention.memory_share},
      {"attention.flops_efficiency", "share of the peak FLOP/s that it reaches",
       &costs.attention.flops_share},
      {"attention.training_time", "share of that arithmetic's time that the fused kernels of training take",
       &costs.training_attention_time},
      {"elementwise.kernel", "start and end of a norm, an activation or the like", &costs.elementwise.kernel},
      {"elementwise.memory_efficiency", "share of the memory bandwidth that it reaches",
       &costs.elementwise.memory_share},
      {"elementwise.training_efficiency", "the further share that it reaches in training",
       &costs.training_elementwise_share},
      {"host.launch", "host time to launch a kernel outside a graph", &costs.kernel_launch},
      {"host.step", "scheduling and sampling in a step of inference", &costs.host_step},
      {"host.sequence", "the same for each sequence", &costs.host_sequence},
      {"experts.kernel", "what packing and signalling add to a direct dispatch or combine",
       &costs.token_exchange},
      {"experts.direct_efficiency",
       "share of an NVLink's payload rate that a direct or one-sided one reaches",
       &costs.experts.direct_efficiency},
      {"experts.forwarded_kernel", "what counting and signalling add to a forwarded one",
       &costs.experts.forwarded_kernel},
      {"experts.block_rate", "of each thread block of a forwarded one", &costs.experts.block_rate},
      {"experts.one_sided_kernel", "what its barriers add to a one-sided one",
       &costs.experts.one_sided_kernel},
      {"experts.network_latency", "what each of them pays between domains, beyond the path's α",
       &costs.experts.network_latency},
      {"experts.product_efficiency", "share of a plain product's FLOP/s that a grouped one reaches",
       &costs.experts.product_efficiency},
      {"experts.permute_efficiency",
       "share of the memory bandwidth that sorting tokens by expert reaches in training",
       &costs.experts.permute_efficiency},
      {"experts.launch", "host time to launch a layer's forward pass in training, outside a graph",
       &costs.experts.launch},
      {"sharing.efficiency",
       "share of the multiprocessors and memory bandwidth left by a collective that an operator can use",
       &costs.sharing.efficiency},
      {"sharing.copy_efficiency",
       "share of its rate that a thread block keeps beside an operator bound by memory",
       &costs.sharing.copy_efficiency}};
}

std::vector<Figure> serving_figures(Costs& costs) {
  ServingCosts& serving = costs.serving;
  return {{"serving.request", "what an engine's front end adds to a request", &serving.request},
          {"serving.prompt_token", "the same for each token of its prompt", &serving.prompt_token},
          {"serving.layer", "host time to launch a layer of a step with prompts, which no graph holds",
           &serving.layer},
          {"serving.latent_layer", "what latent attention adds to that", &serving.latent_layer},
          {"serving.handover",
           "what passing a request from a prefill instance to a decode instance adds to its KV transfer",
           &serving.handover},
          {"serving.favourite_share", "popularity of the favourite quarter of many experts; 0.25 is uniform",
           &serving.favourite_share}};
}

std::vector<Figure> figures_of(Costs& costs) {
  std::vector<Figure> figures = collective_figures(costs);
  for (Figure& figure : compute_figures(costs)) figures.push_back(std::move(figure));
  for (Figure& figure : serving_figures(costs)) figures.push_back(std::move(figure));
  CopyCosts& copy = costs.copy;
  figures.insert(
      figures.end(),
      {{"copy.to_device", "what CUDA adds to a copy from the host", &copy.to_device},
       {"copy.to_host", "to a copy to the host", &copy.to_host},
       {"copy.both_ways", "to one each way at once", &copy.both_ways},
       {"copy.peer", "to a copy between GPUs", &copy.peer},
       {"copy.staged", "to one through host memory", &copy.staged},
       {"copy.read_efficiency", "share of a write's rate that a read reaches", &copy.read_efficiency},
       {"copy.staged_efficiency", "share of PCIe's rate that a staged copy reaches", &copy.staged_efficiency},
       {"copy.to_device_efficiency", "share of the link's rate that a copy from the host reaches",
        &copy.to_device_efficiency},
       {"copy.to_host_efficiency", "the same for a copy to the host", &copy.to_host_efficiency},
       {"copy.memory_read_efficiency", "share of the memory bandwidth that the probe's plain read reaches",
        &copy.memory_read_efficiency},
       {"copy.network", "what MPI or verbs add to a message between hosts", &copy.network},
       {"network.ll_rate", "of one channel's LL data through NCCL's network plug-in",
        &costs.ll_network_rate}});
  return figures;
}

void Costs::scale_latencies(double factor) {
  for (const Figure& figure : collective_figures(*this)) {
    if (std::holds_alternative<Seconds*>(figure.place)) figure.set(figure.value() * factor);
  }
}

void Costs::scale_channels(double factor) {
  for (StepCosts* step : {&ll, &ll128, &simple, &nvls, &send}) {
    step->channel_rate = step->channel_rate * factor;
    step->slice_cost = step->slice_cost / factor;
  }
  pat_piece_cost = pat_piece_cost / factor;
  for (Rate* rate :
       {&copy_rate, &direct_copy_rate, &send_network_rate, &ll_network_rate, &experts.block_rate})
    *rate = *rate * factor;
}

double Figure::value() const {
  if (const auto* time = std::get_if<Seconds*>(&place)) return (*time)->value();
  if (const auto* rate = std::get_if<Rate*>(&place)) return (*rate)->value();
  return *std::get<double*>(place);
}

void Figure::set(double value) const {
  std::visit([value]<class Value>(Value* into) { *into = Value(value); }, place);
}

void Figure::read(const Node& node) const {
  if (std::holds_alternative<Seconds*>(place)) return set(read_time(node).value());
  if (std::holds_alternative<Rate*>(place)) return set(read_rate(node).value());
  set(read_share(node));
  if (key.ends_with("efficiency") && value() < 0.001)
    reject(node.at, node.key + ": give a share above 0.001");
}

std::string Figure::text() const {
  if (std::holds_alternative<Seconds*>(place)) return fmt::format("{:.3f}us", value() * 1e6);
  if (std::holds_alternative<Rate*>(place)) return fmt::format("{:.4g}GB/s", value() / 1e9);
  return fmt::format("{:.4f}", value());
}

}  // namespace icsim
