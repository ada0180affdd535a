# Fitted to measured steps by scripts/fit.sh, which writes this file. docs/llm.md explains each figure.
all:
  gemm:
    narrow_efficiency: 0.9421
  host:
    launch: 2.500us
    step: 883.613us
    sequence: 12.103us
  experts:
    kernel: 12.826us
    direct_efficiency: 0.6033
    forwarded_kernel: 58.655us
    block_rate: 14.7GB/s
    one_sided_kernel: 19.397us
    network_latency: 10.680us
    product_efficiency: 0.9566
    permute_efficiency: 0.2476
    launch: 2991.758us
  sharing:
    efficiency: 0.9472
    copy_efficiency: 0.3678
ampere:
  gemm:
    kernel: 4.573us
    memory_efficiency: 0.8085
    flops_efficiency: 0.7715
  attention:
    kernel: 20.489us
    memory_efficiency: 0.7310
    flops_efficiency: 0.4949
    training_time: 0.9999
  elementwise:
    kernel: 2.018us
    memory_efficiency: 0.9635
    training_efficiency: 0.9073
hopper:
  gemm:
    kernel: 3.721us
    memory_efficiency: 0.8431
    flops_efficiency: 0.7078
  attention:
    kernel: 20.733us
    memory_efficiency: 0.8969
    flops_efficiency: 0.3568
    training_time: 0.6000
  elementwise:
    kernel: 2.238us
    memory_efficiency: 0.6000
    training_efficiency: 0.7576
blackwell:
  gemm:
    kernel: 2.309us
    memory_efficiency: 0.6972
    flops_efficiency: 0.5330
  attention:
    kernel: 11.837us
    memory_efficiency: 0.8362
    flops_efficiency: 0.4250
    training_time: 0.9405
  elementwise:
    kernel: 1.071us
    memory_efficiency: 0.8501
    training_efficiency: 0.8388
# Assumed to be like Ampere: no step was measured on them.
volta:
  gemm:
    kernel: 4.573us
    memory_efficiency: 0.8085
    flops_efficiency: 0.7715
  attention:
    kernel: 20.489us
    memory_efficiency: 0.7310
    flops_efficiency: 0.4949
    training_time: 0.9999
  elementwise:
    kernel: 2.018us
    memory_efficiency: 0.9635
    training_efficiency: 0.9073
pascal:
  gemm:
    kernel: 4.573us
    memory_efficiency: 0.8085
    flops_efficiency: 0.7715
  attention:
    kernel: 20.489us
    memory_efficiency: 0.7310
    flops_efficiency: 0.4949
    training_time: 0.9999
  elementwise:
    kernel: 2.018us
    memory_efficiency: 0.9635
    training_efficiency: 0.9073
