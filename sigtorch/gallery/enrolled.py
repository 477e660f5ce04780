"""One writer's references, as a model has described them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import safetensors.torch
import torch
from torch import Tensor

from sigtorch.errors import NotJudged
from sigtorch.gallery.store import MAX_REFERENCES
from sigtorch.imaging.signature import Signature
from sigtorch.models.base import Model, Profile
from sigtorch.verification.copies import is_copy, outline

FEWEST_REPEATS = 3  # two alike, beside other writing, could be a clerk's


def describe(model: Model, signatures: Sequence[Signature]) -> Tensor:
    """One at a time, so that a score never depends on what else was in the batch."""
    return torch.cat([model.describe(model.measure([signature])) for signature in signatures])


@dataclass(frozen=True)
class Enrolled:
    profile: Profile
    outlines: np.ndarray  # of every reference
    distinct: list[int]  # the references in the profile: a copy would make the writer look steady

    @classmethod
    def of(cls, model: Model, signatures: Sequence[Signature]) -> "Enrolled":
        outlines = np.stack([outline(signature.trace) for signature in signatures])
        distinct = [
            i for i in range(len(outlines)) if not (i and is_copy(outlines[i], outlines[:i]))
        ]
        return cls(
            model.enrol(describe(model, [signatures[i] for i in distinct])), outlines, distinct
        )

    def summary(self, model: Model) -> Tensor:
        return model.summarise(self.profile["references"]).mean(0)

    def own_scores(self, model: Model) -> list[float]:
        """The score of each distinct reference against the others, if there are others."""
        references, count = self.profile["references"], len(self.distinct)
        others = [[other for other in range(count) if other != one] for one in range(count)]
        return (
            model.score_draws(references, references, others).diagonal().tolist()
            if count > 1
            else []
        )

    def misfits(self, model: Model) -> list[int]:
        """The references that look like somebody else's, beside the writer's others."""
        least = model.calibration.at(len(self.distinct) - 1).kinship
        return [self.distinct[i] for i, score in enumerate(self.own_scores(model)) if score < least]

    def to_bytes(self) -> bytes:
        extras = {
            "outlines": torch.view_as_real(torch.tensor(self.outlines)),
            "distinct": torch.tensor(self.distinct),
        }
        return safetensors.torch.save(
            {k: v.cpu().contiguous() for k, v in (self.profile | extras).items()}
        )

    @classmethod
    def from_bytes(cls, data: bytes, device: torch.device) -> "Enrolled":
        tensors = safetensors.torch.load(data)
        outlines, distinct = torch.view_as_complex(tensors.pop("outlines")), tensors.pop("distinct")
        return cls(
            {k: v.to(device) for k, v in tensors.items()}, outlines.numpy(), distinct.tolist()
        )


def specimens(model: Model, found: list[Signature]) -> list[Signature]:
    """Of several pieces of handwriting in a file, the repeats of one signature.

    This leaves out the heading of a specimen sheet, and refuses a filled-in cheque.
    """
    if len(found) == 1:
        return found
    if len(found) > MAX_REFERENCES:
        raise NotJudged("poor_quality", f"It holds over {MAX_REFERENCES} pieces of handwriting.")
    described = describe(model, found)
    scores = model.score_draws(described, described, [[index] for index in range(len(found))])
    alike = ((scores + scores.T) / 2 >= model.calibration.at(1).kinship).fill_diagonal_(True)
    group = alike[alike.sum(1).argmax()]
    if group.sum() < min(len(found), FEWEST_REPEATS):
        raise NotJudged(
            "poor_quality",
            f"It holds {len(found)} pieces of handwriting that are not all alike: give a zone.",
        )
    kept = 2 * alike[group].sum(0) >= group.sum()
    return [signature for signature, keep in zip(found, kept, strict=True) if keep]
