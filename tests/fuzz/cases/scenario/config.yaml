platform: hgx_h100
workload: {kind: llm, context: 9, phase: prefill, model: {model_type: deepseek_v3, num_hidden_layers: 2, hidden_size: 8, num_attention_heads: 2, vocab_size: 9,
  intermediate_size: 8, n_routed_experts: 4, num_experts_per_tok: 2, n_group: 2, topk_group: 1, sliding_window: 4, layer_types: [sliding_attention, full_attention],
  kv_lora_rank: 2, qk_rope_head_dim: 2, v_head_dim: 2}}
