# What CUDA adds to a copy, which icsim validate compares with bandwidth tests. The first three are measured, in
# examples/h100_probe.json. The rest are assumed.
all:
  copy: {to_device: 2.1us, to_host: 1.2us, both_ways: 2.4us, peer: 2.1us, staged: 10us, read_efficiency: 1,
         staged_efficiency: 0.7}
