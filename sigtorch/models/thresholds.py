"""From a score to a decision and a similarity."""

import math
from dataclasses import astuple, dataclass, field, replace
from typing import Any, Literal

import numpy as np

from sigtorch.errors import SigtorchError

Decision = Literal["accept", "review", "reject"]
ACCEPT_SIMILARITY, REJECT_SIMILARITY = 85, 75
GALLERY_FALSE_MATCH = 0.02  # the share of strangers that identification may name
CLEAR_LEAD = 3  # in tails: at any gallery size, one stranger in twenty leads the next by this much


@dataclass(frozen=True)
class Targets:
    """The largest error rates that the thresholds allow."""

    skilled: float = 0.01  # skilled forgeries accepted
    random: float = 0.001  # other people's signatures accepted
    genuine: float = 0.02  # genuine signatures rejected

    def __post_init__(self) -> None:
        if not all(0 < rate < 0.5 for rate in astuple(self)):
            raise SigtorchError("Each target must be a fraction between 0 and 0.5, such as 0.01.")


@dataclass(frozen=True)
class Thresholds:
    """What scores mean, for one number of references."""

    accept: float
    reject: float
    even: float  # where both kinds of error were equally common
    stranger: float  # other people's signatures pass this at the random target's rate
    forger_tail: float  # raising a threshold by this lets e times fewer forgeries through
    stranger_tail: float
    llr_scale: float  # score * llr_scale + llr_shift is a natural log-likelihood ratio
    llr_shift: float

    @property
    def kinship(self) -> float:
        """Below this, it is more like somebody else's signature than a poor one of the writer's."""
        return self.stranger - CLEAR_LEAD * self.stranger_tail

    def decide(self, score: float) -> Decision:
        return "accept" if score >= self.accept else "review" if score >= self.reject else "reject"

    def similarity(self, score: float) -> float:
        """Linear between the thresholds, and bending towards 0 and 100 beyond them."""
        slope = (ACCEPT_SIMILARITY - REJECT_SIMILARITY) / (self.accept - self.reject)
        if score >= self.accept:
            room = 100 - ACCEPT_SIMILARITY
            return 100 - room / (1 + slope * (score - self.accept) / room)
        if score >= self.reject:
            return REJECT_SIMILARITY + slope * (score - self.reject)
        return REJECT_SIMILARITY / (1 + slope * (self.reject - score) / REJECT_SIMILARITY)

    def for_tries(self, tries: float) -> "Thresholds":
        """Thresholds for the best of several tries, which keep the false-accept rate of one."""
        return replace(self, accept=self.accept + self.forger_tail * math.log(tries))

    def at_least(self, reject: float) -> "Thresholds":
        """Thresholds that reject every score below this, and still leave a band for review."""
        accept = max(self.accept, reject + (self.accept - self.reject) / 4)
        return replace(self, reject=max(self.reject, reject), accept=accept)


@dataclass(frozen=True)
class Calibration:
    by_references: dict[int, Thresholds]
    targets: Targets = field(default_factory=Targets)
    source: str = ""  # the data that it was fitted to, in words

    def at(self, references: int) -> Thresholds:
        counts = sorted(self.by_references)
        table = np.array([[*vars(self.by_references[count]).values()] for count in counts])
        return Thresholds(*(float(np.interp(references, counts, column)) for column in table.T))

    def naming_threshold(self, references: int, comparisons: int) -> float:
        """The least score that names a writer by itself. It rises with the size of the search."""
        thresholds = self.at(references)
        excess = self.targets.random * comparisons / GALLERY_FALSE_MATCH
        return thresholds.stranger + thresholds.stranger_tail * math.log(max(excess, 1))

    def names(self, score: float, lead: float, references: int, comparisons: int) -> bool:
        """Whether the best writer fits: well, or fairly well and far better than the next."""
        thresholds = self.at(references)
        stands_out = lead >= CLEAR_LEAD * thresholds.stranger_tail and score >= thresholds.kinship
        return stands_out or score >= self.naming_threshold(references, comparisons)

    @classmethod
    def from_plain(cls, plain: dict[str, Any]) -> "Calibration":
        table = {int(count): Thresholds(**row) for count, row in plain["by_references"].items()}
        return cls(table, Targets(**plain["targets"]), plain["source"])
