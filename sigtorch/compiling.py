"""Numba, as every compiled function here uses it."""

from collections.abc import Callable
from typing import Any

import numba

# Sums may be taken in any order, so that loops can use vector instructions.
OPTIONS = {"nogil": True, "fastmath": {"reassoc", "contract", "nsz"}, "error_model": "numpy"}


def compiled(function: Callable[..., Any]) -> Any:
    try:
        return numba.njit(function, cache=True, **OPTIONS)
    except RuntimeError:  # a read-only install with no home has nowhere to keep the cache
        return numba.njit(function, **OPTIONS)
