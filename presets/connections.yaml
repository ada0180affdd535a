# What a NIC keeps and does for its connections. All figures are assumed.
all: {endpoints: 8, cache: 256KiB, miss_cost: 1us, cores: 32}
# A connection for each pair of endpoints, made by four system calls of 5 us and a round trip of 500 us.
queue_pairs: {pair_state: 512B, endpoint_state: 32B, pair_setup: 520us}
# Endpoints share one channel to each host.
unified_bus: {endpoint_state: 52B, host_state: 56B, endpoint_setup: 5us, host_setup: 505us}
