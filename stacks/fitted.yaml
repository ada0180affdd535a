# Fitted to measured collectives by scripts/fit.sh, which writes this file. docs/stacks.md explains each figure.
all:
  nccl:
    launch: 5.225us
    peer_latency: 0.165us
    contention: 0.1421
  ll:
    network_latency: 5.365us
    exposure: 0.4368
  ll128:
    network_latency: 5.106us
    exposure: 0.9798
  simple:
    latency: 1.102us
    network_latency: 17.627us
    exposure: 0.3130
  nvls:
    network_latency: 21.701us
    channel_rate: 26.11GB/s
    exposure: 1.0000
  send:
    latency: 1.239us
    network_latency: 11.508us
    exposure: 0.2513
    proxy_share: 1.0000
    efficiency: 0.9255
    network_rate: 25.51GB/s
volta:
  nccl:
    kernel: 4.723us
    copy_rate: 20.65GB/s
    link_efficiency: 1.0000
    network_efficiency: 0.9646
    jitter: 0.2861
  ll:
    latency: 0.105us
    channel_rate: 6.819GB/s
  ll128:
    latency: 1.840us
    channel_rate: 29.97GB/s
  simple:
    slice_cost: 1.875us
    channel_rate: 25.06GB/s
  nvls:
    latency: 14.193us
    slice_cost: 0.940us
    efficiency: 0.7847
  send:
    slice_cost: 2.025us
    channel_rate: 19.87GB/s
    setup: 1.360us
  direct:
    latency: 4.408us
    copy_rate: 937.9GB/s
ampere:
  nccl:
    kernel: 8.557us
    copy_rate: 12.01GB/s
    link_efficiency: 0.9446
    network_efficiency: 0.9149
    jitter: 0.4279
  ll:
    latency: 0.064us
    channel_rate: 4.533GB/s
  ll128:
    latency: 2.674us
    channel_rate: 56.42GB/s
  simple:
    slice_cost: 7.410us
    channel_rate: 25.38GB/s
  nvls:
    latency: 14.193us
    slice_cost: 0.940us
    efficiency: 0.7847
  send:
    slice_cost: 1.188us
    channel_rate: 12.81GB/s
    setup: 1.961us
  direct:
    latency: 4.315us
    copy_rate: 1007GB/s
hopper:
  nccl:
    kernel: 4.293us
    copy_rate: 18.37GB/s
    link_efficiency: 0.9809
    network_efficiency: 0.9870
    jitter: 0.2788
  ll:
    latency: 0.034us
    channel_rate: 7.828GB/s
  ll128:
    latency: 1.612us
    channel_rate: 17.46GB/s
  simple:
    slice_cost: 3.773us
    channel_rate: 41.73GB/s
  nvls:
    latency: 10.169us
    slice_cost: 1.044us
    efficiency: 0.8816
  send:
    slice_cost: 2.221us
    channel_rate: 23.19GB/s
    setup: 1.783us
  direct:
    latency: 3.343us
    copy_rate: 738.6GB/s
blackwell:
  nccl:
    kernel: 8.022us
    copy_rate: 35.39GB/s
    link_efficiency: 1.0000
    network_efficiency: 1.0000
    jitter: 0.5817
  ll:
    latency: 0.414us
    channel_rate: 9.443GB/s
  ll128:
    latency: 1.840us
    channel_rate: 29.97GB/s
  simple:
    slice_cost: 4.516us
    channel_rate: 36.29GB/s
  nvls:
    latency: 21.092us
    slice_cost: 0.952us
    efficiency: 0.7114
  send:
    slice_cost: 3.163us
    channel_rate: 27.44GB/s
    setup: 0.811us
  direct:
    latency: 6.169us
    copy_rate: 922.6GB/s
# Assumed to be like Volta: no curve was measured on it.
pascal:
  nccl:
    kernel: 4.723us
    copy_rate: 20.65GB/s
    link_efficiency: 1.0000
    network_efficiency: 0.9646
    jitter: 0.2861
  ll:
    latency: 0.105us
    channel_rate: 6.819GB/s
  ll128:
    latency: 1.840us
    channel_rate: 29.97GB/s
  simple:
    slice_cost: 1.875us
    channel_rate: 25.06GB/s
  nvls:
    latency: 14.193us
    slice_cost: 0.940us
    efficiency: 0.7847
  send:
    slice_cost: 2.025us
    channel_rate: 19.87GB/s
    setup: 1.360us
  direct:
    latency: 4.408us
    copy_rate: 937.9GB/s
