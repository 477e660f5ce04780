"""Identification: shortlist writers by a compact vector, then compare those in detail."""

import math
from collections.abc import Callable

import torch
from torch import Tensor

from sigtorch.models.base import Model, Profile


def shortlist_size(writers: int) -> int:
    return min(writers, max(12, math.isqrt(writers) // 5))


def rank_writers(
    model: Model, questioned: Tensor, summaries: Tensor, profile_of: Callable[[int], Profile]
) -> tuple[Tensor, Tensor]:
    """Each shortlisted writer's resemblance and index, (questioned, shortlist), best first.

    `summaries` holds the mean summary of each writer's references.
    """
    distances = torch.cdist(model.summarise(questioned).float(), summaries)
    shortlist = distances.topk(shortlist_size(len(summaries)), largest=False).indices
    resemblance = distances.new_empty(shortlist.shape)
    for writer in shortlist.unique().tolist():
        listed = shortlist == writer
        resemblance[listed] = model.resemblance(questioned[listed.any(1)], profile_of(writer))
    resemblance, order = resemblance.sort(descending=True, stable=True)
    return resemblance, shortlist.gather(1, order)
