"""The levels of risk that a user chooses between."""

from typing import Literal, cast, get_args

from sigtorch.errors import SigtorchError

Strictness = Literal["high", "medium", "low"]
LEVELS: tuple[Strictness, ...] = get_args(Strictness)


def parse_strictness(text: object) -> Strictness:
    if (level := str(text).strip().lower()) not in LEVELS:
        raise SigtorchError(f"The strictness is high, medium or low, not '{text}'.")
    return cast(Strictness, level)
