# DeepSeek-V3 reads 64 long prompts, and one expert gets far more than its share of the tokens.
version: 1
platform: hgx_h800
nodes: 8
stack: vllm
workload:
  kind: llm
  model: deepseek-v3
  phase: prefill
  dtype: fp8
  batch: 64
  context: 32768
  routing: hot
  parallel: {ep: 64}
