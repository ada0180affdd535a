# A TPU v4 slice: hosts of 4 chips, with six links from each chip into a 3D torus. 16 nodes are a 4 x 4 x 4 cube.
# Values are published unless listed under `assumed`.
version: 1
link_types:
  # The chip-to-chip link, under the name that it has on every bundled platform.
  nvlink: {bandwidth: 50GB/s, payload: 256B, header: 0B, latency: 100ns, buffer: 32KiB, virtual_channels: 2,
           software_overhead: 722ns, assumed: [payload, header, latency, buffer, virtual_channels, software_overhead]}
  pcie: {lanes: 16, symbol_rate: 8GT/s, encoding: 128b/130b, payload: 256B, header: 24B,
         latency: 100ns, software_overhead: 522ns, assumed: [latency, software_overhead]}
devices:
  gpu: {kind: gpu, count: 4, ports: {nvlink: 6, pcie: 1}, latency: 100ns, memory: 32GiB, workspace: 2GiB,
        memory_bandwidth: 1200GB/s, flops_16bit: 275TFLOP/s, assumed: [latency, workspace]}
  cpu: {kind: cpu, count: 1, latency: 200ns, staging_latency: 5us, assumed: [latency, staging_latency]}
links:
  - {between: [gpu, cpu], type: pcie}
cluster:
  nodes: 16
  network: {topology: torus, type: nvlink, dimensions: 3}
