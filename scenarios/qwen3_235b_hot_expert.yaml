# A prefill in which every token passes one expert. Its GPU gets three times the tokens of the others, and they wait for it.
# Compare with --set workload.routing=uniform.
# Expect: /runs/0/memory_by_stage/0/kv_cache_bytes is 394.3MB within 1 %
version: 1
platform: hgx_h200
nodes: 2
stack: vllm
workload:
  kind: llm
  model: qwen3-235b-a22b
  phase: prefill
  batch: 16
  context: 2048
  parallel: {ep: 16}
  routing: {kind: hot, expert: 0, share: 1}
