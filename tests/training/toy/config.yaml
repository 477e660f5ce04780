model:
  kind: toy
