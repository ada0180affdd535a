# One decode step of Qwen3-32B at a full context, split over the 8 GPUs of an HGX H100, as vLLM runs it.
# The textbook step is 5.15 ms: 3.67 ms of reading memory and 128 ring all-reduces of 10 KiB.
# Expect: /runs/0/textbook_s is 5.15ms within 1 %
version: 1
platform: hgx_h100
fidelity: packet
stack: vllm
workload:
  kind: llm
  model: qwen3-32b
  phase: decode
  batch: 1
  context: 131064
  parallel: {tp: 8}
