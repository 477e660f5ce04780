"""The table of 3x3 masks that both ways of counting read."""

import re
from collections.abc import Sequence

from sigtorch.errors import SigtorchError

# The centre and two of its neighbours that do not touch on the ring, as rows from the top.
STRAIGHT = ("000/111/000", "010/010/010", "001/010/100", "100/010/001")
BENDS = (
    *("010/010/100", "001/010/010", "001/110/000", "000/011/100"),
    *("100/010/010", "010/010/001", "100/011/000", "000/110/001"),
)
CORNERS = (
    *("101/010/000", "000/010/101", "100/010/100", "001/010/001"),
    *("010/110/000", "010/011/000", "000/110/010", "000/011/010"),
)
MASKS = STRAIGHT + BENDS + CORNERS


def mask_codes(masks: Sequence[str]) -> list[int]:
    """Each mask as nine bits, with the top left pixel lowest."""
    for mask in masks:
        if not re.fullmatch(r"[01]{3}/[01]1[01]/[01]{3}", str(mask)):
            raise SigtorchError(f"'{mask}' is not a mask like 000/111/000, with a 1 at its centre.")
    return [int(mask.replace("/", "")[::-1], 2) for mask in masks]


def mask_columns(masks: Sequence[str]) -> list[str]:
    return ["mask_" + mask.replace("/", "_") for mask in masks]
