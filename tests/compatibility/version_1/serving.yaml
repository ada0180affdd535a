version: 1
platform: platform.yaml
stack: ideal
fidelity: analytic
workload: {kind: serving, model: llama-3.1-8b, instances: 1, requests: [{prompt: 100, output: 2}], deadline: 1s}
