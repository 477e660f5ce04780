"""Identification: shortlist writers by a compact vector, then compare those in detail."""

import math
from collections.abc import Callable

import torch
from torch import Tensor

from sigtorch.models.base import Model, Profile


def shortlist(model: Model, questioned: Tensor, summaries: Tensor) -> Tensor:
    """For each description, the indices of the writers whose summaries are nearest."""
    size = min(len(summaries), max(12, math.isqrt(len(summaries)) // 5))
    # The other mode of cdist would copy all the summaries.
    mode = "donot_use_mm_for_euclid_dist"
    distances = torch.cdist(model.summarise(questioned).float(), summaries, compute_mode=mode)
    return distances.topk(size, largest=False).indices


def rank_writers(
    model: Model, questioned: Tensor, summaries: Tensor, profile_of: Callable[[int], Profile]
) -> tuple[Tensor, Tensor]:
    """Each shortlisted writer's resemblance and index, (questioned, shortlist), best first.

    `summaries` holds the mean summary of each writer's references.
    """
    writers = shortlist(model, questioned, summaries)
    resemblance = summaries.new_empty(writers.shape)
    for writer in writers.unique().tolist():
        listed, profile = writers == writer, profile_of(writer)
        resemblance[listed] = model.resemblance(questioned[listed.any(1)], profile).float()
    resemblance, order = resemblance.sort(descending=True, stable=True)
    return resemblance, writers.gather(1, order)
