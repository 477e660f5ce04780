# @package _global_
defaults:
  - override /model: stroke

model:
  init: shipped
  steps: 200
  learning_rate: 0.0003
