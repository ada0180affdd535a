# The kinds of network that `cluster.network.preset` names. `link` goes into the network's link type, which keeps its
# rate, `network` into the network itself, and `software` into the platform's figures of the stacks. Each software_overhead
# and ll_rate is fitted, and scripts/fit.sh prints those of the last three.
infiniband:
  link: {payload: 4096B, header: 26B, flow_control: credit, credit_unit: 64B, latency: 100ns, software_overhead: 2670ns,
         assumed: [latency]}
  network: {switch: {multipath: stripe}}
# RoCE v2 over IPv4, with the gap and the preamble in its header. The response is SONiC's allowance at 400 Gb/s, and the
# buffer about a port's share of a Tomahawk 5.
roce:
  link: {payload: 4096B, header: 82B, flow_control: pfc, pfc: {response: 57920B}, buffer: 1MiB, latency: 100ns,
         software_overhead: 4.28us, assumed: [buffer, latency]}
  network: {switch: {latency: 500ns, multipath: hash, assumed: [latency]}}
# EFA may drop packets, and sends each on one of the paths that it finds quickest. Credits and adaptive routing stand in.
efa:
  link: {payload: 8192B, header: 100B, flow_control: credit, credit_unit: 64B, latency: 100ns, software_overhead: 29.7us,
         assumed: [payload, header, flow_control, credit_unit, latency]}
  network: {switch: {latency: 500ns, multipath: adaptive, assumed: [latency, multipath]}}
  software: {network: {ll_rate: 1.61GB/s}}
# Slingshot's dragonfly is built as a fat tree here.
slingshot:
  link: {payload: 2048B, header: 62B, flow_control: credit, credit_unit: 64B, latency: 100ns, software_overhead: 1.5us,
         assumed: [payload, header, credit_unit, latency]}
  network: {switch: {latency: 350ns, multipath: adaptive, assumed: [latency]}}
  software: {network: {ll_rate: 0.823GB/s}}
