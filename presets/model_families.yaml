# This file tells how to read Hugging Face configs. docs/models.md explains it.

# icsim asks for a key by the name on the left. Some families use one of the others, and a dot leads into a map.
synonyms:
  num_hidden_layers: [n_layer, n_layers, num_layers]
  hidden_size: [n_embd, n_embed, d_model]
  vocab_size: [padded_vocab_size]
  tie_word_embeddings: [tie_embeddings, weight_tying]
  hidden_act: [mlp_hidden_act, activation_function, activation]
  num_attention_heads: [n_head, n_heads]
  num_key_value_heads: [num_kv_heads, n_head_kv, num_attention_groups, multi_query_group_num, attn_config.kv_n_heads]
  head_dim: [attention_head_dim, kv_channels]
  use_qk_norm: [qk_norm, qk_layernorm]
  attn_output_gate: [attention_output_gate, mla_use_output_gate]
  sliding_window: [sliding_window_size, attn_config.sliding_window_size]
  sliding_window_pattern: [_sliding_window_pattern, global_attn_every_n_layers]
  layer_types: [layers_block_type]
  intermediate_size: [n_inner, ffn_dim, ffn_hidden_size, ffn_config.ffn_hidden_size]
  dense_intermediate_size: [intermediate_size_mlp]
  n_routed_experts: [num_local_experts, num_experts, moe_num_experts, ffn_config.moe_num_experts]
  num_experts_per_tok: [experts_per_token, num_experts_per_token, top_k_experts, moe_top_k, moe_topk, moe_k,
                        ffn_config.moe_top_k]
  moe_intermediate_size: [expert_intermediate_size]
  moe_latent_size: [routed_expert_hidden_size]
  n_shared_experts: [num_shared_experts, num_shared_expert, moe_num_shared_experts]
  shared_expert_intermediate_size: [moe_shared_expert_intermediate_size, shared_intermediate_size, share_expert_dim,
                                    share_expert_dims]
  first_k_dense_replace: [num_dense_layers, moe_layer_start_index]
  decoder_sparse_step: [interleave_moe_layer_step, moe_layer_interval]
  moe_layers: [moe_layers_enum]
  n_group: [num_expert_group]
  mamba_num_heads: [mamba_n_heads]
  mamba_head_dim: [mamba_d_head]
  mamba_d_state: [ssm_state_size]
  mamba_n_groups: [n_groups]
  mamba_d_conv: [conv_kernel]
  mamba_expand: [expand]
  mamba_ssm_dtype: [mamba_ssm_cache_dtype]

