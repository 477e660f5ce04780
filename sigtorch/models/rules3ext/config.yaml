defaults:
  - override /features: masks

references: 10

identification:
  references: 16

model:
  kind: rules3ext
  levels: auto # auto is chosen by cross-validation on the training signatures
  min_conditions: auto
  attribute_order: [] # names to put first
