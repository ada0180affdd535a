# Hashed routes (ECMP) against spraying and adaptive routing, under a training step. Run with: icsim sweep load_balancing
# Each node has a leaf of its own with eight uplinks, which the gradients cross. A hash puts some queue pairs on the
# same uplink, so each setting runs with several seeds, and the report gives their spread.
# Expect: /runs/0/memory_by_stage/0/weights_bytes is 2.008GB within 1 %
version: 1
platform:
  base: hgx_h100
  cluster: {network: {topology: fat_tree, nodes_per_leaf: 1, preset: roce}}
nodes: 2
workload: {kind: llm, model: llama-3.1-8b, phase: train, batch: 2, micro_batch: 1, context: 2048, parallel: {tp: 8, dp: 2}}
sweep:
  platform.cluster.network:
    - {queue_pairs: 1}
    - {queue_pairs: 2}
    - {queue_pairs: 4}
    - {queue_pairs: 16}
    - {switch: {multipath: spray}}
    - {switch: {multipath: adaptive}}
  platform.cluster.network.seed: [1, 2, 3]
