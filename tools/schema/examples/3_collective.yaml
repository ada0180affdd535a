platform: hgx_h100
workload: {kind: collective, op: all_to_all, size: 1KiB..4KiB*2, skew: 1}
