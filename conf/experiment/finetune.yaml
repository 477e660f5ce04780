# @package _global_
defaults:
  - override /model: stroke

model:
  init: shipped
  steps: 400
  learning_rate: 0.0003
