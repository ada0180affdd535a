# A training step of Llama-3.1-70B on 64 GPUs. NeMo takes 14.66 s (NVIDIA/dgxc-benchmarking v25.04.01), a time that is among those fitted.
# Expect: /runs/0/time_s is 14.66s within 7 %
version: 1
platform: hgx_h100
nodes: 8
stack: nccl
workload:
  kind: llm
  model: llama-3.1-70b
  phase: train
  batch: 128
  micro_batch: 1
  context: 8192
  parallel: {tp: 4, cp: 2, pp: 4, dp: 2, virtual_stages: 5, sequence: true}
