# Hydra composes the data group, and then any experiment over it.
# `harness run --cfg job` prints every key with its value.
defaults:
  - data: staged
  - _self_
