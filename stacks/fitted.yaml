# scripts/fit.sh writes this file. It has fitted 70 parameters to measured collectives, and docs/stacks.md
# explains each. No measurement bears on a figure marked as assumed: it is the nearest measured generation's,
# or else a first guess.
all:
  nccl:
    launch: 5.244us
    peer_latency: 0.175us
  ll:
    network_latency: 5.103us
    slice_cost: 0.277us
  ll128:
    latency: 0.242us
    network_latency: 2.667us
  simple:
    latency: 1.681us
    network_latency: 9.920us
  nvls:
    network_latency: 7.315us
    slice_cost: 1.037us
    efficiency: 0.8010
  send:
    latency: 1.425us
    network_latency: 9.118us
    efficiency: 0.9212
    network_rate: 26.24GB/s
  pat:
    piece_cost: 2.800us   # assumed
pascal:
  nccl:
    kernel: 3.810us   # assumed
    copy_rate: 10.65GB/s   # assumed
    link_efficiency: 0.9327   # assumed
    network_efficiency: 0.9405   # assumed
  ll:
    latency: 0.103us   # assumed
    channel_rate: 4.039GB/s   # assumed
  ll128:
    slice_cost: 4.140us   # assumed
    channel_rate: 13.2GB/s   # assumed
  simple:
    slice_cost: 1.300us   # assumed
    channel_rate: 29.02GB/s   # assumed
  nvls:
    latency: 7.516us   # assumed
    channel_rate: 35.26GB/s   # assumed
  send:
    slice_cost: 0.987us   # assumed
    channel_rate: 12.57GB/s   # assumed
    setup: 1.708us   # assumed
  direct:
    latency: 4.290us   # assumed
    copy_rate: 1704GB/s   # assumed
  multimem:
    latency: 8.169us   # assumed
volta:
  nccl:
    kernel: 3.810us
    copy_rate: 10.65GB/s   # assumed
    link_efficiency: 0.9327
    network_efficiency: 0.9405   # assumed
  ll:
    latency: 0.103us   # assumed
    channel_rate: 4.039GB/s   # assumed
  ll128:
    slice_cost: 4.140us   # assumed
    channel_rate: 13.2GB/s   # assumed
  simple:
    slice_cost: 1.300us
    channel_rate: 29.02GB/s
  nvls:
    latency: 7.516us   # assumed
    channel_rate: 35.26GB/s   # assumed
  send:
    slice_cost: 0.987us   # assumed
    channel_rate: 12.57GB/s   # assumed
    setup: 1.708us   # assumed
  direct:
    latency: 4.290us   # assumed
    copy_rate: 1704GB/s   # assumed
  multimem:
    latency: 8.169us   # assumed
ampere:
  nccl:
    kernel: 8.005us
    copy_rate: 10.65GB/s
    link_efficiency: 0.8607
    network_efficiency: 0.9405
  ll:
    latency: 0.103us
    channel_rate: 4.039GB/s
  ll128:
    slice_cost: 4.140us
    channel_rate: 13.2GB/s
  simple:
    slice_cost: 8.943us
    channel_rate: 29.8GB/s
  nvls:
    latency: 7.516us   # assumed
    channel_rate: 35.26GB/s   # assumed
  send:
    slice_cost: 0.987us
    channel_rate: 12.57GB/s
    setup: 1.708us
  direct:
    latency: 4.290us
    copy_rate: 1704GB/s
  multimem:
    latency: 8.169us   # assumed
hopper:
  nccl:
    kernel: 3.922us
    copy_rate: 17.25GB/s
    link_efficiency: 0.9057
    network_efficiency: 0.9817
  ll:
    latency: 0.080us
    channel_rate: 7.678GB/s
  ll128:
    slice_cost: 4.911us
    channel_rate: 21.29GB/s
  simple:
    slice_cost: 4.451us
    channel_rate: 49.3GB/s
  nvls:
    latency: 7.516us
    channel_rate: 35.26GB/s
  send:
    slice_cost: 1.233us
    channel_rate: 22.39GB/s
    setup: 1.469us
  direct:
    latency: 3.416us
    copy_rate: 1257GB/s
  multimem:
    latency: 8.169us
blackwell:
  nccl:
    kernel: 7.417us
    copy_rate: 26.96GB/s
    link_efficiency: 0.9417
    network_efficiency: 0.9162
  ll:
    latency: 0.488us
    channel_rate: 8.581GB/s
  ll128:
    slice_cost: 1.414us
    channel_rate: 19.31GB/s
  simple:
    slice_cost: 5.070us
    channel_rate: 36.67GB/s
  nvls:
    latency: 19.881us
    channel_rate: 24.99GB/s
  send:
    slice_cost: 1.962us
    channel_rate: 25.66GB/s
    setup: 0.728us
  direct:
    latency: 6.215us
    copy_rate: 1417GB/s
  multimem:
    latency: 12.315us
