# A three-level fat tree as htsim builds it, with 15 packets of buffer a port and one hashed path a flow.
version: 1
platform:
  link_types:
    wire: {bandwidth: 100Gb/s, latency: 1us, payload: 4096B, header: 64B, buffer: 62400B}
  devices:
    gpu0: {kind: gpu}
  cluster:
    network: {topology: fat_tree, type: wire, ports: 8, switch: {multipath: hash}}
nodes: 128
workload: {kind: traffic, pattern: permutation, size: 20MB}
