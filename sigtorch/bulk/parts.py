"""Keep each finished batch in a file, so that a run can resume after a kill."""

import hashlib
import os
import shutil
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import platformdirs

from sigtorch import __version__
from sigtorch.data.samples import Sample
from sigtorch.files import replacing

ABANDONED_SECONDS = 7 * 24 * 3600


def version_of(path: object) -> tuple[int, int, int] | None:
    try:
        status = os.stat(str(path))
    except OSError, ValueError:
        return None
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:32]


def part_name(options: object, samples: Sequence[Sample]) -> str:
    """It changes with the options and with any row or file, so a stale part is never reused."""
    names = [field.name for field in fields(Sample)]
    rows = [(version_of(one.source), *(getattr(one, name) for name in names)) for one in samples]
    return _digest((__version__, options, rows))


@dataclass(frozen=True)
class Parts:
    folder: Path

    @classmethod
    def in_cache(cls, *run: object) -> Parts:
        """In the user's own cache, from which abandoned runs are first cleared."""
        runs = platformdirs.user_cache_path("sigtorch", appauthor=False) / "unfinished"
        with suppress(OSError):
            runs.mkdir(0o700, parents=True, exist_ok=True)
            for folder in runs.iterdir():
                if time.time() - folder.stat().st_mtime > ABANDONED_SECONDS:
                    shutil.rmtree(folder)
        return cls(runs / _digest(run))

    def resumed(
        self, batches: Iterable[tuple[str, Any]], run: Callable[[Iterable], Iterator[bytes]]
    ) -> Iterator[bytes]:
        """Each named batch's result, in order: from its part, or else from `run`."""
        order: deque[tuple[str, bytes | None]] = deque()

        def unfinished() -> Iterator:
            for name, batch in batches:
                order.append((name, kept := self._read(name)))
                if kept is None:
                    yield batch

        def in_order(results: Iterator[bytes]) -> Iterator[bytes]:
            for result in results:
                while (first := order.popleft())[1] is not None:
                    yield first[1]
                self._write(first[0], result)
                yield result
            yield from (kept for _, kept in order if kept is not None)

        return in_order(run(unfinished()))

    def _read(self, name: str) -> bytes | None:
        with suppress(OSError):
            return (self.folder / name).read_bytes() or None  # a power cut can leave it empty
        return None

    def _write(self, name: str, result: bytes) -> None:
        # A full disk costs the chance to resume, and not the run.
        with suppress(OSError), replacing(self.folder / name) as draft:
            draft.write_bytes(result)

    def discard(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)
