# Published: the model's config.json.
version: 1
name: Llama-3.1-405B
layers: 126
hidden: 16384
heads: 128
kv_heads: 8
head_size: 128
feed_forward: 53248
vocabulary: 128256
