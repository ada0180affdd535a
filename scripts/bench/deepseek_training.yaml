platform: hgx_h800
nodes: 256
workload: {kind: llm, model: deepseek-v3, phase: train, dtype: fp8, batch: 15360, context: 4096, dispatch: forwarded,
           two_batch_overlap: true, parallel: {ep: 64, pp: 16, dp: 2}}
