# Published: the model's config.json.
version: 1
name: Llama-3.1-70B
layers: 80
hidden: 8192
heads: 64
kv_heads: 8
head_size: 128
feed_forward: 28672
vocabulary: 128256
