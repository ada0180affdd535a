platform: hgx_h100
workload:
  kind: serving
  model: llama-3.1-8b
  requests:
    - {at: 0s, prompt: 9, output: 9}
