# @package _global_
defaults:
  - override /model: detector

precision: bf16-mixed

data:
  root: ${data.folder}/pages/inks
  boxes: ${data.folder}/pages/letters.csv
  fonts: ${data.folder}/fonts
  folder: ??? # made by scripts/split_signatures.py
  workers: 14
  synthetic:
    writers: 400

model:
  steps: 7000
  pixels: 9000000
  learning_rate: 0.001
