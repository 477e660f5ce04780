"""Express a format 1 stroke model in today's settings and last layer."""

from typing import Any

import torch
from torch import Tensor

from sigtorch.models.stroke.evidence import EVIDENCE
from sigtorch.models.stroke.scorer import Scorer
from sigtorch.models.stroke.settings import Settings

# Those that differ from today's defaults. The test of the format 1 fixture holds the rest.
SETTINGS = {
    "levelling": (0, 0.4),
    "hidden": 192,
    "units": 1,
    "bfloat16": False,
    "summary_axes": 128,
}
BOUNDS = {"far": 0.7, "stray": 0.25, "share": 0.92, "most": 0.5}
FLUENCY_FORGIVEN = 0.7
GENUINE_DISTANCE, FALL_WITH_REFERENCES = -1.25, 0.205


def from_format_1(
    settings: dict[str, Any], tensors: dict[str, Tensor]
) -> tuple[dict[str, Any], dict[str, Tensor]]:
    """Its score was the writer's allowance less a distance, which summed seven figures."""
    best, back, fluency, rarity, aspect, pen_width, size = tensors.pop("evidence").tolist()
    tolerances = [*tensors.pop("tolerances").tolist(), *Settings.tolerances[3:]]
    settings = settings | SETTINGS | {"tolerances": tolerances}
    weights = {
        "best": best,
        "back": back,
        "references": FALL_WITH_REFERENCES,
        "fluency_change": -fluency,
        "known_fluency": (FLUENCY_FORGIVEN - 1) * fluency,
        "rarity_change": -rarity / 2,
        "known_rarity": -rarity,
        "aspect_gap": aspect,
        "pen_width_gap": pen_width,
        "size_gap": size,
    }
    scorer = Scorer(config := Settings.from_plain(settings)).requires_grad_(False)
    for name, values in scorer.named_parameters():
        values.fill_(BOUNDS.get(name, 0))
    scorer.sum.weight[0] = torch.tensor([weights.get(name, 0) for name in EVIDENCE])
    scorer.sum.bias.fill_(-GENUINE_DISTANCE)
    for head in ("genuine", "attempt"):
        scorer.get_parameter(f"{head}.linear.weight")[0, :2] = torch.tensor([-1, 1])
    tensors["axes"] = torch.eye(config.summary_axes)
    return settings, tensors | scorer.state_dict(prefix="scorer.")
