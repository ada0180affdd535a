version: 1
platform: hgx_h100
stack: ideal
workload: {kind: collective, op: all_reduce, size: 4GiB}
