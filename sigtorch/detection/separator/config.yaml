data:
  boxes: null # a CSV of real pages, whose print is laid under signatures
  fonts: null # a folder made by scripts/fetch_fonts.sh; null is Matplotlib's few fonts
  workers: 0 # processes that draw the examples; a GPU needs many
  synthetic:
    writers: 150

model:
  kind: separator
  init: null # shipped, a file or a run's folder, to fine-tune it
  steps: 1000
  batch_size: 8
  learning_rate: 0.007
  weight_decay: 0.04
