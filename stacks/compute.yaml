# Fitted to measured steps by scripts/fit.sh, which writes this file. docs/llm.md explains each figure.
all:
  gemm:
    narrow_efficiency: 1.0000
  host:
    launch: 2.500us
    step: 884.908us
    sequence: 12.054us
  experts:
    kernel: 12.825us
    direct_efficiency: 0.6033
    forwarded_kernel: 58.667us
    block_rate: 14.7GB/s
    one_sided_kernel: 19.396us
    network_latency: 10.681us
    product_efficiency: 0.9702
    permute_efficiency: 0.2293
    launch: 2987.768us
  sharing:
    efficiency: 0.9473
    copy_efficiency: 0.3679
ampere:
  gemm:
    kernel: 4.574us
    memory_efficiency: 0.8052
    flops_efficiency: 0.7707
  attention:
    kernel: 20.511us
    memory_efficiency: 0.6949
    flops_efficiency: 0.4883
    training_time: 0.9999
  elementwise:
    kernel: 2.018us
    memory_efficiency: 0.9946
    training_efficiency: 0.9442
hopper:
  gemm:
    kernel: 3.713us
    memory_efficiency: 0.8425
    flops_efficiency: 0.7026
  attention:
    kernel: 20.727us
    memory_efficiency: 0.8968
    flops_efficiency: 0.3565
    training_time: 0.7689
  elementwise:
    kernel: 2.222us
    memory_efficiency: 0.6000
    training_efficiency: 0.5573
blackwell:
  gemm:
    kernel: 2.239us
    memory_efficiency: 0.6883
    flops_efficiency: 0.5063
  attention:
    kernel: 11.798us
    memory_efficiency: 0.8843
    flops_efficiency: 0.5481
    training_time: 0.7298
  elementwise:
    kernel: 1.052us
    memory_efficiency: 0.7256
    training_efficiency: 0.6713
# Assumed to be like Ampere: no step was measured on them.
volta:
  gemm:
    kernel: 4.574us
    memory_efficiency: 0.8052
    flops_efficiency: 0.7707
  attention:
    kernel: 20.511us
    memory_efficiency: 0.6949
    flops_efficiency: 0.4883
    training_time: 0.9999
  elementwise:
    kernel: 2.018us
    memory_efficiency: 0.9946
    training_efficiency: 0.9442
pascal:
  gemm:
    kernel: 4.574us
    memory_efficiency: 0.8052
    flops_efficiency: 0.7707
  attention:
    kernel: 20.511us
    memory_efficiency: 0.6949
    flops_efficiency: 0.4883
    training_time: 0.9999
  elementwise:
    kernel: 2.018us
    memory_efficiency: 0.9946
    training_efficiency: 0.9442
