# These scenarios hold every kind of map once, so that reading them shows the parser's keys.
platform:
  software: {generation: hopper}
  power: {node: 1kW}
  connections: {kind: queue_pairs}
  scale: {alpha: 1}
  link_types:
    wire: {lanes: 4, lane_rate: 25Gb/s, latency: 1us, buffer: 2xBDP}
    paused: {bandwidth: 100Gb/s, flow_control: pfc, pfc: {xoff: 1MB}}
  devices:
    gpu: {kind: gpu, count: 2}
    sw: {kind: switch}
    cpu: {kind: cpu}
    nic: {kind: nic, initiator: gpu}
  links:
    - {between: [[gpu0..1, cpu, nic], sw], type: wire}
  cluster:
    domain: {switches: sw, nodes: 1, second_level: {type: wire, ports: 8, switch: {latency: 1us}}}
    network: {topology: rail, type: wire, switch: {latency: 1us}, congestion_control: dcqcn, dcqcn: {g: 0.1}}
nodes: 2
knee: {metric: time}
path: {threshold: 1MiB}
events:
  - {at: 1us, link: [gpu0, sw], state: up, outage: 1us}
workload:
  kind: transfers
  transfers:
    - {from: gpu0, to: gpu1, size: 1MB, rate: 1GB/s, reads: {size: 64B}}
