# @package _global_
defaults:
  - override /features: moments
  - override /model: mlp

preprocess:
  resize: 512
  enhance: true
  thin: true

model:
  examples: 1500
  epochs: 4
  batch_size: 1 # the paper updates the weights after each sample
  learning_rate: 0.05
  weight_decay: 0

paper:
  training_accuracy: 0.64
  verification_accuracy: 0.788
