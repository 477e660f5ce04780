"""A case as JSON, with its pictures apart, so that a reference is kept once for all its cases.

The fields of `Case` and of its parts are thus a file format: a new one needs a default.
"""

import functools
import hashlib
import json
from collections.abc import Callable
from dataclasses import is_dataclass
from types import UnionType
from typing import Any, Union, get_args, get_origin, get_type_hints

from sigtorch.verification.case import Case

_field_types = functools.cache(get_type_hints)


def encode(case: Case) -> tuple[str, dict[str, bytes]]:
    """The JSON, and the pictures by the digests that stand for them in it."""
    pictures = {}

    def plain(value: Any) -> Any:
        if not isinstance(value, bytes):
            return vars(value)
        pictures[digest := hashlib.sha256(value).hexdigest()] = value
        return digest

    return json.dumps(case, default=plain, separators=(",", ":")), pictures


def rebuilt(kind: Any, value: Any, picture: Callable[[str], bytes] = str.encode) -> Any:
    """A value of a type, from what JSON made of it."""
    if value is None:
        return None
    if (origin := get_origin(kind)) in (Union, UnionType):
        return rebuilt(get_args(kind)[0], value, picture)
    if origin in (tuple, list):
        return origin(rebuilt(get_args(kind)[0], item, picture) for item in value)
    if isinstance(kind, type) and is_dataclass(kind):
        types = _field_types(kind)
        return kind(**{name: rebuilt(types[name], value[name], picture) for name in value})
    return picture(value) if kind is bytes else value


def decode(body: str, picture: Callable[[str], bytes]) -> Case:
    return rebuilt(Case, json.loads(body), picture)
