platform: hgx_h200
nodes: 3
stack: vllm
workload:
  kind: serving
  model: deepseek-v3
  dtype: fp8
  parallel: {ep: 16}
  instances: 1
  prefill: {instances: 1, parallel: {ep: 8}}
  requests: {count: 60000, rate: 12/s, prompt: [500, 2000], output: [200, 800]}
