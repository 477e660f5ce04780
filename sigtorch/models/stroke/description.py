"""A signature as the stroke model compares it: its parts, and a few traits of the whole."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from sigtorch.models.stroke.describer import Parts
from sigtorch.models.stroke.matching import log_cost, pooled
from sigtorch.models.stroke.neighbourhoods import every_part, histograms
from sigtorch.models.stroke.settings import PARTS, Settings
from sigtorch.models.stroke.strokes import Strokes


class Traits(NamedTuple):
    """Sizes and counts are logs."""

    # A questioned signature's should be like the references'.
    aspect: np.ndarray
    pen_width: np.ndarray  # 0 unless the pen is judged, as is the size
    size: np.ndarray
    length: np.ndarray
    pieces: np.ndarray
    flatness: np.ndarray  # this and the slope are the elongation as signed, before any levelling
    slope: np.ndarray
    curviness: np.ndarray
    crowding: np.ndarray
    # These tell how hard it is to imitate, and how well it was written and captured.
    fluency: np.ndarray
    rarity: np.ndarray  # the cost of its parts' best matches among other people's
    weight: np.ndarray
    coarseness: np.ndarray  # 0 for any scan that is fine enough
    variety: np.ndarray  # the cost of matching its parts with those a little further on


class Description(NamedTuple):
    traits: np.ndarray  # (N, traits)
    position: np.ndarray  # (N, PARTS, 2)
    weight: np.ndarray  # (N, PARTS)
    descriptor: Tensor  # (N, PARTS, all the experts' dimensions)

    @classmethod
    def of(
        cls,
        strokes: Strokes,
        describer: Callable[[Tensor], Parts],
        common: Tensor,
        settings: Settings,
    ) -> Description:
        level, elongation = strokes.levelled(settings), strokes.elongation()
        positions, aspect = level.layout(settings)
        around = torch.from_numpy(histograms(level, positions, every_part(), settings))
        parts = describer(around.to(common.device))
        descriptor = parts.descriptor.flatten(2)
        nearest = (descriptor.to(common.dtype) @ common.T).amax(-1).float().numpy(force=True)
        weight = parts.weight.numpy(force=True).mean(-1)
        step = settings.variety_step
        along = (descriptor[:, step:] * descriptor[:, :-step]).sum(-1).numpy(force=True)
        traits = Traits(
            aspect=aspect,
            pen_width=settings.pen * np.log(strokes.width.mean(1) / strokes.zoom),
            size=settings.pen * -np.log(strokes.zoom),
            length=np.log(strokes.length),
            pieces=np.log1p(strokes.pieces),
            flatness=elongation.real,
            slope=elongation.imag,
            curviness=abs(strokes.bend[..., 2]).mean(1),
            crowding=strokes.crowding[..., 2].mean(1),
            fluency=parts.fluency.numpy(force=True).mean((1, 2)),
            rarity=pooled(log_cost(nearest / settings.experts, 0, settings), weight),
            variety=log_cost(along / settings.experts, 0, settings).mean(1),
            weight=weight.mean(1),
            coarseness=np.maximum(np.log(strokes.zoom / settings.coarse_zoom), 0),
        )
        return cls(np.array(traits).T, positions[:, every_part()], weight, descriptor)

    def pack(self) -> Tensor:
        small = np.hstack([field.reshape(len(field), -1) for field in self[:3]])
        return torch.cat([self.descriptor.new_tensor(small), self.descriptor.flatten(1)], 1).half()

    @classmethod
    def unpack(cls, packed: Tensor, dtype: torch.dtype = torch.float32) -> Description:
        count, traits = len(packed), len(Traits._fields)
        small = packed[:, : traits + 3 * PARTS].float().numpy(force=True)
        descriptor = packed[:, traits + 3 * PARTS :].to(dtype).view(count, PARTS, -1)
        position = small[:, traits:-PARTS].reshape(count, PARTS, 2)
        return cls(small[:, :traits], position, small[:, -PARTS:], descriptor)
