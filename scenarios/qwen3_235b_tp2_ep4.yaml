# Qwen3-235B on one node: four pairs of GPUs, each with a quarter of the experts and of the sequences.
# A GPU keeps 32 sequences x 4,096 tokens x 94 KiB of KV cache.
# Expect: /runs/0/memory_by_stage/0/kv_cache_bytes is 12.616GB within 1 %
version: 1
platform: hgx_h100
stack: vllm
workload:
  kind: llm
  model: qwen3-235b-a22b
  phase: decode
  batch: 128
  context: 4096
  parallel: {tp: 2, ep: 4}
