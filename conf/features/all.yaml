sets: [moments, masks, block_orientation]
masks: null
keep_masks: 15
