# scripts/fit.sh writes this file. It has fitted 70 parameters to measured collectives, and docs/stacks.md
# explains each. No measurement bears on a figure marked as assumed: it is the nearest measured generation's,
# or else a first guess.
all:
  nccl:
    launch: 5.229us
    peer_latency: 0.177us
  ll:
    network_latency: 3.736us
    slice_cost: 0.307us
  ll128:
    latency: 0.242us
    network_latency: 2.669us
  simple:
    latency: 1.696us
    network_latency: 9.963us
  nvls:
    network_latency: 7.308us
    slice_cost: 1.038us
    efficiency: 0.8010
  send:
    latency: 1.452us
    network_latency: 5.019us
    efficiency: 0.9269
    network_rate: 26.21GB/s
  pat:
    piece_cost: 2.800us   # assumed
pascal:
  nccl:
    kernel: 3.805us   # assumed
    copy_rate: 10.64GB/s   # assumed
    link_efficiency: 0.9328   # assumed
    network_efficiency: 0.9522   # assumed
  ll:
    latency: 0.144us   # assumed
    channel_rate: 4.044GB/s   # assumed
  ll128:
    slice_cost: 4.145us   # assumed
    channel_rate: 13.09GB/s   # assumed
  simple:
    slice_cost: 1.295us   # assumed
    channel_rate: 29.02GB/s   # assumed
  nvls:
    latency: 7.546us   # assumed
    channel_rate: 35.26GB/s   # assumed
  send:
    slice_cost: 0.939us   # assumed
    channel_rate: 12.6GB/s   # assumed
    setup: 1.611us   # assumed
  direct:
    latency: 4.288us   # assumed
    copy_rate: 1685GB/s   # assumed
  multimem:
    latency: 8.169us   # assumed
volta:
  nccl:
    kernel: 3.805us
    copy_rate: 10.64GB/s   # assumed
    link_efficiency: 0.9328
    network_efficiency: 0.9522   # assumed
  ll:
    latency: 0.144us   # assumed
    channel_rate: 4.044GB/s   # assumed
  ll128:
    slice_cost: 4.145us   # assumed
    channel_rate: 13.09GB/s   # assumed
  simple:
    slice_cost: 1.295us
    channel_rate: 29.02GB/s
  nvls:
    latency: 7.546us   # assumed
    channel_rate: 35.26GB/s   # assumed
  send:
    slice_cost: 0.939us   # assumed
    channel_rate: 12.6GB/s   # assumed
    setup: 1.611us   # assumed
  direct:
    latency: 4.288us   # assumed
    copy_rate: 1685GB/s   # assumed
  multimem:
    latency: 8.169us   # assumed
ampere:
  nccl:
    kernel: 7.898us
    copy_rate: 10.64GB/s
    link_efficiency: 0.8627
    network_efficiency: 0.9522
  ll:
    latency: 0.144us
    channel_rate: 4.044GB/s
  ll128:
    slice_cost: 4.145us
    channel_rate: 13.09GB/s
  simple:
    slice_cost: 8.860us
    channel_rate: 28.57GB/s
  nvls:
    latency: 7.546us   # assumed
    channel_rate: 35.26GB/s   # assumed
  send:
    slice_cost: 0.939us
    channel_rate: 12.6GB/s
    setup: 1.611us
  direct:
    latency: 4.288us
    copy_rate: 1685GB/s
  multimem:
    latency: 8.169us   # assumed
hopper:
  nccl:
    kernel: 3.868us
    copy_rate: 17.24GB/s
    link_efficiency: 0.9054
    network_efficiency: 0.9811
  ll:
    latency: 0.088us
    channel_rate: 7.57GB/s
  ll128:
    slice_cost: 4.923us
    channel_rate: 21.34GB/s
  simple:
    slice_cost: 4.466us
    channel_rate: 49.58GB/s
  nvls:
    latency: 7.546us
    channel_rate: 35.26GB/s
  send:
    slice_cost: 1.296us
    channel_rate: 22.61GB/s
    setup: 1.473us
  direct:
    latency: 3.415us
    copy_rate: 1258GB/s
  multimem:
    latency: 8.169us
blackwell:
  nccl:
    kernel: 7.381us
    copy_rate: 26.94GB/s
    link_efficiency: 0.9418
    network_efficiency: 0.9161
  ll:
    latency: 0.492us
    channel_rate: 8.61GB/s
  ll128:
    slice_cost: 1.414us
    channel_rate: 19.3GB/s
  simple:
    slice_cost: 5.075us
    channel_rate: 36.69GB/s
  nvls:
    latency: 19.892us
    channel_rate: 25GB/s
  send:
    slice_cost: 1.970us
    channel_rate: 25.67GB/s
    setup: 0.727us
  direct:
    latency: 6.212us
    copy_rate: 1417GB/s
  multimem:
    latency: 12.315us
