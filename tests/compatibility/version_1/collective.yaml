version: 1
platform: platform.yaml
stack: ideal
fidelity: analytic
nodes: 2
events: [{link: [gpu0, nvswitch0], state: down, count: 1}]
workload: {kind: collective, op: all_reduce, size: 1MiB, algorithm: ring, gpus: [gpu0, gpu1]}
