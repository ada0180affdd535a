# scripts/fit.sh writes this file. It has fitted 67 parameters to measured collectives, and docs/stacks.md
# explains each. No measurement bears on a figure marked as assumed: it is the nearest measured generation's,
# or else a first guess.
all:
  nccl:
    launch: 5.252us
    peer_latency: 0.176us
  ll:
    network_latency: 5.112us
  ll128:
    network_latency: 6.224us
  simple:
    latency: 0.638us
    network_latency: 13.100us
  nvls:
    network_latency: 2.963us
    slice_cost: 1.062us
    channel_rate: 22.54GB/s
  send:
    latency: 0.459us
    network_latency: 9.233us
    efficiency: 0.9335
    network_rate: 25.57GB/s
  pat:
    piece_cost: 2.800us   # assumed
pascal:
  nccl:
    kernel: 4.034us   # assumed
    copy_rate: 11.8GB/s   # assumed
    link_efficiency: 0.7814   # assumed
    network_efficiency: 0.7988   # assumed
  ll:
    latency: 0.037us   # assumed
    channel_rate: 8.935GB/s   # assumed
  ll128:
    latency: 2.677us   # assumed
    channel_rate: 21.57GB/s   # assumed
  simple:
    slice_cost: 2.023us   # assumed
    channel_rate: 11.71GB/s   # assumed
  nvls:
    latency: 8.352us   # assumed
    efficiency: 0.7711   # assumed
  send:
    slice_cost: 0.675us   # assumed
    channel_rate: 11.81GB/s   # assumed
    setup: 1.619us   # assumed
  direct:
    latency: 4.239us   # assumed
    copy_rate: 2366GB/s   # assumed
  multimem:
    latency: 8.214us   # assumed
volta:
  nccl:
    kernel: 4.034us
    copy_rate: 11.8GB/s   # assumed
    link_efficiency: 0.7814   # assumed
    network_efficiency: 0.7988   # assumed
  ll:
    latency: 0.037us   # assumed
    channel_rate: 8.935GB/s   # assumed
  ll128:
    latency: 2.677us   # assumed
    channel_rate: 21.57GB/s   # assumed
  simple:
    slice_cost: 2.023us
    channel_rate: 11.71GB/s
  nvls:
    latency: 8.352us   # assumed
    efficiency: 0.7711   # assumed
  send:
    slice_cost: 0.675us   # assumed
    channel_rate: 11.81GB/s   # assumed
    setup: 1.619us   # assumed
  direct:
    latency: 4.239us   # assumed
    copy_rate: 2366GB/s   # assumed
  multimem:
    latency: 8.214us   # assumed
ampere:
  nccl:
    kernel: 9.062us
    copy_rate: 11.8GB/s
    link_efficiency: 0.7814
    network_efficiency: 0.7988
  ll:
    latency: 0.037us
    channel_rate: 8.935GB/s
  ll128:
    latency: 2.677us
    channel_rate: 21.57GB/s
  simple:
    slice_cost: 7.514us
    channel_rate: 18.47GB/s
  nvls:
    latency: 8.352us   # assumed
    efficiency: 0.7711   # assumed
  send:
    slice_cost: 0.675us
    channel_rate: 11.81GB/s
    setup: 1.619us
  direct:
    latency: 4.239us
    copy_rate: 2366GB/s
  multimem:
    latency: 8.214us   # assumed
hopper:
  nccl:
    kernel: 4.577us
    copy_rate: 22.28GB/s
    link_efficiency: 0.8586
    network_efficiency: 0.9726
  ll:
    latency: 0.024us
    channel_rate: 18.35GB/s
  ll128:
    latency: 1.492us
    channel_rate: 13.9GB/s
  simple:
    slice_cost: 3.556us
    channel_rate: 21.36GB/s
  nvls:
    latency: 8.352us
    efficiency: 0.7711
  send:
    slice_cost: 0.931us
    channel_rate: 20.44GB/s
    setup: 1.582us
  direct:
    latency: 3.404us
    copy_rate: 1389GB/s
  multimem:
    latency: 8.214us
blackwell:
  nccl:
    kernel: 7.928us
    copy_rate: 39.33GB/s
    link_efficiency: 0.8283
    network_efficiency: 0.9081
  ll:
    latency: 0.272us
    channel_rate: 9.362GB/s
  ll128:
    latency: 0.334us
    channel_rate: 20.39GB/s
  simple:
    slice_cost: 4.349us
    channel_rate: 25.65GB/s
  nvls:
    latency: 15.556us
    efficiency: 1.0000
  send:
    slice_cost: 1.913us
    channel_rate: 23.85GB/s
    setup: 0.779us
  direct:
    latency: 6.180us
    copy_rate: 1150GB/s
  multimem:
    latency: 12.474us
