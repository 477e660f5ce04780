"""The two ways in which work stops for a reason that the user can mend."""

from typing import Literal

Status = Literal["ok", "unreadable", "unsigned", "poor_quality", "unknown_writer", "mismatch"]


class SigtorchError(Exception):
    """A request that cannot be carried out. The message is one sentence for the user."""


class NotJudged(SigtorchError):
    """One input that gets a status in place of a decision."""

    def __init__(self, status: Status, message: str) -> None:
        super().__init__(status, message)
        self.status = status
        self.message = message

    def __str__(self) -> str:
        return self.message

    def bare(self) -> NotJudged:
        """A copy that can be kept, as it has no traceback to hold a page's pixels."""
        return NotJudged(self.status, self.message)


def needs_extra(what: str, extra: str) -> str:
    return f"{what} needs the {extra} extra: pip install 'sigtorch[{extra}]'"
