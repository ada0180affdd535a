version: 1
platform: hgx_h100
nodes: 8
stack: vllm
workload:
  kind: serving
  model: qwen3-32b
  parallel: {tp: 2}
  requests: {count: 100000, rate: 200/s, prompt: [500, 2000], output: 200, seed: 1}
