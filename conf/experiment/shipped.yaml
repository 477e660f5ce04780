# @package _global_
defaults:
  - override /model: stroke

data:
  root: ${data.folder}/train
  folder: ??? # made by scripts/split_signatures.py
  test: 0 # its test folder gives the figures
  leave_collections_out: true
  training_only: [crossmedia]
