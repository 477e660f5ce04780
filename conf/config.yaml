defaults:
  - _self_
  - features: all
  - model: stroke
  - experiment: null

seed: 0
device: auto # or cpu, cuda
precision: 32-true # bf16-mixed trains twice as fast, where the hardware has it
draws: 1 # random splits: the figures are their mean, and the first one's model is saved
resume: null # the folder of an interrupted run with the same settings
detector: null # a fine-tuned one to read the signatures with, in place of the shipped one
separator: null
references: 5 # genuine signatures enrolled for each test writer

data:
  root: null # a folder or a CSV; null is synthetic signatures
  validation: 0.25 # share of writers that set the thresholds
  test: 0.25 # share of writers that give the figures
  leave_collections_out: false # also make the thresholds hold on each collection, trained without it
  training_only: [] # collections that teach the stroke model, but set no thresholds
  synthetic:
    writers: 32
    genuine: 20
    forged: 9

identification:
  writers: null # null is all that can be tested
  references: ${references} # known signatures of each writer
  examples: null # or a total, shared evenly among the writers

targets:
  skilled: 0.01
  medium: 0.05
  random: 0.001
  genuine: 0.02

preprocess: # for the papers' models, in this order
  segment: true
  resize: null # the longer side, in pixels
  enhance: false
  binarise: true
  denoise: true
  thin: false

hydra:
  run:
    dir: outputs/${model.kind}-${now:%Y%m%d-%H%M%S}
  sweep:
    dir: outputs/sweep-${now:%Y%m%d-%H%M%S}
  job:
    name: train
  job_logging:
    root:
      level: WARNING # libraries say much that users need not know
    loggers:
      sigtorch:
        level: INFO
    handlers:
      console:
        class: sigtorch.console.Warnings
