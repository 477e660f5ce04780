# @package _global_
defaults:
  - override /features: masks
  - override /model: rules3ext

draws: 20

identification:
  writers: 9
  references: 16

model:
  levels: 9
  min_conditions: 10

paper:
  identification_accuracy: 0.97
