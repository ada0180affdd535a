# A prompt of 8,192 tokens through Qwen3-32B at TP8: arithmetic, and 128 all-reduces of 80 MiB.
# The textbook's products are 2 x 31.2 billion weights x 8,192 tokens over 8 x 989.4 TFLOP/s.
# Expect: /runs/0/textbook_breakdown_s/gemm is 64.6ms within 1 %
version: 1
platform: hgx_h100
stack: vllm
workload:
  kind: llm
  model: qwen3-32b
  phase: prefill
  batch: 1
  context: 8192
  parallel: {tp: 8}
