# A buffer smaller than the bandwidth-delay product (20 GB/s x 500 ns = 10 KB).
# The link sends for 300 ns and stalls for 200 ns in turn: 60 % efficiency.
# With --set platform.link_types.wire.buffer=16KB it never stalls.
# Expect: /runs/0/time_s is 500us within 0.1 %
version: 1
platform:
  name: one wire
  link_types:
    # The round trip is 2 x 249.6 ns and one packet of 0.8 ns.
    wire: {bandwidth: 20GB/s, latency: 249.6ns, buffer: 6KB, payload: 16B, header: 0B}
  devices:
    gpu0: {kind: gpu}
    gpu1: {kind: gpu}
  links:
    - {between: [gpu0, gpu1], type: wire}
workload:
  kind: transfers
  transfers:
    - {from: gpu0, to: gpu1, size: 6MB}
