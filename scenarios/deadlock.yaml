# A credit deadlock. Four switches form a ring and every transfer goes two hops clockwise, so each link's buffer
# fills with packets that wait for the next link. With --set platform.link_types.wire.virtual_channels=2 it ends.
# Expect: exit 3
version: 1
platform:
  name: ring of switches
  link_types:
    wire: {bandwidth: 25GB/s, latency: 200ns, buffer: 4KiB, payload: 1KiB}
  devices:
    gpu: {kind: gpu, count: 4}
    sw: {kind: switch, count: 4}
  links:
    - {between: [gpu, sw], type: wire, wiring: in_order}
    - {between: [sw, sw], type: wire, wiring: ring}
workload:
  kind: transfers
  transfers:
    - {from: gpu0, to: gpu2, size: 1MB, via: [sw1]}
    - {from: gpu1, to: gpu3, size: 1MB, via: [sw2]}
    - {from: gpu2, to: gpu0, size: 1MB, via: [sw3]}
    - {from: gpu3, to: gpu1, size: 1MB, via: [sw0]}
