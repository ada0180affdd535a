# A hall has room for 16 nodes and power for 120 kW, which feeds 11: 88 GPUs. With 40 kW, an air-cooled rack, it is 24.
# The plan uses all that it may to get through 5,000 requests soonest.
# Expect: /best/power_w is 112200 within 0.01 %
version: 1
platform: {base: hgx_h100, power: {budget: 120kW}}
nodes: 16
stack: vllm
workload: {kind: serving, model: llama-3.1-70b, dtype: fp8, requests: {count: 5000, prompt: 1000, output: 200}}
plan: {goal: latency, layouts: [{tp: 2}, {tp: 4}, {tp: 8}, {tp: 64, pp: 2}]}
