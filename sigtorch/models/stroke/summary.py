"""A short vector for each signature, by which a large gallery is searched."""

import torch
import torch.nn.functional as F
from torch import Tensor

from sigtorch.models.stroke.description import Description

ZONES = torch.cartesian_prod(torch.linspace(-1.8, 1.8, 8), torch.tensor([-0.4, 0.4]))
SHRINKAGE = 0.1  # of the variation within writers, towards the same in all directions


def by_zone(descriptions: Tensor) -> Tensor:
    """(N, zones, dimensions): the descriptors, summed in each zone."""
    described = Description.unpack(descriptions)
    distances = torch.cdist(ZONES[None], torch.from_numpy(described.position))
    zones = (-distances.square() / 0.2).softmax(1).to(descriptions.device) @ described.descriptor
    return F.normalize(zones, dim=(1, 2))  # type: ignore[arg-type]


def discriminant_axes(zones: Tensor, count: int) -> Tensor:
    """The directions in which writers differ most, for how much each one's own signatures do.

    It takes (writers, signatures, zones, dimensions), and gives (dimensions, count).
    """
    within, total = ((zones - zones.mean(axes, True)).flatten(0, 2) for axes in (1, (0, 1)))
    variances, directions = torch.linalg.eigh(within.T @ within)
    whitening = directions / (variances + SHRINKAGE * variances.mean() + 1e-9).sqrt()
    whitened = total @ whitening
    return whitening @ torch.linalg.eigh(whitened.T @ whitened)[1][:, -count:]