# Each entry gives the values that a config of these types leaves out. Most are the defaults of the family's class
# in the transformers library. Five stand for what the family's code does, and a config may set them too:
#   gated                 A feed-forward block has three matrices, not two. It is true unless given.
#   fused_gate            intermediate_size counts the gate and the up projection together.
#   dense_beside_experts  Every token passes the dense block as well as its routed experts.
#   lightning_attention   A linear layer is MiniMax's lightning attention.
#   parallel_block        Attention and the feed-forward block take the same input.
# Values under `nested` count only inside a multimodal config, which leaves out even sizes if they are the default.
families:
  - types: [mixtral, phi3, phimoe, granite, granitemoe, granitemoeshared, olmo, olmo2, olmoe, stablelm, internlm2,
            internlm3, baichuan, chatglm, exaone, seed_oss, dbrx, mimo, mimo_v2_flash, deepseek, deepseek_v2,
            deepseek_v3, deepseek_v32, kimi_k2, kimi_linear, glm4_moe_lite, glm_moe_dsa, glm4_moe, glm4v_moe_text,
            minimax_m2, minimax_m3, minimax_m3_vl, minimax_m3_vl_text, nemotron-nas, deci, bamba, granitemoehybrid,
            hunyuan_v1_moe, hunyuan_v1_dense, bailing_moe, ministral, ministral3, exaone4]
  - types: [llama]
    nested: {num_hidden_layers: 32, hidden_size: 4096, num_attention_heads: 32, intermediate_size: 11008,
             vocab_size: 32000}
  - types: [mistral]
    nested: {num_hidden_layers: 32, hidden_size: 4096, num_attention_heads: 32, num_key_value_heads: 8,
             intermediate_size: 14336, vocab_size: 32000, sliding_window: 4096}
  - types: [llama4, llama4_text]
    defaults: {num_hidden_layers: 48, hidden_size: 5120, num_attention_heads: 40, num_key_value_heads: 8,
               head_dim: 128, intermediate_size: 8192, dense_intermediate_size: 16384, vocab_size: 202048,
               n_routed_experts: 16, num_experts_per_tok: 1, n_shared_experts: 1, attention_chunk_size: 8192,
               no_rope_layer_interval: 4}
  - types: [qwen]
    defaults: {fused_gate: true}
  - types: [qwen2, qwen2_moe, qwen2_vl, qwen2_vl_text, qwen2_5_vl, qwen2_5_vl_text]
    defaults: {use_sliding_window: false}
  - types: [qwen3, qwen3_vl_text]
    defaults: {use_qk_norm: true, use_sliding_window: false, head_dim: 128}
  - types: [qwen3_moe, qwen3_vl_moe_text, qwen3_omni_moe_text]
    defaults: {use_qk_norm: true, use_sliding_window: false}
  - types: [qwen3_next, qwen3_5, qwen3_5_text, qwen3_5_moe, qwen3_5_moe_text]
    defaults: {use_qk_norm: true, attn_output_gate: true, head_dim: 256, full_attention_interval: 4,
               linear_num_key_heads: 16, linear_num_value_heads: 32, linear_key_head_dim: 128,
               linear_value_head_dim: 128, linear_conv_kernel_dim: 4}
  - types: [gemma]
    defaults: {tie_word_embeddings: true, num_hidden_layers: 28, hidden_size: 3072, num_attention_heads: 16,
               head_dim: 256, intermediate_size: 24576, vocab_size: 256000}
  - types: [gemma2]
    defaults: {tie_word_embeddings: true, num_hidden_layers: 26, hidden_size: 2304, num_attention_heads: 8,
               num_key_value_heads: 4, head_dim: 256, intermediate_size: 9216, vocab_size: 256000,
               sliding_window: 4096, sliding_window_pattern: 2}
  - types: [gemma3, gemma3_text]
    defaults: {tie_word_embeddings: true, use_qk_norm: true, num_hidden_layers: 26, hidden_size: 2304,
               num_attention_heads: 8, num_key_value_heads: 4, head_dim: 256, intermediate_size: 9216,
               vocab_size: 262208, sliding_window: 4096, sliding_window_pattern: 6}
  - types: [gemma3n, gemma3n_text]
    defaults: {altup_num_inputs: 4}
  - types: [gemma4, gemma4_text]
    defaults: {tie_word_embeddings: true, use_qk_norm: true, dense_beside_experts: true, num_hidden_layers: 30,
               hidden_size: 2304, num_attention_heads: 8, num_key_value_heads: 4, head_dim: 256,
               global_head_dim: 512, intermediate_size: 9216, vocab_size: 262144, sliding_window: 512,
               sliding_window_pattern: 6, enable_moe_block: false, hidden_size_per_layer_input: 256}
  - types: [gpt_oss]
    defaults: {head_dim: 64, sliding_window: 128, sliding_window_pattern: 2}
  - types: [deepseek_v4, deepseek_ref]
    defaults: {o_lora_rank: 1024, o_groups: 8, sliding_window: 128, n_shared_experts: 1, index_n_heads: 64,
               index_head_dim: 128, index_topk: 512, hc_mult: 4}
  - types: [glm, glm4]
    defaults: {head_dim: 128}
  - types: [minimax, minimax_text_01, minimax_m1]
    defaults: {lightning_attention: true}
  - types: [step3p5, step3p7]
    defaults: {use_qk_norm: true}
  - types: [jamba]
    defaults: {attn_layer_period: 8, attn_layer_offset: 4, expert_layer_period: 2, expert_layer_offset: 1,
               mamba_d_state: 16, mamba_dt_rank: auto}
  - types: [nemotron, nemotron_h, arcee, apertus]
    defaults: {gated: false}
  - types: [cohere]
    defaults: {tie_word_embeddings: true, parallel_block: true}
  - types: [cohere2]
    defaults: {tie_word_embeddings: true, parallel_block: true, sliding_window: 4096, sliding_window_pattern: 4}
  - types: [olmo3]
    defaults: {sliding_window: 4096, sliding_window_pattern: 4}
  - types: [smollm3]
    defaults: {tie_word_embeddings: true, use_sliding_window: false}
  - types: [ernie4_5, ernie4_5_moe, minicpm, minicpm3]
    defaults: {tie_word_embeddings: true}
  - types: [gpt2, opt, bloom, mpt, starcoder2]
    defaults: {gated: false, tie_word_embeddings: true}
  - types: [gpt_bigcode]
    defaults: {gated: false, tie_word_embeddings: true, multi_query: true}
  - types: [falcon, RefinedWeb, RefinedWebModel]
    defaults: {gated: false, tie_word_embeddings: true, multi_query: true, parallel_attn: true}
  - types: [gpt_neox]
    defaults: {gated: false}
  - types: [phi, gptj]
    defaults: {gated: false, parallel_block: true}

