platform: hgx_h100
workload:
  kind: serving
  model: llama-3.1-8b
  requests: {file: trace.csv, text: "prompt,output\n9,9\n", concurrency: 1}
  prefill: {instances: 1, parallel: {tp: 2}}
