# DeepSeek-V3 decodes 128 sequences on each of 256 GPUs, and every GPU holds one expert.
version: 1
platform: hgx_h800
nodes: 32
stack: vllm
workload: {kind: llm, model: deepseek-v3, phase: decode, dtype: fp8, batch: 32768, context: 4096, parallel: {ep: 256}}
