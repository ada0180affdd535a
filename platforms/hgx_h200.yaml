# NVIDIA HGX H200: the HGX H100 board with more and faster memory (published).
version: 1
base: hgx_h100
devices:
  gpu: {memory: 141GB, memory_bandwidth: 4800GB/s}
