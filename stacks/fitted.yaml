# Fitted to measured collectives by scripts/fit.sh, which writes this file. docs/stacks.md explains each figure.
all:
  nccl:
    launch: 5.226us
    contention: 0.1673
  ll:
    network_latency: 5.257us
    exposure: 0.3858
  ll128:
    network_latency: 5.094us
    exposure: 0.9269
  simple:
    latency: 0.689us
    network_latency: 21.904us
    exposure: 0.2800
  nvls:
    network_latency: 20.527us
    channel_rate: 23.8GB/s
    exposure: 0.9282
  send:
    latency: 0.836us
    network_latency: 10.788us
    exposure: 0.6039
    proxy_share: 0.9885
    efficiency: 0.9250
    network_rate: 25.54GB/s
  direct:
    peer_latency: 0.125us
volta:
  nccl:
    kernel: 4.310us
    copy_rate: 25.43GB/s
    link_efficiency: 0.9771
    network_efficiency: 0.9500
    jitter: 0.1953
  ll:
    latency: 0.108us
    channel_rate: 6.05GB/s
  ll128:
    latency: 1.345us
    channel_rate: 25.91GB/s
  simple:
    slice_cost: 1.897us
    channel_rate: 23.21GB/s
  nvls:
    latency: 13.967us
    slice_cost: 5.587us
    efficiency: 0.7501
  send:
    slice_cost: 1.556us
    channel_rate: 21.36GB/s
    setup: 1.167us
  direct:
    latency: 4.274us
    copy_rate: 1169GB/s
ampere:
  nccl:
    kernel: 9.347us
    copy_rate: 12.14GB/s
    link_efficiency: 0.9429
    network_efficiency: 0.9142
    jitter: 0.4488
  ll:
    latency: 0.028us
    channel_rate: 4.181GB/s
  ll128:
    latency: 2.682us
    channel_rate: 56.71GB/s
  simple:
    slice_cost: 7.779us
    channel_rate: 30.87GB/s
  nvls:
    latency: 13.967us
    slice_cost: 5.587us
    efficiency: 0.7501
  send:
    slice_cost: 0.687us
    channel_rate: 26.27GB/s
    setup: 2.239us
  direct:
    latency: 4.389us
    copy_rate: 1048GB/s
hopper:
  nccl:
    kernel: 4.822us
    copy_rate: 20.15GB/s
    link_efficiency: 0.9903
    network_efficiency: 0.9875
    jitter: 0.2489
  ll:
    latency: 0.014us
    channel_rate: 6.912GB/s
  ll128:
    latency: 1.647us
    channel_rate: 16.9GB/s
  simple:
    slice_cost: 3.642us
    channel_rate: 36.26GB/s
  nvls:
    latency: 10.001us
    slice_cost: 5.560us
    efficiency: 0.9009
  send:
    slice_cost: 0.952us
    channel_rate: 22.53GB/s
    setup: 1.805us
  direct:
    latency: 3.397us
    copy_rate: 740GB/s
blackwell:
  nccl:
    kernel: 8.461us
    copy_rate: 32.08GB/s
    link_efficiency: 0.9860
    network_efficiency: 0.8870
    jitter: 0.5722
  ll:
    latency: 0.371us
    channel_rate: 7.144GB/s
  ll128:
    latency: 1.345us
    channel_rate: 25.91GB/s
  simple:
    slice_cost: 4.761us
    channel_rate: 48.45GB/s
  nvls:
    latency: 28.655us
    slice_cost: 5.721us
    efficiency: 0.6921
  send:
    slice_cost: 2.556us
    channel_rate: 26.55GB/s
    setup: 0.712us
  direct:
    latency: 6.249us
    copy_rate: 943.7GB/s
# Assumed to be like Volta: no curve was measured on it.
pascal:
  nccl:
    kernel: 4.310us
    copy_rate: 25.43GB/s
    link_efficiency: 0.9771
    network_efficiency: 0.9500
    jitter: 0.1953
  ll:
    latency: 0.108us
    channel_rate: 6.05GB/s
  ll128:
    latency: 1.345us
    channel_rate: 25.91GB/s
  simple:
    slice_cost: 1.897us
    channel_rate: 23.21GB/s
  nvls:
    latency: 13.967us
    slice_cost: 5.587us
    efficiency: 0.7501
  send:
    slice_cost: 1.556us
    channel_rate: 21.36GB/s
    setup: 1.167us
  direct:
    latency: 4.274us
    copy_rate: 1169GB/s
