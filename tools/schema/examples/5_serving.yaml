platform: hgx_h100
workload:
  kind: serving
  requests: {count: 9, rate: 2/s, output: [1, 9]}
  deadline: {total: 1s}
  model:
    layers: 2
    hidden: 64
    totals: {copied: 1GB, copied_read: 1GB, context: 9, kv: 1MB, kv_read: 1MB, flops: 1e9}
plan:
  platforms:
    - {platform: hgx_h100, price: 1}
