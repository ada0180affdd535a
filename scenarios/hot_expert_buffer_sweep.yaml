# The NVLink buffer that a hot expert needs. Run with: icsim sweep scenarios/hot_expert_buffer_sweep.yaml
# Every token passes one expert, so seven GPUs send to one and then hear from it. That GPU's 20 thread blocks
# answer at 67 % of its links' rate, so the links need that share of their BDP of 7.8 KB. A larger buffer only moves
# the queue for that GPU into the switches.
# Expect: /knees/0/knee_bytes is 5.2KB within 10 %
version: 1
platform: hgx_h200
stack: vllm
workload:
  kind: llm
  model: mixtral-8x7b
  phase: prefill
  batch: 8
  context: 512
  parallel: {ep: 8}
  routing: {kind: hot, expert: 0, share: 1}
knee: {metric: communication, tolerance: 0.01}
sweep:
  platform.link_types.nvlink.buffer: [2KiB, 4KiB, 8KiB, 16KiB, 64KiB]
