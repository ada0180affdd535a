version: 1
platform: platform.yaml
stack: ideal
fidelity: analytic
workload:
  kind: transfers
  transfers: [{from: gpu0, to: cpu0, size: 1MB, at: 1us, via: [pcie_switch0]}]
