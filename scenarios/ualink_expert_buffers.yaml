# The buffers that expert traffic needs on 20 m optics in a domain of 288 GPUs. Run with: icsim sweep ualink_expert_buffers
# Each group of experts spans two racks, so half of every dispatch crosses the optics.
# The optics' round trip is 402 ns on the wire, 250 ns in a switch and one packet, at 100 GB/s.
# Expect: /knees/0/bdp_bytes is 65.48KB within 1 %
version: 1
platform: ualink_pod
nodes: 72
stack: vllm
workload: {kind: llm, model: deepseek-v3, phase: prefill, dtype: fp8, batch: 288, context: 1024, routing: even, parallel: {ep: 144, dp: 2}}
knee: {metric: communication, tolerance: 0.01}
sweep:
  platform.link_types.optic.buffer: 8KiB..128KiB*2
