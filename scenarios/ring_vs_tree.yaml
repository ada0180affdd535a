# Which all-reduce is faster on 8 H100s? Run with: icsim sweep scenarios/ring_vs_tree.yaml
# The tree has fewer rounds and the ring sends fewer bytes. They cross within 2 % of 680 KiB.
# Expect: /crossovers/0/size_bytes is 680KiB within 2 %
version: 1
platform:
  base: hgx_h100
  link_types:
    nvlink: {header: 0B}   # as in the closed form; with headers the crossover is 8/9 of this
stack: ideal
workload: {kind: collective, op: all_reduce, size: 1MiB}
sweep:
  workload.size: 4KiB..16MiB*2
  workload.algorithm: [ring, tree]
