# The NVLink buffer that a TP8 prefill needs. Run with: icsim sweep scenarios/tp_prefill_buffer_sweep.yaml
# Most of the step is compute, so 1 % of its time would hide several percent of its communication, and the knee is
# that of the communication. The switch's reductions reach 80 % of a link's rate, so the knee is near that share of
# the BDP of 7.8 KB.
# Expect: /knees/0/knee_bytes is 6.2KB within 10 %
version: 1
platform: hgx_h100
stack: vllm
workload: {kind: llm, model: qwen3-32b, phase: prefill, batch: 1, context: 8192, parallel: {tp: 8}}
knee: {metric: communication, tolerance: 0.01}
sweep:
  platform.link_types.nvlink.buffer: [2KiB, 4KiB, 6KiB, 8KiB, 16KiB]
