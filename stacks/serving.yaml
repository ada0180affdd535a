# Fitted to measured serving runs by scripts/fit.sh, which writes this file. docs/serving.md explains each figure.
all:
  serving:
    request: 12821.465us
    prompt_token: 6.984us
    layer: 392.898us
    latent_layer: 2000.000us
    handover: 100000.000us
    favourite_share: 0.5764
