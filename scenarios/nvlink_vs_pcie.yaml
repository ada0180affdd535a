# Two paths between two GPUs. Run with: icsim sweep scenarios/nvlink_vs_pcie.yaml
# The figures are fictional, to make a crossover: the fast path costs 50 us to start. On real boards NVLink
# starts sooner too, and always wins. They cross at 50 us / (1 / 5 GB/s - 1 / 20 GB/s).
# Expect: /crossovers/0/size_bytes is 333333B within 0.2 %
version: 1
platform:
  name: two paths
  link_types:
    nvlink: {bandwidth: 20GB/s, latency: 50us}
    pcie: {bandwidth: 5GB/s}
  devices:
    gpu: {kind: gpu, count: 2}
  links:
    - {between: [gpu0, gpu1], type: nvlink}
    - {between: [gpu0, gpu1], type: pcie}
workload:
  kind: transfers
  transfers:
    - {from: gpu0, to: gpu1, size: 512KiB}
sweep:
  workload.transfers.0.size: 16KiB..16MiB*2
  path: [nvlink, pcie]
