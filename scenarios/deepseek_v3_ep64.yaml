# DeepSeek-V3 decode with its experts over 64 GPUs, 128 sequences on each: 58 dispatches in FP8 and combines in BF16.
# A GPU keeps 128 sequences x 4,096 tokens x 61 layers x 576 B of KV cache.
# Expect: /runs/0/memory_by_stage/0/kv_cache_bytes is 18.42GB within 1 %
version: 1
platform: hgx_h800
nodes: 8
stack: vllm
workload:
  kind: llm
  model: deepseek-v3
  phase: decode
  dtype: fp8
  batch: 8192
  context: 4096
  parallel: {ep: 64}
