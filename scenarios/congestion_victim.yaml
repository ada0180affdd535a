# Congestion spreads. Three GPUs flood gpu4, so packets for it fill the buffer of the link between the two
# switches. The transfer from gpu1 to gpu5 never goes near gpu4, but it needs that link's credit.
# Alone it would take 10 MB / 25 GB/s = 400 us. It takes turns with gpu0, which gets a third of gpu4's link.
# Expect: /runs/0/transfers/3/finish_s is 1.2ms within 1 %
# Expect: /runs/0/victims/0/lost_s is 800us within 1 %
version: 1
platform:
  name: two switches
  link_types:
    wire: {bandwidth: 25GB/s, latency: 200ns, buffer: 32KiB, payload: 1KiB}
  devices:
    gpu: {kind: gpu, count: 6}
    left: {kind: switch}
    right: {kind: switch}
  links:
    - {between: [gpu0..1, left], type: wire}
    - {between: [gpu2..5, right], type: wire}
    - {between: [left, right], type: wire, bandwidth: 50GB/s}
workload:
  kind: transfers
  transfers:
    - {from: gpu0, to: gpu4, size: 20MB}
    - {from: gpu2, to: gpu4, size: 20MB}
    - {from: gpu3, to: gpu4, size: 20MB}
    - {from: gpu1, to: gpu5, size: 10MB}
