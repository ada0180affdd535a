# Published: the model's config.json.
version: 1
name: Qwen3-32B
layers: 64
hidden: 5120
heads: 64
kv_heads: 8
head_size: 128
feed_forward: 25600
vocabulary: 151936
qk_norm: true
