# Published: the model's config.json.
version: 1
name: gpt-oss-120b
layers: 36
hidden: 2880
heads: 64
kv_heads: 8
head_size: 64
feed_forward: 2880
vocabulary: 201088
experts: {count: 128, per_token: 4}
window: {size: 128, full_every: 2}
