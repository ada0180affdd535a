platform: hgx_h100
workload: {kind: trace, files: ../../../examples/trace}
