# A GPU reads 20 GB from a memory pool in pieces of 256 B, with a round trip of 7.52 us. 128 outstanding reads reach
# 4.36 GB/s, and it takes 1,469 to fill the path's 50 GB/s. The GPU's own memory is a device too, to compare with:
# --set workload.transfers.0.from=hbm
# Expect: /runs/0/time_s is 4.58984s within 1 %
# Expect: /runs/3/time_s is 0.4s within 1 %
version: 1
platform:
  link_types:
    fabric: {bandwidth: 50GB/s, latency: 3.76us}
    stack: {bandwidth: 3350GB/s, latency: 0.5us, payload: 4KiB}
  devices: {gpu0: {kind: gpu}, pool: {kind: cpu}, hbm: {kind: cpu}}
  links: [{between: [gpu0, pool], type: fabric}, {between: [gpu0, hbm], type: stack}]
workload:
  kind: transfers
  transfers: [{from: pool, to: gpu0, size: 20GB, reads: {size: 256B, window: 128}}]
sweep: {workload.transfers.0.reads.window: [128, 512, 1469, 4096]}
