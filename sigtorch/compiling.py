"""Numba, as every compiled function here uses it."""

from collections.abc import Callable
from typing import Any

import numba


def compiled(function: Callable[..., Any]) -> Any:
    try:
        return numba.njit(function, cache=True, nogil=True)
    except RuntimeError:  # a read-only install with no home has nowhere to keep the cache
        return numba.njit(function, nogil=True)
