"""A day's batch: its rows, and the record, table, report and summary that it ends in."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from sigtorch.data.samples import Sample
from sigtorch.errors import SigtorchError
from sigtorch.gallery.records import Records
from sigtorch.verification.case import Case
from sigtorch.verification.reports import Heading, check_heading, evidence_page, write_page
from sigtorch.verification.results import Verdict
from sigtorch.verification.summary import Summary
from sigtorch.verification.table import check_table, write_table
from sigtorch.verification.wording import counted
from sigtorch.weights import PathLike

log = logging.getLogger(__name__)

MOST_IN_REPORT = 200


class Day:
    """It refuses outputs that cannot be written before any image is judged."""

    def __init__(
        self,
        samples: Sequence[Sample],
        inputs: Iterable[PathLike],
        records: Records | None = None,
        out: PathLike | None = None,
        report: PathLike | None = None,
        heading: Heading | None = None,
    ) -> None:
        self.samples, self.records, self.heading = samples, records, heading or {}
        self.out, self.report = (None if path is None else Path(path) for path in (out, report))
        self.inputs = [*map(str, inputs), *(str(sample.source) for sample in samples)]
        self.needs_evidence = bool(records or report)
        self.verdicts: list[Verdict] = []
        self._shown: list[Case] = []
        check_heading(self.heading, report)
        if report and len(samples) > MOST_IN_REPORT:
            raise SigtorchError(
                f"A report holds at most {MOST_IN_REPORT} images, not {len(samples)}."
            )
        if self.out:
            check_table(self.out, self.inputs)

    @property
    def summary(self) -> Summary:
        return Summary.of(self.verdicts)

    def take(self, cases: Iterable[Case]) -> Iterator[Verdict]:
        """The verdict of each sample's case. None is given before it is safe in the record."""
        earlier = 0
        for sample, judged in zip(self.samples, cases, strict=True):
            case = self.records.add(judged, sample) if self.records else judged
            earlier += case.is_earlier
            self._shown += [case] if self.report else []
            self.verdicts.append(Verdict.of(case))
            yield self.verdicts[-1]
        if earlier:
            log.warning("The record already had %s, given as before.", counted(earlier, "case"))

    def write(self) -> None:
        if self.out:
            check_table(self.out, self.inputs)  # a file may have appeared during a long run
            write_table(self.verdicts, self.out)
        if self.report:
            write_page(evidence_page(self._shown, self.heading), self.report)
