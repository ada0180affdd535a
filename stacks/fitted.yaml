# scripts/fit.sh writes this file. It has fitted 70 parameters to measured collectives, and docs/stacks.md
# explains each. No measurement bears on a figure marked as assumed: it is the nearest measured generation's,
# or else a first guess.
all:
  nccl:
    launch: 5.243us
    peer_latency: 0.175us
  ll:
    network_latency: 5.159us
    slice_cost: 0.274us
  ll128:
    latency: 0.242us
    network_latency: 2.668us
  simple:
    latency: 1.694us
    network_latency: 9.954us
  nvls:
    network_latency: 6.217us
    slice_cost: 1.245us
    efficiency: 0.7972
  send:
    latency: 1.417us
    network_latency: 9.450us
    efficiency: 0.9203
    network_rate: 26.25GB/s
  pat:
    piece_cost: 2.800us   # assumed
pascal:
  nccl:
    kernel: 3.807us   # assumed
    copy_rate: 10.66GB/s   # assumed
    link_efficiency: 0.9328   # assumed
    network_efficiency: 0.8149   # assumed
  ll:
    latency: 0.104us   # assumed
    channel_rate: 4.027GB/s   # assumed
  ll128:
    slice_cost: 4.168us   # assumed
    channel_rate: 13.06GB/s   # assumed
  simple:
    slice_cost: 1.295us   # assumed
    channel_rate: 29.03GB/s   # assumed
  nvls:
    latency: 13.951us   # assumed
    channel_rate: 36.07GB/s   # assumed
  send:
    slice_cost: 0.977us   # assumed
    channel_rate: 12.57GB/s   # assumed
    setup: 1.704us   # assumed
  direct:
    latency: 4.293us   # assumed
    copy_rate: 1695GB/s   # assumed
  multimem:
    latency: 8.184us   # assumed
volta:
  nccl:
    kernel: 3.807us
    copy_rate: 10.66GB/s   # assumed
    link_efficiency: 0.9328
    network_efficiency: 0.8149   # assumed
  ll:
    latency: 0.104us   # assumed
    channel_rate: 4.027GB/s   # assumed
  ll128:
    slice_cost: 4.168us   # assumed
    channel_rate: 13.06GB/s   # assumed
  simple:
    slice_cost: 1.295us
    channel_rate: 29.03GB/s
  nvls:
    latency: 13.951us   # assumed
    channel_rate: 36.07GB/s   # assumed
  send:
    slice_cost: 0.977us   # assumed
    channel_rate: 12.57GB/s   # assumed
    setup: 1.704us   # assumed
  direct:
    latency: 4.293us   # assumed
    copy_rate: 1695GB/s   # assumed
  multimem:
    latency: 8.184us   # assumed
ampere:
  nccl:
    kernel: 8.004us
    copy_rate: 10.66GB/s
    link_efficiency: 0.8618
    network_efficiency: 0.8149
  ll:
    latency: 0.104us
    channel_rate: 4.027GB/s
  ll128:
    slice_cost: 4.168us
    channel_rate: 13.06GB/s
  simple:
    slice_cost: 8.896us
    channel_rate: 29.17GB/s
  nvls:
    latency: 13.951us   # assumed
    channel_rate: 36.07GB/s   # assumed
  send:
    slice_cost: 0.977us
    channel_rate: 12.57GB/s
    setup: 1.704us
  direct:
    latency: 4.293us
    copy_rate: 1695GB/s
  multimem:
    latency: 8.184us   # assumed
hopper:
  nccl:
    kernel: 3.934us
    copy_rate: 16.84GB/s
    link_efficiency: 0.9062
    network_efficiency: 0.9821
  ll:
    latency: 0.080us
    channel_rate: 7.692GB/s
  ll128:
    slice_cost: 4.920us
    channel_rate: 21.3GB/s
  simple:
    slice_cost: 4.449us
    channel_rate: 51.79GB/s
  nvls:
    latency: 13.951us
    channel_rate: 36.07GB/s
  send:
    slice_cost: 1.232us
    channel_rate: 22.38GB/s
    setup: 1.469us
  direct:
    latency: 3.421us
    copy_rate: 1261GB/s
  multimem:
    latency: 8.184us
blackwell:
  nccl:
    kernel: 7.421us
    copy_rate: 27.56GB/s
    link_efficiency: 0.9415
    network_efficiency: 0.9247
  ll:
    latency: 0.488us
    channel_rate: 8.576GB/s
  ll128:
    slice_cost: 1.414us
    channel_rate: 19.28GB/s
  simple:
    slice_cost: 5.050us
    channel_rate: 35.74GB/s
  nvls:
    latency: 13.785us
    channel_rate: 26.84GB/s
  send:
    slice_cost: 1.969us
    channel_rate: 25.67GB/s
    setup: 0.727us
  direct:
    latency: 6.218us
    copy_rate: 1425GB/s
  multimem:
    latency: 12.326us
