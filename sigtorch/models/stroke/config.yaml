model:
  kind: stroke
  init: null # shipped, a model file or a run's folder, to fine-tune it
  pen: false # also judge pen and size: only for comparing with published figures
  steps: 3000 # one writer in each
  folds: 2 # stand-ins that give the last layer its evidence, unless collections are left out
  learning_rate: 0.0015
  weight_decay: 0.05
