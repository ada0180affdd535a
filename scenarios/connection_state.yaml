# Queue pairs for 192 hosts need 6 MB in a NIC that caches 256 KiB, so 95.8 % of messages miss at both NICs, at 1 us each.
# Unified Bus needs 11 KB. A message between neighbours takes 3.76 us without a miss.
# Expect: /runs/0/time_s is 5.676us within 1 %
# Expect: /runs/1/time_s is 3.76us within 1 %
version: 1
platform: {base: hgx_h100, connections: {kind: queue_pairs}}
nodes: 192
stack: ideal
workload: {kind: collective, op: send_recv, size: 64B, gpus: [gpu0, gpu8]}
sweep: {platform.connections.kind: [queue_pairs, unified_bus]}
