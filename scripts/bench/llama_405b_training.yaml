version: 1
platform: hgx_h100
nodes: 2048
stack: nccl
workload:
  kind: llm
  model: llama-3.1-405b
  phase: train
  batch: 2048
  context: 8192
  parallel: {tp: 8, pp: 16, dp: 128, virtual_stages: 8, sequence: true}
