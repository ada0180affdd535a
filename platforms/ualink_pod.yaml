# A scale-up domain like UALink 1.0's: four racks of 72 accelerators, joined by 20 m of optics. It is no product.
# The lanes, the stations of four lanes, the 93 % efficiency and the switch's latency are the consortium's targets.
# All else is a guess, and the GPU is a B200. The link to the GPUs is called nvlink, as on every bundled platform.
version: 1
software: {generation: blackwell}
link_types:
  nvlink: {lanes: 4, lane_rate: 200Gb/s, payload: 256B, header: 19B, latency: 50ns, length: 2m, buffer: 64KiB,
           software_overhead: 522ns, load_overhead: 222ns,
           assumed: [latency, length, buffer, software_overhead, load_overhead]}
  optic: {lanes: 4, lane_rate: 200Gb/s, payload: 256B, header: 19B, latency: 100ns, length: 20m, buffer: 128KiB,
          software_overhead: 522ns, assumed: [latency, buffer, software_overhead]}
  pcie: {lanes: 16, symbol_rate: 32GT/s, encoding: 128b/130b, payload: 256B, header: 24B,
         latency: 100ns, software_overhead: 522ns, load_overhead: 420ns, assumed: [latency, software_overhead, load_overhead]}
  network: {lanes: 4, lane_rate: 100Gb/s, payload: 4096B, header: 26B, credit_unit: 64B, latency: 100ns,
            software_overhead: 2670ns, assumed: [latency, software_overhead]}
devices:
  gpu: {kind: gpu, product: b200, count: 4, ports: {nvlink: 8, pcie: 1}, memory: 191.50GB, workspace: 2GiB, multiprocessors: 148,
        memory_bandwidth: 7700GB/s, flops_16bit: 2250TFLOP/s, flops_8bit: 4500TFLOP/s, flops_4bit: 9000TFLOP/s,
        assumed: [ports, workspace]}
  # UALink 1.0 has no reduction in its switches.
  rack_switch: {kind: switch, count: 8, ports: 144, latency: 250ns, reduces: false, assumed: [count, ports]}
  pcie_switch: {kind: switch, count: 4, latency: 120ns, reduces: false, assumed: [latency]}
  cpu: {kind: cpu, latency: 200ns, memory_bandwidth: 240GB/s, assumed: [latency, memory_bandwidth]}
  nic: {kind: nic, count: 4, ports: {pcie: 1, network: 1}}
links:
  - {between: [gpu, rack_switch], type: nvlink}
  - {between: [gpu, pcie_switch], type: pcie, wiring: in_order}
  - {between: [nic, pcie_switch], type: pcie, wiring: in_order}
  - {between: [pcie_switch, cpu], type: pcie}
cluster:
  domain:
    switches: rack_switch
    nodes: 72
    second_level: {type: optic, ports: 144, switch: {latency: 250ns}}
  network: {topology: rail, type: network, ports: 64, switch: {latency: 250ns, assumed: [latency]}}
