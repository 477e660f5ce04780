import os
from pathlib import Path

import numpy as np
import psutil
import pyarrow as pa
import pyarrow.parquet
import pytest

from sigtorch.bulk.engines import Engine
from sigtorch.bulk.extractor import Extraction
from sigtorch.bulk.output import extract
from sigtorch.data.samples import Sample
from sigtorch.errors import SigtorchError
from sigtorch.features.sets import FEATURE_SETS

BAR = Sample.of(np.pad(np.zeros((4, 20), np.uint8), 5, constant_values=255))


def write(out, sets=("masks",), meanwhile=lambda: None, **options):
    job = Extraction(sets, conv2d=True)

    class OneThread(Engine):
        def map(self, job, batches):
            meanwhile()
            return (job(batch, "cpu") for batch in batches)

    return extract(job, [BAR], out, OneThread(), **options)


@pytest.mark.parametrize("name", ["out.csv", "out.parquet"])
def test_a_run_replaces_an_earlier_one_whatever_its_features(tmp_path, name):
    write(tmp_path / name, tuple(FEATURE_SETS))
    assert write(tmp_path / name, ("moments",)) == {"ok": 1}
    assert b"mask_" not in (tmp_path / name).read_bytes()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("cards.csv", b"image,writer\na.png,7\n"),
        ("cards.csv", b"image,status\na.png,paid\n"),
        ("cards.csv", b"image,status,skewness,kurtosis,my notes\n"),
        ("cards.csv", "image,writer".encode("utf-16")),
        ("cards.parquet", b"not Parquet"),
    ],
)
def test_another_file_is_never_replaced(tmp_path, name, content):
    out = tmp_path / name
    with pytest.raises(SigtorchError, match="not an earlier output"):
        write(out, meanwhile=lambda: out.write_bytes(content))
    with pytest.raises(SigtorchError, match="not an earlier output"):
        write(out, meanwhile=lambda: pytest.fail("the work began"))
    assert out.read_bytes() == content


def test_another_table_or_an_input_is_never_replaced(tmp_path):
    pyarrow.parquet.write_table(pa.table({"image": ["a.png"]}), tmp_path / "cards.parquet")
    with pytest.raises(SigtorchError, match="not an earlier output"):
        write(tmp_path / "cards.parquet")
    write(tmp_path / "out.csv")
    os.link(tmp_path / "out.csv", tmp_path / "list.csv")
    with pytest.raises(SigtorchError, match="overwrite the input"):
        write(tmp_path / "out.csv", inputs=[tmp_path / "list.csv"])


@pytest.mark.parametrize("name", ["run-09:30.csv", "run-09:30.parquet", "s3:runs/out.parquet"])
def test_a_path_may_hold_a_colon_and_no_draft_is_open_at_its_rename(tmp_path, monkeypatch, name):
    rename, was_open = Path.replace, []

    def watched(draft, target):
        was_open.append(str(draft.resolve()) in [f.path for f in psutil.Process().open_files()])
        return rename(draft, target)

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Path, "replace", watched)
    assert write(Path(name)) == write(Path(name)) == {"ok": 1}
    assert was_open == [False] * 4 and b"mask_" in Path(name).read_bytes()
