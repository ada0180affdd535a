# A read of 64 B from another host's memory, by who starts it. Software and completion take 115 ns at each end, the bus
# 250 ns a crossing, a NIC 9 cycles at 322 MHz, the wire 100 ns and DRAM 30 ns. A CPU proxy adds three control crossings.
# Expect: /runs/0/time_s is 2221.8ns within 0.1 %
# Expect: /runs/2/time_s is 1571.8ns within 0.1 %
version: 1
platform:
  link_types:
    near_bus: {bandwidth: 1TB/s, latency: 250ns}
    far_bus: {bandwidth: 1TB/s, latency: 250ns}
    wire: {bandwidth: 1TB/s, latency: 100ns, software_overhead: 115ns}
  devices:
    reader: {kind: gpu}
    nic: {kind: nic, count: 2, latency: 27.95ns, initiator: cpu_proxy, doorbell: 150ns}
    memory: {kind: cpu, latency: 30ns}
  links:
    - {between: [reader, nic0], type: near_bus}
    - {between: [nic0, nic1], type: wire}
    - {between: [nic1, memory], type: far_bus}
workload:
  kind: transfers
  transfers: [{from: memory, to: reader, size: 64B, reads: {size: 64B}}]
sweep: {platform.devices.nic.initiator: [cpu_proxy, gpu, nic]}
