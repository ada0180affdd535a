# Two jobs like llama_70b_training, on alternate nodes of one fabric.
version: 1
platform: hgx_h100
nodes: 16
workload:
  kind: concurrent
  workloads:
    - &job
      name: even
      gpus: [gpu0..7, gpu16..23, gpu32..39, gpu48..55, gpu64..71, gpu80..87, gpu96..103, gpu112..119]
      kind: llm
      model: llama-3.1-70b
      phase: train
      batch: 128
      micro_batch: 1
      context: 8192
      parallel: {tp: 4, cp: 2, pp: 4, dp: 2, virtual_stages: 5, sequence: true}
    - <<: *job
      name: odd
      gpus: [gpu8..15, gpu24..31, gpu40..47, gpu56..63, gpu72..79, gpu88..95, gpu104..111, gpu120..127]
