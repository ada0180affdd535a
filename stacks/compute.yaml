# Fitted to measured steps by scripts/fit.sh, which writes this file. docs/llm.md explains each figure.
all:
  gemm:
    narrow_efficiency: 0.8085
  host:
    launch: 2.500us
    step: 938.110us
    sequence: 12.581us
  experts:
    kernel: 12us
    direct_efficiency: 0.55
    forwarded_kernel: 55us
    block_rate: 15GB/s
    one_sided_kernel: 22us
    network_latency: 12us
    product_efficiency: 0.92
    permute_efficiency: 0.4
    launch: 3ms
  sharing:
    efficiency: 0.9471
    copy_efficiency: 0.3667
ampere:
  gemm:
    kernel: 4.583us
    memory_efficiency: 0.8597
    flops_efficiency: 0.7583
  attention:
    kernel: 20.559us
    memory_efficiency: 0.7090
    flops_efficiency: 0.4882
    training_time: 1.0000
  elementwise:
    kernel: 2.020us
    memory_efficiency: 0.9867
hopper:
  gemm:
    kernel: 3.852us
    memory_efficiency: 0.8705
    flops_efficiency: 0.7116
  attention:
    kernel: 20.733us
    memory_efficiency: 0.8968
    flops_efficiency: 0.3566
    training_time: 0.6323
  elementwise:
    kernel: 2.391us
    memory_efficiency: 0.6208
blackwell:
  gemm:
    kernel: 2.272us
    memory_efficiency: 0.7006
    flops_efficiency: 0.6426
  attention:
    kernel: 11.563us
    memory_efficiency: 0.8254
    flops_efficiency: 0.3996
    training_time: 1.0000
  elementwise:
    kernel: 1.057us
    memory_efficiency: 0.8045
# Assumed to be like Ampere: no step was measured on them.
volta:
  gemm:
    kernel: 4.583us
    memory_efficiency: 0.8597
    flops_efficiency: 0.7583
  attention:
    kernel: 20.559us
    memory_efficiency: 0.7090
    flops_efficiency: 0.4882
    training_time: 1.0000
  elementwise:
    kernel: 2.020us
    memory_efficiency: 0.9867
pascal:
  gemm:
    kernel: 4.583us
    memory_efficiency: 0.8597
    flops_efficiency: 0.7583
  attention:
    kernel: 20.559us
    memory_efficiency: 0.7090
    flops_efficiency: 0.4882
    training_time: 1.0000
  elementwise:
    kernel: 2.020us
    memory_efficiency: 0.9867
