"""Keep finished batches as parts, so that a run can resume, and join them at the end."""

import logging
import re
import shutil
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import batched
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

from sigtorch.bulk.engines import Engine
from sigtorch.bulk.extractor import Extraction
from sigtorch.bulk.parts import part_name, version_of
from sigtorch.console import track
from sigtorch.data.samples import Sample
from sigtorch.errors import SigtorchError
from sigtorch.files import as_cell, check_output, csv_header, replacing

log = logging.getLogger(__name__)

BATCH = 256
BATCHES_A_ROW_GROUP = 64
WRITERS = {".parquet": pyarrow.parquet.ParquetWriter, ".csv": pyarrow.csv.CSVWriter}
FEATURE_COLUMN = re.compile(
    r"mask(_[01]{3}){3}|(eccentricity|skewness|kurtosis|orientation|level|rising)(_\d+_\d+)?"
)


def _holds_features(path: Path) -> bool:
    """Whether a file has the columns that some run writes, and none that a user has added."""
    if path.suffix.lower() == ".csv":
        names = csv_header(path)
    else:
        with path.open("rb") as file:
            names = pyarrow.parquet.read_schema(file).names
    keys, features = names[:2], names[2:]
    return (
        keys == ["image", "status"]
        and len(features) > 1
        and all(map(FEATURE_COLUMN.fullmatch, features))
    )


def extract(
    job: Extraction,
    samples: Iterable[Sample],
    out: Path,
    engine: Engine,
    inputs: Sequence[str | Path] = (),
) -> Counter[str]:
    """Write a row for each sample, in order, and count the statuses.

    `out` may replace only an earlier table of features, and none of `inputs`.
    """
    if out.suffix.lower() not in WRITERS:
        raise SigtorchError(f"The output must end in .parquet or .csv, unlike {out}.")
    check_output(out, _holds_features, inputs)
    parts, names, running = out.with_name(f".{out.name}.parts"), [], deque[str]()
    options = (job.sets, job.clean, job.model, version_of(job.model))

    def unfinished() -> Iterator[list[Sample]]:
        for batch in map(engine.portable, batched(samples, BATCH)):
            names.append(name := part_name(options, batch))
            if not (parts / name).exists():
                running.append(name)
                yield batch

    for table in track(engine.map(job, unfinished()), f"Batches of {BATCH}"):
        with _writing(parts / running.popleft(), pa.ipc.new_file, table.schema) as file:
            file.write_table(table)
    check_output(out, _holds_features, inputs)  # a file may have appeared during a long run
    statuses = _join([parts / name for name in names], out)
    shutil.rmtree(parts)
    return statuses


@contextmanager
def _writing(path: Path, writer: Callable[..., Any], schema: pa.Schema) -> Iterator[Any]:
    # Given a name, Arrow takes a colon for a URI's, and leaves the file open at its rename.
    with replacing(path) as draft, draft.open("wb") as file, writer(file, schema) as tables:
        yield tables


def _read(part: Path) -> pa.Table:
    return pa.ipc.open_file(part.read_bytes()).read_all()


def _join(parts: list[Path], out: Path) -> Counter[str]:
    statuses: Counter[str] = Counter()
    schema, suffix = _read(parts[0]).drop_columns("message").schema, out.suffix.lower()
    with _writing(out, WRITERS[suffix], schema) as file:
        for group in batched(parts, BATCHES_A_ROW_GROUP):
            table = pa.concat_tables(map(_read, group))
            images = table["image"].to_pylist()
            statuses.update(table["status"].to_pylist())
            for image, message in zip(images, table["message"].to_pylist(), strict=True):
                if message:
                    log.warning("%s: %s", image, message)
            if suffix == ".csv":
                table = table.set_column(0, "image", pa.array(map(as_cell, images)))
            file.write_table(table.drop_columns("message"))
    return statuses
