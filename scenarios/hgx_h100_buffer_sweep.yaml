# The NVLink buffer that an 80 MiB all-reduce needs. Run with: icsim sweep scenarios/hgx_h100_buffer_sweep.yaml
# The knee is within a packet of the BDP into an NVSwitch: 25 GB/s x 311.5 ns = 7.8 KB, at the assumed latencies.
# Expect: /knees/0/knee_bytes is 7788B within 3.7 %
version: 1
platform: hgx_h100
stack: ideal
workload: {kind: collective, op: all_reduce, size: 80MiB, algorithm: ring}
sweep:
  platform.link_types.nvlink.buffer: [1KiB, 2KiB, 3KiB, 4KiB, 6KiB, 8KiB, 12KiB, 16KiB]
