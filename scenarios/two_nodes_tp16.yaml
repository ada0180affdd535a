# TP16 over two nodes is slower than TP8 in one: each GPU reads as much KV cache, and the all-reduces cross the network.
# The textbook's flat ring over the NICs gives 16.96 ms. With a time of your own, add: measured: {all_reduce: 32.74us}
# Expect: /runs/0/textbook_s is 16.96ms within 1 %
version: 1
platform: hgx_h100
nodes: 2
stack: vllm
workload:
  kind: llm
  model: qwen3-32b
  phase: decode
  batch: 1
  context: 131064
  parallel: {tp: 16}
