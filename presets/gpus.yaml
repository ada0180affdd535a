# The GPUs that icsim import knows. Each is a platform, whose link types and GPU are copied. The first entry
# whose `names` are all in a product's name matches it; with no name, the first whose links or capability fit.
# Figures are published.
gh200:
  names: [GH200]
  capability: 90
  has_grace: true
  platform:
    base: hgx_h100
    link_types:
      c2c: {bandwidth: 450GB/s, payload: 256B, header: 32B, latency: 100ns, software_overhead: 522ns,
            assumed: [payload, header, latency, software_overhead]}
      socket: {bandwidth: 100GB/s, assumed: [bandwidth, payload, header, latency]}
    devices: {gpu: {memory: 96GB, memory_bandwidth: 4000GB/s}}
gb200: {names: [GB200], capability: 100, has_grace: true, platform: gb200_nvl72}
gb300: {names: [GB300], capability: 103, has_grace: true, platform: {base: gb200_nvl72, devices: {gpu: {memory: 279GB}}}}
p100: {names: [P100], capability: 60, platform: dgx1_p100}
v100: {names: [V100], capability: 70, platform: dgx1_v100}
a100: {names: [A100, SXM], capability: 80, platform: dgx_a100}
a100_pcie: {names: [A100], capability: 80, is_card: true, platform: {base: dgx_a100, devices: {gpu: {memory_bandwidth: 1935GB/s}}}}
h100_pcie:
  names: [H100, PCIe]
  is_card: true
  platform:
    base: hgx_h100
    devices: {gpu: {memory_bandwidth: 2000GB/s, flops_16bit: 756TFLOP/s, flops_8bit: 1513TFLOP/s}}
h100: {names: [H100], capability: 90, platform: hgx_h100}
h200: {names: [H200], capability: 90, platform: hgx_h200}
h800: {names: [H800], capability: 90, platform: hgx_h800}
b200: {names: [B200], capability: 100, platform: hgx_b200}
b300: {names: [B300], capability: 103, platform: {base: hgx_b200, devices: {gpu: {memory: 270GB}}}}
