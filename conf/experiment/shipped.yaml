# @package _global_
defaults:
  - override /model: stroke

data:
  validation: 0.2
  test: 0 # scripts/cross_validate.py gives the figures
  leave_collections_out: true
