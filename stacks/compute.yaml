# Measured on one H100, with icsim-probe and PyTorch.
all:
  gemm: {kernel: 3.6us, memory_efficiency: 0.86, flops_efficiency: 0.7}
  attention: {kernel: 16us, memory_efficiency: 0.9, flops_efficiency: 0.35}
  elementwise: {kernel: 1.5us, memory_efficiency: 0.9}
  host: {launch: 2.5us}
