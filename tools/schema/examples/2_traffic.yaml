platform:
  link_types:
    wire: {bandwidth: 1GB/s}
  devices:
    gpu: {kind: gpu, count: 4}
  cluster:
    network: {topology: torus, type: wire, shape: [2, 2]}
workload: {kind: traffic, pattern: incast, size: 1MB}
