# How small can a buffer be? Run with: icsim sweep scenarios/buffer_vs_bdp.yaml
# Efficiency follows min(1, buffer / BDP), so the knee is within 1 % of the BDP: 20 GB/s x 500 ns = 10 KB.
# Expect: /knees/0/knee_bytes is 10KB within 1 %
version: 1
platform:
  name: one wire
  link_types:
    # The round trip is 2 x 249.6 ns and one packet of 0.8 ns.
    wire: {bandwidth: 20GB/s, latency: 249.6ns, buffer: 6KB, payload: 16B, header: 0B}
  devices:
    gpu: {kind: gpu, count: 2}
  links:
    - {between: [gpu0, gpu1], type: wire}
workload:
  kind: transfers
  transfers:
    - {from: gpu0, to: gpu1, size: 6MB}
sweep:
  platform.link_types.wire.buffer: 2KB..20KB+2KB
