"""Ask before people's work is erased."""

import sys
from collections.abc import Callable

import typer

from sigtorch.console import printable
from sigtorch.errors import SigtorchError


def asking_first[Result](erase: Callable[[bool], Result], yes: bool) -> Result:
    """`erase` takes whether it is confirmed. A script cannot be asked, so it is refused."""
    from sigtorch.gallery.database import Unconfirmed

    try:
        return erase(yes)
    except Unconfirmed as doubt:
        if not (sys.stdin and sys.stdin.isatty()):
            raise SigtorchError(f"{doubt} Add --yes to go on.") from doubt
        if not typer.confirm(f"{printable(doubt)} Go on?", err=True):
            raise SigtorchError("Nothing was erased.") from doubt
    return erase(True)
