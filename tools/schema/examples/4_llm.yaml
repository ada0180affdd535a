platform: hgx_h100
workload:
  kind: llm
  phase: train
  batch: 8
  context: 16
  parallel: {tp: 2, ep: 2, pp: 2, virtual_stages: 2}
  routing: {kind: zipf, exponent: 1}
  measured: {all_reduce: 1us}
  model:
    layers: 4
    hidden: 64
    heads: 4
    head_size: 16
    feed_forward: 64
    vocabulary: 100
    experts: {count: 4, per_token: 2}
    tables: {size: 1MB, rows_per_token: 2, row: 64B}
    latent: {kv_rank: 8, rope_size: 8, value_size: 8}
    window: {size: 8}
