# @package _global_
model:
  kind: stroke
  init: null # shipped, a model file or a run's folder, to fine-tune it
  pen: false # also judge pen and size: only for comparing with published figures
  steps: 1000
  batch_size: 2 # writers in each step
  learning_rate: 0.002
  weight_decay: 0.05
