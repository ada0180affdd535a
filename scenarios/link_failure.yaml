# One of gpu0's 18 NVLinks is dead from the start. A ring is as slow as its slowest GPU, so the all-reduce takes
# 14 rounds of 0.822 us + 8 MiB x 288/256 / (17 x 25 GB/s), where a healthy board has 18.
# Expect: /runs/0/time_s is 322.4us within 0.5 %
version: 1
platform: hgx_h100
stack: ideal
events:
  - {at: 0s, link: [gpu0, nvswitch1], state: down, count: 1}
workload: {kind: collective, op: all_reduce, size: 64MiB}
