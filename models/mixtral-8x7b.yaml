# Published: the model's config.json.
version: 1
name: Mixtral-8x7B
layers: 32
hidden: 4096
heads: 32
kv_heads: 8
head_size: 128
feed_forward: 14336
vocabulary: 32000
experts: {count: 8, per_token: 2}
