# A training job shares oversubscribed uplinks with another tenant's all-reduces, and an evaluation follows it.
# Remove the neighbour to see what it costs. The textbook is slower still, because its one ring uses one NIC a node.
# Expect: /runs/0/workloads/1/start_s is 100ms within 1 %
version: 1
platform:
  base: hgx_h100
  cluster: {network: {topology: fat_tree, nodes_per_leaf: 2, oversubscription: 4}}
nodes: 4
workload:
  kind: concurrent
  workloads:
    - {name: training, kind: llm, model: llama-3.1-8b, phase: train, batch: 16, context: 4096,
       parallel: {dp: 16}, gpus: [gpu0..7, gpu16..23]}
    - {name: neighbour, at: 100ms, kind: collective, op: all_reduce, size: 1GiB, repeats: 40,
       gpus: [gpu8..15, gpu24..31]}
    - {name: evaluation, after: [training], kind: compute, time: 50ms, gpus: [gpu0..7]}
