"""A signature as the stroke model compares it: its parts, and a few traits of the whole."""

from typing import NamedTuple

import torch
from torch import Tensor

from sigtorch.models.stroke.describer import Parts
from sigtorch.models.stroke.matching import log_cost, pooled
from sigtorch.models.stroke.settings import PARTS, Settings
from sigtorch.models.stroke.strokes import Strokes


class Traits(NamedTuple):
    """Sizes and counts are logs."""

    # A questioned signature's should be like the references'.
    aspect: Tensor
    pen_width: Tensor  # 0 unless the pen is judged, as is the size
    size: Tensor
    length: Tensor
    pieces: Tensor
    flatness: Tensor  # this and the slope are the elongation as signed, before any levelling
    slope: Tensor
    curviness: Tensor
    crowding: Tensor
    # These tell how hard it is to imitate, and how well it was written and captured.
    fluency: Tensor
    rarity: Tensor  # the cost of its parts' best matches among other people's
    weight: Tensor
    coarseness: Tensor  # 0 for any scan that is fine enough


class Description(NamedTuple):
    traits: Tensor  # (N, traits)
    position: Tensor  # (N, PARTS, 2)
    weight: Tensor  # (N, PARTS)
    descriptor: Tensor  # (N, PARTS, all the experts' dimensions)

    @classmethod
    def of(
        cls, strokes: Strokes, parts: Parts, common: Tensor, settings: Settings
    ) -> "Description":
        descriptor, weight = parts.descriptor.flatten(2), parts.weight.mean(-1)
        nearest = (descriptor @ common.T).amax(-1) / settings.experts
        elongation = strokes.elongation()
        traits = Traits(
            aspect=strokes.levelled(settings).layout(settings)[1],
            pen_width=settings.pen * (strokes.width.mean(1) / strokes.zoom).log(),
            size=settings.pen * -strokes.zoom.log(),
            length=strokes.length.log(),
            pieces=strokes.pieces.log1p(),
            flatness=elongation.real,
            slope=elongation.imag,
            curviness=strokes.bend[..., 2].abs().mean(1),
            crowding=strokes.crowding[..., 2].mean(1),
            fluency=parts.fluency.mean((1, 2)),
            rarity=pooled(log_cost(nearest, nearest.new_zeros(()), settings), weight),
            weight=weight.mean(1),
            coarseness=(strokes.zoom / settings.coarse_zoom).log().relu(),
        )
        return cls(torch.stack(traits, -1), parts.position, weight, descriptor)

    def pack(self) -> Tensor:
        return torch.cat([field.flatten(1) for field in self], 1).half()

    @classmethod
    def unpack(cls, packed: Tensor) -> "Description":
        sizes = [len(Traits._fields), 2 * PARTS, PARTS]
        traits, position, weight, rest = packed.float().split(
            [*sizes, packed.shape[1] - sum(sizes)], 1
        )
        return cls(
            traits, position.unflatten(1, (PARTS, 2)), weight, rest.unflatten(1, (PARTS, -1))
        )
