# The buffer that credits and PFC each need against the cable's length. Run with: icsim sweep pfc_vs_credits
# Two senders share one 400 Gb/s port, so the switch must hold both back and still keep that port busy.
# Credits need the BDP of that port's own cable, which is 1.02 MB at 2 km. PFC needs a whole round trip as headroom,
# and half of one more as the backlog that keeps the port busy while a resumed sender's data is on its way.
# Expect: /knees/2/knee_bytes is 1.02MB within 2 %
# Expect: /knees/5/knee_bytes is 1.6MB within 5 %
version: 1
platform:
  link_types:
    wire: {bandwidth: 400Gb/s, payload: 4096B, header: 82B, latency: 100ns, length: 2m,
           flow_control: pfc, pfc: {response: 57920B}}
  devices:
    gpu: {kind: gpu, count: 3}
    sw: {kind: switch, latency: 500ns}
  links: [{between: [gpu, sw], type: wire}]
workload:
  kind: transfers
  transfers: [{from: gpu0, to: gpu2, size: 400MB}, {from: gpu1, to: gpu2, size: 400MB}]
sweep:
  platform.link_types.wire.flow_control: [credit, pfc]
  platform.link_types.wire.length: [2m, 100m, 2km]
  platform.link_types.wire.buffer: 16KiB..4MiB*2
