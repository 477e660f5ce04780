"""A writer's references, as they are stored and as they are compared."""

import functools
import zlib
from dataclasses import dataclass

import numpy as np
import safetensors.torch
import torch

from sigtorch.imaging.signature import Reference
from sigtorch.models.base import Model, Profile
from sigtorch.verification.documents import Measured
from sigtorch.verification.outline import Outline

MAX_REFERENCES = 100
KEPT = ("layouts", "piece_layouts")  # they take longer to work out than to read


@dataclass(frozen=True, eq=False)
class Enrolled:
    """It has a profile, or else `measured`, whose pairs a Matcher remembers from draw to draw."""

    outlines: tuple[Outline, ...]  # of every reference
    distinct: tuple[int, ...]  # those that are scored against: a copy would make them look steady
    is_simple: bool  # too plain to vouch for anything
    profile: Profile | None = None
    measured: tuple[Measured, ...] = ()  # the distinct references
    writer: str | None = None
    ids: tuple[str, ...] = ()
    is_mixed: bool = False  # they look like several people's, with no majority
    references: tuple[Reference, ...] = ()  # only where evidence is to be shown

    @property
    def fingerprint(self) -> tuple:
        """It differs whenever the references do, even in another gallery of the same name."""
        return self.writer, self.ids, [zlib.crc32(one.line.tobytes()) for one in self.outlines]

    @functools.cached_property
    def layouts(self) -> np.ndarray:
        return np.stack([outline.layouts[0] for outline in self.outlines])

    @functools.cached_property
    def piece_layouts(self) -> np.ndarray:
        return np.stack([outline.piece_layouts for outline in self.outlines])

    @functools.cached_property
    def elongation(self) -> complex:
        return complex(np.mean([outline.elongation for outline in self.outlines]))

    def summary(self, model: Model) -> np.ndarray:
        assert self.profile
        return model.summarise(self.profile["references"]).float().mean(0).numpy(force=True)

    def to_bytes(self) -> bytes:
        lines = torch.tensor(np.stack([outline.line for outline in self.outlines]))
        tensors = {
            **{f"profile.{name}": value for name, value in (self.profile or {}).items()},
            "outlines": torch.view_as_real(lines),
            **{name: torch.from_numpy(getattr(self, name)) for name in KEPT},
            "distinct": torch.tensor(self.distinct),
            "is_simple": torch.tensor(self.is_simple),
            "ids": torch.tensor([int(number) for number in self.ids]),
        }
        return safetensors.torch.save({k: v.cpu().contiguous().clone() for k, v in tensors.items()})

    @classmethod
    def from_bytes(cls, data: bytes, writer: str, device: torch.device) -> Enrolled:
        tensors = safetensors.torch.load(data)
        outlines = tuple(map(Outline, torch.view_as_complex(tensors.pop("outlines")).numpy()))
        distinct, is_simple, ids = (
            tensors.pop(n).tolist() for n in ("distinct", "is_simple", "ids")
        )
        kept = {name: tensors.pop(name).numpy() for name in KEPT}
        profile = {name.removeprefix("profile."): v.to(device) for name, v in tensors.items()}
        enrolled = cls(
            outlines, tuple(distinct), bool(is_simple), profile, (), writer, tuple(map(str, ids))
        )
        vars(enrolled).update(kept)
        return enrolled
