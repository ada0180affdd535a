# ASTRA-sim's switch topology.
version: 1
platform:
  link_types: {wire: {bandwidth: 400GiB/s, latency: 936.25ns}}
  devices: {gpu: {kind: gpu, count: 1024}, sw: {kind: switch}}
  links: [{between: [gpu, sw], type: wire}]
stack: ideal
workload: {kind: collective, op: all_reduce, size: 1GiB}
