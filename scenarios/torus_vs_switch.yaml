# All-to-all on 64 chips with six 50 GB/s ports each. Run with: icsim sweep scenarios/torus_vs_switch.yaml
# Through a switch it takes 63/64 x 4 MiB / 300 GB/s. On a 4 x 4 x 4 torus a byte crosses 3 links on average, so
# the busiest link needs 3 x 4 MiB / 300 GB/s = 41.9 us, and congestion adds to that.
# Expect: /runs/0/time_s is 13.76us within 2 %
# Expect: /runs/1/textbook_s is 41.94us within 2 %
version: 1
platform: &switch
  name: switch
  link_types: &types
    wire: {bandwidth: 50GB/s, latency: 50ns, buffer: 16KiB}
  devices:
    gpu: {kind: gpu, count: 64}
    sw: {kind: switch}
  links:
    - {between: [gpu, sw], type: wire, count: 6}
stack: ideal
workload: {kind: collective, op: all_to_all, size: 4MiB}
sweep:
  platform:
    - *switch
    - name: torus
      link_types: *types
      devices: {gpu: {kind: gpu, count: 64}}
      cluster: {network: {topology: torus, type: wire, shape: [4, 4, 4]}}
