platform: hgx_h100
workload:
  kind: concurrent
  workloads:
    - {kind: collective, op: broadcast, size: 1MB, root: 1, at: 1us}
