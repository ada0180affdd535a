# Which layout of Qwen3-235B, on how many of 64 GPUs, serves 40 requests a second the cheapest? The prices are examples.
# Expect: /best/serving/on_time_share is 1 within 5 %
version: 1
platform: hgx_h100
nodes: 8
stack: vllm
workload:
  kind: serving
  model: qwen3-235b-a22b
  dtype: fp8
  parallel: {tp: 8}
  requests: {count: 400, rate: 40/s, prompt: [500, 2000], output: [100, 400], seed: 1}
  deadline: {first_token: 1s, per_token: 60ms}
  on_time: 0.95
plan:
  goal: cost
  shortlist: 4
  platforms: [{platform: hgx_h100, price: 2.5}, {platform: hgx_h200, price: 3.2}]
