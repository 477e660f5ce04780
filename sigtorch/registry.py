"""Every kind of network, and the folder that holds it.

A folder has `config.yaml`, and `recipe.py` with a function `train(cfg, folder)`. A verifying
model's folder also has `model.py`, which defines one subclass of `Model`.
"""

FOLDERS = {
    "stroke": "sigtorch.models.stroke",
    "mlp": "sigtorch.models.mlp",
    "rules3ext": "sigtorch.models.rules3ext",
    "detector": "sigtorch.detection.detector",
    "separator": "sigtorch.detection.separator",
}
