# Eight H100s serve four long requests with a deadline of 130 ms, which three must meet. Which split is cheapest?
# `icsim plan` finds 4 x TP2, whose 8 steps of 14.89 ms on 8 GPUs cost 0.238 GPU-seconds a request. Add a failure with
# --set 'events=[{at: 20ms, gpu: gpu0, state: down}, {at: 60ms, gpu: gpu0, state: up}]'
# Expect: /best/gpu_seconds_per_request is 0.238222 within 1 %
version: 1
platform: hgx_h100
stack: ideal
workload:
  kind: serving
  model: qwen3-32b
  parallel: {tp: 2}
  batching: none
  requests: {count: 4, context: 131064, output: 8}
  deadline: 130ms
  on_time: 0.75
plan: {goal: gpu_seconds}
