# Fitted to measured steps by scripts/fit.sh, which writes this file. docs/llm.md explains each figure.
all:
  gemm:
    narrow_efficiency: 0.9907
  host:
    launch: 2.500us
    step: 893.946us
    sequence: 12.206us
  experts:
    kernel: 12.387us
    direct_efficiency: 0.5825
    forwarded_kernel: 58.507us
    block_rate: 14.7GB/s
    one_sided_kernel: 23.370us
    network_latency: 11.110us
    product_efficiency: 0.9536
    permute_efficiency: 0.2214
    launch: 2996.733us
  sharing:
    efficiency: 0.9471
    copy_efficiency: 0.3668
ampere:
  gemm:
    kernel: 4.576us
    memory_efficiency: 0.8059
    flops_efficiency: 0.7694
  attention:
    kernel: 20.516us
    memory_efficiency: 0.6975
    flops_efficiency: 0.4889
    training_time: 1.0000
  elementwise:
    kernel: 2.019us
    memory_efficiency: 0.9641
    training_efficiency: 1
hopper:
  gemm:
    kernel: 3.890us
    memory_efficiency: 0.8672
    flops_efficiency: 0.7077
  attention:
    kernel: 20.730us
    memory_efficiency: 0.8967
    flops_efficiency: 0.3566
    training_time: 0.6631
  elementwise:
    kernel: 2.310us
    memory_efficiency: 0.8
    training_efficiency: 0.5
blackwell:
  gemm:
    kernel: 2.250us
    memory_efficiency: 0.6893
    flops_efficiency: 0.5221
  attention:
    kernel: 11.665us
    memory_efficiency: 0.8551
    flops_efficiency: 0.4598
    training_time: 0.8701
  elementwise:
    kernel: 1.052us
    memory_efficiency: 0.8
    training_efficiency: 0.5
# Assumed to be like Ampere: no step was measured on them.
volta:
  gemm:
    kernel: 4.576us
    memory_efficiency: 0.8059
    flops_efficiency: 0.7694
  attention:
    kernel: 20.516us
    memory_efficiency: 0.6975
    flops_efficiency: 0.4889
    training_time: 1.0000
  elementwise:
    kernel: 2.019us
    memory_efficiency: 0.9641
    training_efficiency: 1
pascal:
  gemm:
    kernel: 4.576us
    memory_efficiency: 0.8059
    flops_efficiency: 0.7694
  attention:
    kernel: 20.516us
    memory_efficiency: 0.6975
    flops_efficiency: 0.4889
    training_time: 1.0000
  elementwise:
    kernel: 2.019us
    memory_efficiency: 0.9641
    training_efficiency: 1
