# Published: the model's config.json.
version: 1
name: Qwen3-235B-A22B
layers: 94
hidden: 4096
heads: 64
kv_heads: 4
head_size: 128
feed_forward: 12288
vocabulary: 151936
qk_norm: true
experts: {count: 128, per_token: 8, width: 1536}
