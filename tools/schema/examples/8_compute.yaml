platform: hgx_h100
workload: {kind: compute, gpus: [gpu0..3], time: 1ms}
