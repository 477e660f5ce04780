"""From a score to a decision, a similarity and a likelihood ratio."""

import functools
import math
from dataclasses import astuple, dataclass, field, replace
from typing import Any, Literal

import numpy as np

from sigtorch.errors import SigtorchError
from sigtorch.strictness import Strictness

Decision = Literal["accept", "review", "reject"]
ACCEPT_SIMILARITY, REJECT_SIMILARITY = 85, 75
GALLERY_FALSE_MATCH = 0.02  # the share of strangers that identification may name
CLEAR_LEAD = 3  # in tails: at any gallery size, one stranger in twenty leads the next by this much


@dataclass(frozen=True)
class Targets:
    """The largest error rates that the thresholds allow."""

    skilled: float = 0.01  # skilled forgeries accepted, at the strictness `high`
    random: float = 0.001  # other people's signatures accepted
    genuine: float = 0.02  # genuine signatures rejected
    medium: float = 0.05  # skilled forgeries accepted, at the strictness `medium`

    def __post_init__(self) -> None:
        if not all(0 < rate < 0.5 for rate in astuple(self)):
            raise SigtorchError("Each target must be a fraction between 0 and 0.5, such as 0.01.")


@dataclass(frozen=True)
class Thresholds:
    """What scores mean, at one strictness and for one number of references.

    A tail is the rise in a threshold that lets e times fewer impostors through.
    """

    # On the score:
    accept: float
    reject: float
    equal_error: float  # where false accepts and false rejects were equally common
    accept_tail: float  # of the impostors who set `accept`
    llr_scale: float  # score * llr_scale + llr_shift is a natural log-likelihood ratio
    llr_shift: float
    lr_bound: float  # the largest log10 of that ratio, either way, that the data supported
    # On the attempt score:
    attempt: float  # from here, it is taken for a try at this writer's signature
    mismatch: float  # below this, it is too unlike the references to become one
    stranger: float  # other people's signatures pass this at the random target's rate
    stranger_tail: float

    @property
    def clear_try(self) -> float:
        """The attempt score that ten times as many other people pass as pass `stranger`."""
        return max(self.stranger - self.stranger_tail * math.log(10), self.mismatch)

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

    def log10_lr(self, score: Any) -> Any:
        """The bounded likelihood ratio of "the writer signed" to "somebody imitated"."""
        unbounded = (score * self.llr_scale + self.llr_shift) / math.log(10)
        return np.clip(unbounded, -self.lr_bound, self.lr_bound)

    def for_tries(self, tries: float) -> Thresholds:
        """Thresholds for the best of several tries, which keep the false-accept rate of one."""
        if tries == 1:
            return self
        return replace(self, accept=self.accept + self.accept_tail * math.log(tries))

    def at_least(self, reject: float) -> Thresholds:
        """Thresholds that reject every score below this, and still leave a band for review."""
        accept = max(self.accept, reject + (self.accept - self.reject) / 4)
        return replace(self, reject=max(self.reject, reject), accept=accept)


@dataclass(frozen=True)
class Tries:
    """How often a file's signatures were compared with a signer, if more than was needed."""

    alike: int  # as tries at that signature, any of which could be a forger's
    every: int  # also as anybody's signature, which could pass only by chance
    loosest: Thresholds  # of the level that chance alone sets

    def raised(self, alone: Thresholds, is_turned: bool) -> Thresholds:
        """The wrong way up, even a forgery is as unlike as a stranger's signature."""
        by_chance = self.loosest.for_tries(self.every * (1 + is_turned)).accept
        return replace(alone, accept=max(alone.for_tries(self.alike).accept, by_chance))


Table = dict[int, Thresholds]  # by the number of references


@dataclass(frozen=True, eq=False)
class Calibration:
    levels: dict[Strictness, Table]
    targets: Targets = field(default_factory=Targets)
    source: str = ""  # the data that it was fitted to, in words
    # The error rates on that data, by level and by the number of references.
    measured: dict[Strictness, dict[int, dict[str, float]]] = field(default_factory=dict)

    def check(self, strictness: Strictness) -> None:
        if strictness not in self.levels:
            raise SigtorchError(
                f"This model has no thresholds for the strictness '{strictness}': "
                "`sigtorch calibrate` adds them."
            )

    @functools.lru_cache(1024)  # noqa: B019
    def at(self, references: int, strictness: Strictness = "high") -> Thresholds:
        self.check(strictness)
        counts, rows = zip(*sorted(self.levels[strictness].items()), strict=True)
        columns = np.array([astuple(row) for row in rows]).T
        return Thresholds(*(float(np.interp(references, counts, column)) for column in columns))

    def loosest(self, references: int) -> Thresholds:
        return self.at(references, "low" if "low" in self.levels else "high")

    def naming_threshold(self, references: int, comparisons: int) -> float:
        """The least attempt score that names a writer. It rises with the size of the search."""
        thresholds = self.at(references)
        excess = self.targets.random * comparisons / GALLERY_FALSE_MATCH
        return thresholds.stranger + thresholds.stranger_tail * math.log(max(excess, 1))

    def names(self, attempt: float, lead: float, references: int, comparisons: int) -> bool:
        """Whether the best writer fits: well, or fairly well and far better than the next."""
        thresholds = self.at(references)
        stands_out = (
            lead >= CLEAR_LEAD * thresholds.stranger_tail and attempt >= thresholds.mismatch
        )
        return stands_out or attempt >= self.naming_threshold(references, comparisons)

    @classmethod
    def from_plain(cls, plain: dict[str, Any]) -> Calibration:
        levels = {
            level: {int(count): Thresholds(**row) for count, row in table.items()}
            for level, table in plain["levels"].items()
        }
        measured = {
            level: {int(count): rates for count, rates in table.items()}
            for level, table in plain["measured"].items()
        }
        return cls(levels, Targets(**plain["targets"]), plain["source"], measured)

    @classmethod
    def from_format_1(cls, plain: dict[str, Any]) -> Calibration:
        """Such a file has one level, and its model's attempt score is its score."""
        for row in plain["by_references"].values():
            unlike = row["stranger"] - CLEAR_LEAD * row["stranger_tail"]
            row |= {"equal_error": row.pop("even"), "accept_tail": row.pop("forger_tail")}
            row |= {"attempt": min(unlike, row["reject"]), "mismatch": unlike, "lr_bound": 2}
        return cls.from_plain(plain | {"levels": {"high": plain["by_references"]}, "measured": {}})


# Until a model is calibrated, everything goes to review and anything can be enrolled.
_FAR = 1e30
_OPEN = Thresholds(_FAR, -_FAR, 0, 0, 0, 0, 0, _FAR, -_FAR, _FAR, 0)
UNCALIBRATED = Calibration({"high": {1: _OPEN}})
