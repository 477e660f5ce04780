"""How a batch came out."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from sigtorch.verification.results import Verdict


@dataclass(frozen=True)
class Summary:
    accepted: int
    to_review: int
    rejected: int
    not_judged: int

    @staticmethod
    def of(verdicts: Iterable[Verdict]) -> Summary:
        counts = Counter(verdict.decision for verdict in verdicts)
        return Summary(counts["accept"], counts["review"], counts["reject"], counts[None])

    def __str__(self) -> str:
        return ", ".join(f"{n} {name.replace('_', ' ')}" for name, n in vars(self).items())
