sets: [moments]
masks: null
keep_masks: 15
