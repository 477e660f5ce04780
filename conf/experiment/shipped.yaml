# @package _global_
defaults:
  - override /model: stroke

precision: bf16-mixed

data:
  root: ${data.folder}/train
  folder: ??? # made by scripts/split_signatures.py
  test: 0 # its test folder gives the figures
  leave_collections_out: true
  training_only: [crossmedia]

model:
  steps: 5000
