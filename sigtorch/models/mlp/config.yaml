defaults:
  - override /features: moments

draws: 3
references: 10

model:
  kind: mlp
  examples: 6000 # comparisons to train on, half of them genuine
  epochs: 12
  batch_size: 64
  learning_rate: 0.5
  weight_decay: 0.001
