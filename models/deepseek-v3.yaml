# Published: the model's config.json.
version: 1
name: DeepSeek-V3
layers: 61
hidden: 7168
heads: 128
head_size: 128
feed_forward: 18432
vocabulary: 129280
latent: {query_rank: 1536, kv_rank: 512, rope_size: 64, value_size: 128}
experts: {count: 256, per_token: 8, width: 2048, shared_width: 2048, dense_layers: 3, groups: 8, groups_per_token: 4}
