version: 1
platform: platform.yaml
stack: ideal
fidelity: analytic
workload: {kind: llm, model: llama-3.1-8b, phase: decode, batch: 2, context: 1000, dtype: bf16, parallel: {tp: 1}}
