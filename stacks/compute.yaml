# Fitted to measured steps by scripts/fit.sh, which writes this file. docs/llm.md explains each figure.
all:
  gemm:
    narrow_efficiency: 0.8094
  host:
    launch: 2.500us
    step: 950.489us
    sequence: 12.583us
  experts:
    kernel: 28.727us
  sharing:
    efficiency: 0.9470
    copy_efficiency: 0.3668
ampere:
  gemm:
    kernel: 4.595us
    memory_efficiency: 0.8567
    flops_efficiency: 0.7567
  attention:
    kernel: 20.627us
    memory_efficiency: 0.7152
    flops_efficiency: 0.4865
    training_time: 1.0000
  elementwise:
    kernel: 2.023us
    memory_efficiency: 0.9909
hopper:
  gemm:
    kernel: 3.853us
    memory_efficiency: 0.8706
    flops_efficiency: 0.7115
  attention:
    kernel: 20.733us
    memory_efficiency: 0.8968
    flops_efficiency: 0.3566
    training_time: 0.6369
  elementwise:
    kernel: 2.398us
    memory_efficiency: 0.6258
blackwell:
  gemm:
    kernel: 2.282us
    memory_efficiency: 0.7017
    flops_efficiency: 0.6426
  attention:
    kernel: 11.623us
    memory_efficiency: 0.8252
    flops_efficiency: 0.3996
    training_time: 1.0000
  elementwise:
    kernel: 1.061us
    memory_efficiency: 0.8043
# Assumed to be like Ampere: no step was measured on them.
volta:
  gemm:
    kernel: 4.595us
    memory_efficiency: 0.8567
    flops_efficiency: 0.7567
  attention:
    kernel: 20.627us
    memory_efficiency: 0.7152
    flops_efficiency: 0.4865
    training_time: 1.0000
  elementwise:
    kernel: 2.023us
    memory_efficiency: 0.9909
pascal:
  gemm:
    kernel: 4.595us
    memory_efficiency: 0.8567
    flops_efficiency: 0.7567
  attention:
    kernel: 20.627us
    memory_efficiency: 0.7152
    flops_efficiency: 0.4865
    training_time: 1.0000
  elementwise:
    kernel: 2.023us
    memory_efficiency: 0.9909
