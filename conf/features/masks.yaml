sets: [masks]
masks: null # or a list such as ["000/111/000", "010/010/010"]; null is the usual 20
keep_masks: 15 # the most frequent on the training data
