# @package _global_
defaults:
  - override /model: detector

precision: bf16-mixed

data:
  root: ${data.folder}/train
  boxes: ${data.folder}/letters-train.csv
  fonts: ${data.folder}/fonts
  folder: ??? # made by scripts/split_signatures.py

model:
  steps: 11000
