data:
  boxes: null # a CSV of real pages; null is generated pages only
  fonts: null # a folder made by scripts/fetch_fonts.sh; null is Matplotlib's few fonts
  validation: 0.12 # share of the real pages that set the threshold
  workers: 0 # processes that draw the examples; a GPU needs many
  synthetic:
    writers: 150

model:
  kind: detector
  init: null # shipped, a file or a run's folder, to fine-tune it
  backbone: timm/resnet18.a1_in1k # ImageNet weights on huggingface.co, used without init
  glance_steps: null # null is as many as steps, or none when fine-tuning
  steps: 1000
  pixels: 600000 # of the views in a step
  learning_rate: 0.0008
  weight_decay: 0.05
