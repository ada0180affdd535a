# Should DeepSeek-V3 be served on a GB200 rack or on H200 nodes, and should its prompts get a pool of their own?
# Run `icsim plan deepseek_v3_plan`; docs/capacity-study.md walks through the answer. The prices are examples.
# Expect: /best/serving/on_time_share is 1 within 5 %
version: 1
platform: hgx_h200
nodes: 9
stack: vllm
workload:
  kind: serving
  model: deepseek-v3
  dtype: fp8
  parallel: {ep: 16}
  instances: 3
  prefill: {instances: 3, parallel: {ep: 8}}
  requests: {count: 800, rate: 50/s, prompt: [500, 2000], output: [200, 600]}
  deadline: {first_token: 2s, per_token: 40ms}
  on_time: 0.95
plan:
  goal: cost
  shortlist: 4
  platforms: [{platform: gb200_nvl72, nodes: 18, price: 5}, {platform: hgx_h200, nodes: 9, price: 3}]
