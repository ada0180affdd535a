# The figures by which NCCL and vLLM choose, from NCCL 2.29 and 2.30 (src/graph) and vLLM's all_reduce_utils.py.
# They are the libraries' own estimates: they pick the algorithm, protocol and channels, and never enter a time.
# Lists of three are for LL, LL128 and Simple, or for caps, for one NVLink domain, two, and more.
all:
  tuning:
    ring: {base: [6.6us, 14us, 8.4us], nvlink: [0.6us, 1.9us, 3.4us], pcie: [1us, 2.5us, 5.7us],
           network: [2.7us, 4us, 14us]}
    tree: {base: [6.8us, 14us, 8.4us], nvlink: [0.6us, 1.25us, 4us], pcie: [1us, 1.9us, 4us],
           network: [5us, 8.5us, 14us]}
    nvls_latency: 25us
    nvls_tree_latency: 20.9us
    post_overhead: 1us
    ring_plateau: 1.4
    tree_correction:
      - [1, 1, 1, 1, 0.9, 0.8, 0.7, 0.7, 0.7, 0.7, 0.6, 0.5, 0.4, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9]
      - [1, 1, 1, 1, 1, 0.9, 0.8, 0.8, 0.8, 0.7, 0.6, 0.6, 0.6, 0.6, 0.6, 0.6, 0.8, 0.9, 0.9, 0.9, 0.9]
      - [0.9, 0.9, 0.9, 0.9, 0.9, 0.9, 0.9, 0.8, 0.7, 0.6, 0.6, 0.5, 0.5, 0.5, 0.5, 0.6, 0.7, 0.8, 0.7, 0.7, 0.8, 0.9, 0.9]
    nvlink_share: 0.901
    nvlink_paths: 12
    local_speeds: [40GB/s, 30GB/s, 20GB/s, 18GB/s, 15GB/s, 12GB/s, 10GB/s, 9GB/s, 7GB/s, 6GB/s, 5GB/s, 4GB/s, 3GB/s]
    network_speeds: [48GB/s, 30GB/s, 28GB/s, 24GB/s, 20GB/s, 18GB/s, 15GB/s, 12GB/s, 10GB/s, 9GB/s, 7GB/s, 6GB/s, 3GB/s]
    ll_cap: [39GB/s, 39GB/s, 20.4GB/s]
    ring_ll128_cap: [20GB/s, 20GB/s, 20GB/s]
    tree_ll128_cap: [20GB/s, 20GB/s, 20GB/s]
    tree_cap: [26.5GB/s, 18.5GB/s, 10GB/s]
    nvls_tree_cap: [57.7GB/s, 57.7GB/s, 45.5GB/s]
    nvls_channels: [16, 16]
    pat: {base: 8us, network: 4us, rank: 2.8us, share: 0.75}
    direct_limit: 8MiB
    peer_limits: [8MiB, 8MiB, 8MiB, 8MiB]
    symmetric_limits: [0B, 0B, 0B, 0B]
pascal:
  tuning: {has_ll128: false, ring_plateau: 1.9, nvlink_share: 1.013, nvlink_paths: 4}
volta:
  tuning: {ring_plateau: 1.9, nvlink_paths: 6}
ampere:
  tuning:
    post_overhead: 2us   # this and the LL cap across nodes are for the AMD CPUs of a DGX A100
    ll_cap: [87.7GB/s, 22.5GB/s, 19GB/s]
    tree_cap: [24GB/s, 23.6GB/s, 17.8GB/s]
hopper:
  tuning:
    nvlink_share: 0.927
    local_speeds: [60GB/s, 50GB/s, 40GB/s, 30GB/s, 24GB/s, 20GB/s, 15GB/s, 12GB/s, 11GB/s, 6GB/s, 3GB/s]
    network_speeds: [48GB/s, 45GB/s, 42GB/s, 40GB/s, 30GB/s, 24GB/s, 22GB/s, 20GB/s, 17.5GB/s, 15GB/s, 12GB/s, 6GB/s, 3GB/s]
    splits_every_path: false
    ll_cap: [141GB/s, 39GB/s, 20.4GB/s]
    ring_ll128_cap: [36.7GB/s, 36.7GB/s, 36.7GB/s]
    tree_ll128_cap: [36.7GB/s, 36.7GB/s, 29GB/s]
    tree_cap: [38.7GB/s, 41.4GB/s, 36GB/s]
    nvls_share: 0.85
    direct_limit: 65MiB
    peer_limits: [8MiB, 8MiB, 512KiB, 256KiB]
    symmetric_limits: [64MiB, 32MiB, 64MiB, 64MiB]
    multimem_ranks: 4
blackwell:
  tuning:
    nvlink_share: 0.902
    nvlink_paths: 16
    local_speeds: [90GB/s, 80GB/s, 70GB/s, 60GB/s, 50GB/s, 45GB/s, 40GB/s, 30GB/s, 24GB/s, 20GB/s, 19GB/s, 18GB/s]
    network_speeds: [96GB/s, 86GB/s, 80GB/s, 48GB/s, 45.1GB/s, 42GB/s, 40GB/s, 30GB/s, 24GB/s, 22GB/s, 20GB/s, 12GB/s, 6GB/s, 3GB/s]
    splits_every_path: false
    ll_cap: [282GB/s, 39GB/s, 20.4GB/s]
    ring_ll128_cap: [34.5GB/s, 34.6GB/s, 34.5GB/s]
    tree_ll128_cap: [55.6GB/s, 31.67GB/s, 20GB/s]
    tree_cap: [70GB/s, 42.8GB/s, 24GB/s]
    nvls_tree_cap: [96GB/s, 96GB/s, 80GB/s]
    corrects_nvls_tree: true
    nvls_share: 0.74
    nvls_channels: [24, 32]
    direct_limit: 129MiB
    peer_limits: [2MiB, 2MiB, 1MiB, 1MiB]
    symmetric_limits: [8MiB, 32MiB, 128MiB, 128MiB]
    multimem_ranks: 6
