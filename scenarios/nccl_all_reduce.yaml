# What all_reduce_perf would print on an HGX H100, with the algorithm left to NCCL.
# Try --set nodes=10, --set workload.algorithm=ring, --set workload.protocol=LL128 or --set stack=vllm.
# Expect: /runs/24/busbw_bytes_per_s is 480e9 within 3 %
version: 1
platform: hgx_h100
stack: nccl
workload: {kind: collective, op: all_reduce, size: 1KiB..16GiB*2}