# A config of one of these types is refused, with the name of what is not modelled.
unmodelled_types:
  a model of Mamba layers alone: [mamba, mamba2, falcon_mamba]
  attention and Mamba side by side in one layer: [falcon_h1, hymba]
  an attention block that layers share: [zamba, zamba2]
  a recurrent layer of this kind: [rwkv, rwkv5, rwkv6, rwkv7, recurrent_gemma, xlstm]

# So is a config in which one of these keys is set to something other than null, false, 0 or an empty list.
unmodelled_keys:
  AltUp, which keeps several copies of a token's vector: [altup_num_inputs]
  an embedding for each layer: [hidden_size_per_layer_input]
  a KV cache that layers share: [num_kv_shared_layers, use_cla, mb_per_layer]
  cross-attention: [cross_attention_layers, add_cross_attention, is_encoder_decoder]
  an encoder: [type_vocab_size]
  an expert that computes nothing: [zero_expert_num]
  a residual block beside the experts: [parallel_attn_mlp_res]
  block-sparse attention with a fixed pattern: [blocksparse_block_size]
  a short convolution in place of attention: [conv_L_cache]
  a table of n-gram embeddings: [engram_layer_ids, ngram_vocab_size_ratio]
  attention with factorised queries: [share_q_dim]

# A config in which one of these keys is set runs, and the summary has the sentence.
approximated_keys:
  The vision and audio encoders are left out.: [vision_config, audio_config]
  The layers for multi-token prediction are left out.: [num_nextn_predict_layers, num_mtp_modules, mtp_num_hidden_layers]
  Attention and the feed-forward block run one after the other here, though the model could run them side by side.:
    [parallel_block, parallel_attn, use_parallel_residual]
  Hyper-connections are taken as one plain residual stream, so pipeline stages exchange less than they would.: [hc_mult]
  Attention over earlier layers' outputs is taken as a plain residual stream.: [attn_res_block_size]
  Layers that route by a hash of the token are routed like the others.: [num_hash_layers]

# A key that is set but was not read may describe a layer. It is taken to do so if its name has a `structural` part
# and no `harmless` one.
unread_keys:
  structural: [mamba, ssm, conv, linear, expert, moe, lora, sparse, window, chunk, index, kv, key_value, _head, head_,
               heads, layer, pattern, block, recurrent, state, cross, encoder, gram, latent, compress, hybrid, shared,
               ffn, mlp, intermediate, attn, attention, loop, rank]
  harmless: [loss, bias, norm, scal, drop, jitter, noise, rope, theta, rotary, dtype, eps, _act, token_id, token_index,
             mtp, nextn, capacity, coef, init, router, vision, visual, image, img, video, audio, softcap, multiplier,
             factor, alpha, beta, clip, fp32, flash, impl, output_, bound, kernels, overlap, time_step, ignore_index,
             no_repeat, chunk_size_feed_forward, bidirectional, score_type, moe_mode, gate_type, grouped_topk,
             mla_use_nope]
  # These very keys repeat what others say, or are read only where no other key says it.
  superseded: [max_window_layers, sliding_window, sliding_window_size, use_sliding_window, sliding_window_pattern,
               _sliding_window_pattern, full_attention_interval, full_attn_layers, attention_chunk_size,
               mamba_chunk_size, qk_head_dim, vocab_size_per_layer_input]
