version: 1
base: dgx_a100
name: a version 1 platform
calibrated: true
software: {generation: ampere, nccl: {kernel: 7us}, gemm: {flops_efficiency: 0.7}, copy: {peer: 3us}}
power: {node: 6kW, budget: 40kW}
connections: {kind: unified_bus}
link_types:
  nvlink: {bandwidth: 24GB/s, buffer: 2xBDP, software_overhead: 600ns}
devices:
  gpu: {memory: 40GB}
  nic: {initiator: gpu}
links:
  - {between: [cpu0, cpu1], type: socket, count: 2}
cluster:
  network: {oversubscription: 2}
