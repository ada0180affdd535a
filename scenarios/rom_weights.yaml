# A paper design: two wafers with the weights in mask ROM and the KV cache in HBM. Its stage times are given, and the
# rates below are what reproduce them at 90 % efficiency: 68.93 us for weights, 1.618 for KV and 5.539 for arithmetic.
# SRAM for the KV cache (kv_memory: 180703360, kv_memory_bandwidth: 4.965TB/s) keeps the step, and holds one request.
# Expect: /runs/0/time_s is 245.71us within 0.1 %
version: 1
platform:
  link_types: {wire: {bandwidth: 1TB/s}, pcie: {bandwidth: 64GB/s, latency: 525ns}}
  devices:
    wafer: {kind: gpu, count: 2, memory_bandwidth: 136.623TB/s, flops_16bit: 6518TFLOP/s,
            kv_memory: 870.75GB, kv_memory_bandwidth: 26.01TB/s}
    host: {kind: cpu}
  links: [{between: [wafer0, wafer1], type: wire}, {between: [wafer, host], type: pcie}]
stack: ideal
workload:
  kind: llm
  model: deepseek-v4.1-flash
  context: 200000
  parallel: {ep: 2}
  routing: even
  tables: host
  measured: {all_to_all: 1.988355us, overhead: 10.0517us}
