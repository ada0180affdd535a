# scripts/fit.sh writes this file. It has fitted 70 parameters to measured collectives, and docs/stacks.md
# explains each. No measurement bears on a figure marked as assumed: it is the nearest measured generation's,
# or else a first guess.
all:
  nccl:
    launch: 5.238us
    peer_latency: 0.175us
  ll:
    network_latency: 5.119us
    slice_cost: 0.276us
  ll128:
    latency: 0.242us
    network_latency: 2.667us
  simple:
    latency: 1.682us
    network_latency: 9.920us
  nvls:
    network_latency: 7.315us
    slice_cost: 1.037us
    efficiency: 0.8010
  send:
    latency: 1.425us
    network_latency: 9.121us
    efficiency: 0.9212
    network_rate: 26.24GB/s
  pat:
    piece_cost: 2.800us   # assumed
pascal:
  nccl:
    kernel: 3.813us   # assumed
    copy_rate: 10.65GB/s   # assumed
    link_efficiency: 0.9327   # assumed
    network_efficiency: 0.9406   # assumed
  ll:
    latency: 0.103us   # assumed
    channel_rate: 4.037GB/s   # assumed
  ll128:
    slice_cost: 4.141us   # assumed
    channel_rate: 13.2GB/s   # assumed
  simple:
    slice_cost: 1.302us   # assumed
    channel_rate: 28.99GB/s   # assumed
  nvls:
    latency: 7.515us   # assumed
    channel_rate: 35.26GB/s   # assumed
  send:
    slice_cost: 0.987us   # assumed
    channel_rate: 12.56GB/s   # assumed
    setup: 1.699us   # assumed
  direct:
    latency: 4.290us   # assumed
    copy_rate: 1704GB/s   # assumed
  multimem:
    latency: 8.169us   # assumed
volta:
  nccl:
    kernel: 3.813us
    copy_rate: 10.65GB/s   # assumed
    link_efficiency: 0.9327
    network_efficiency: 0.9406   # assumed
  ll:
    latency: 0.103us   # assumed
    channel_rate: 4.037GB/s   # assumed
  ll128:
    slice_cost: 4.141us   # assumed
    channel_rate: 13.2GB/s   # assumed
  simple:
    slice_cost: 1.302us
    channel_rate: 28.99GB/s
  nvls:
    latency: 7.515us   # assumed
    channel_rate: 35.26GB/s   # assumed
  send:
    slice_cost: 0.987us   # assumed
    channel_rate: 12.56GB/s   # assumed
    setup: 1.699us   # assumed
  direct:
    latency: 4.290us   # assumed
    copy_rate: 1704GB/s   # assumed
  multimem:
    latency: 8.169us   # assumed
ampere:
  nccl:
    kernel: 8.006us
    copy_rate: 10.65GB/s
    link_efficiency: 0.8607
    network_efficiency: 0.9406
  ll:
    latency: 0.103us
    channel_rate: 4.037GB/s
  ll128:
    slice_cost: 4.141us
    channel_rate: 13.2GB/s
  simple:
    slice_cost: 8.943us
    channel_rate: 29.79GB/s
  nvls:
    latency: 7.515us   # assumed
    channel_rate: 35.26GB/s   # assumed
  send:
    slice_cost: 0.987us
    channel_rate: 12.56GB/s
    setup: 1.699us
  direct:
    latency: 4.290us
    copy_rate: 1704GB/s
  multimem:
    latency: 8.169us   # assumed
hopper:
  nccl:
    kernel: 3.925us
    copy_rate: 17.25GB/s
    link_efficiency: 0.9057
    network_efficiency: 0.9817
  ll:
    latency: 0.080us
    channel_rate: 7.682GB/s
  ll128:
    slice_cost: 4.910us
    channel_rate: 21.29GB/s
  simple:
    slice_cost: 4.450us
    channel_rate: 49.3GB/s
  nvls:
    latency: 7.515us
    channel_rate: 35.26GB/s
  send:
    slice_cost: 1.232us
    channel_rate: 22.39GB/s
    setup: 1.467us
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
    channel_rate: 8.58GB/s
  ll128:
    slice_cost: 1.414us
    channel_rate: 19.31GB/s
  simple:
    slice_cost: 5.069us
    channel_rate: 36.67GB/s
  nvls:
    latency: 19.881us
    channel_rate: 24.99GB/s
  send:
    slice_cost: 1.962us
    channel_rate: 25.66GB/s
    setup: 0.727us
  direct:
    latency: 6.215us
    copy_rate: 1417GB/s
  multimem:
    latency: 12.315us
