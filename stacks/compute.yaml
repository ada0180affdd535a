# Fitted to measured steps by scripts/fit.sh, which writes this file. docs/llm.md explains each figure.
all:
  gemm:
    narrow_efficiency: 0.9298
  host:
    launch: 2.500us
    step: 882.935us
    sequence: 12.101us
  experts:
    kernel: 12.825us
    direct_efficiency: 0.6033
    forwarded_kernel: 58.663us
    block_rate: 14.7GB/s
    one_sided_kernel: 19.396us
    network_latency: 10.680us
    product_efficiency: 0.9572
    permute_efficiency: 0.2475
    launch: 2991.399us
  sharing:
    efficiency: 0.9472
    copy_efficiency: 0.3678
ampere:
  gemm:
    kernel: 4.574us
    memory_efficiency: 0.8052
    flops_efficiency: 0.7706
  attention:
    kernel: 20.511us
    memory_efficiency: 0.6949
    flops_efficiency: 0.4882
    training_time: 0.9998
  elementwise:
    kernel: 2.018us
    memory_efficiency: 0.9946
    training_efficiency: 0.9441
hopper:
  gemm:
    kernel: 3.721us
    memory_efficiency: 0.8431
    flops_efficiency: 0.7073
  attention:
    kernel: 20.733us
    memory_efficiency: 0.8969
    flops_efficiency: 0.3568
    training_time: 0.6000
  elementwise:
    kernel: 2.239us
    memory_efficiency: 0.6000
    training_efficiency: 0.7591
blackwell:
  gemm:
    kernel: 2.310us
    memory_efficiency: 0.6972
    flops_efficiency: 0.5295
  attention:
    kernel: 11.842us
    memory_efficiency: 0.8365
    flops_efficiency: 0.4314
    training_time: 0.9264
  elementwise:
    kernel: 1.071us
    memory_efficiency: 0.8649
    training_efficiency: 0.8501
# Assumed to be like Ampere: no step was measured on them.
volta:
  gemm:
    kernel: 4.574us
    memory_efficiency: 0.8052
    flops_efficiency: 0.7706
  attention:
    kernel: 20.511us
    memory_efficiency: 0.6949
    flops_efficiency: 0.4882
    training_time: 0.9998
  elementwise:
    kernel: 2.018us
    memory_efficiency: 0.9946
    training_efficiency: 0.9441
pascal:
  gemm:
    kernel: 4.574us
    memory_efficiency: 0.8052
    flops_efficiency: 0.7706
  attention:
    kernel: 20.511us
    memory_efficiency: 0.6949
    flops_efficiency: 0.4882
    training_time: 0.9998
  elementwise:
    kernel: 2.018us
    memory_efficiency: 0.9946
    training_efficiency: 0.9441
