# What CUDA adds to a copy, which icsim validate compares with bandwidth tests. The first three and the plain read's
# efficiency are from the probe on one H100. The rest are assumed.
all:
  copy: {to_device: 2.1us, to_host: 1.2us, both_ways: 2.4us, peer: 2.1us, staged: 15us, read_efficiency: 1,
         staged_efficiency: 0.7, to_device_efficiency: 1, to_host_efficiency: 1, memory_read_efficiency: 0.92, network: 1us}
  # InfiniBand's plug-in is no limit on LL. The presets of other networks have figures of their own.
  network: {ll_rate: 10000GB/s}
