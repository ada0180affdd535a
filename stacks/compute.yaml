# Fitted to measured steps by scripts/fit.sh, which writes this file. docs/llm.md explains each figure.
all:
  gemm:
    narrow_efficiency: 0.8077
  host:
    launch: 2.500us
    step: 974.279us
    sequence: 12.744us
  experts:
    kernel: 28.621us
ampere:
  gemm:
    kernel: 4.597us
    memory_efficiency: 0.8564
    flops_efficiency: 0.7555
  attention:
    kernel: 20.635us
    memory_efficiency: 0.7129
    flops_efficiency: 0.4860
  elementwise:
    kernel: 2.024us
    memory_efficiency: 0.9839
hopper:
  gemm:
    kernel: 3.852us
    memory_efficiency: 0.8703
    flops_efficiency: 0.7193
  attention:
    kernel: 20.735us
    memory_efficiency: 0.8968
    flops_efficiency: 0.3582
  elementwise:
    kernel: 2.387us
    memory_efficiency: 1.0000
blackwell:
  gemm:
    kernel: 2.261us
    memory_efficiency: 0.7020
    flops_efficiency: 0.6425
  attention:
    kernel: 11.499us
    memory_efficiency: 0.8253
    flops_efficiency: 0.3996
  elementwise:
    kernel: 1.052us
    memory_efficiency: 0.8045
# Assumed to be like Ampere: no step was measured on them.
volta:
  gemm:
    kernel: 4.597us
    memory_efficiency: 0.8564
    flops_efficiency: 0.7555
  attention:
    kernel: 20.635us
    memory_efficiency: 0.7129
    flops_efficiency: 0.4860
  elementwise:
    kernel: 2.024us
    memory_efficiency: 0.9839
pascal:
  gemm:
    kernel: 4.597us
    memory_efficiency: 0.8564
    flops_efficiency: 0.7555
  attention:
    kernel: 20.635us
    memory_efficiency: 0.7129
    flops_efficiency: 0.4860
  elementwise:
    kernel: 2.024us
    memory_efficiency: 0.9839
