import os
import subprocess
import sys
import time
from contextlib import suppress

import numpy as np
import psutil
import pyarrow.csv
import pyarrow.parquet
import pytest
from PIL import Image

from sigtorch.bulk import output
from sigtorch.bulk.engines import Engine
from sigtorch.bulk.extractor import ALL, Extraction, Extractor
from sigtorch.data.layouts import read_samples
from sigtorch.data.samples import Sample


def test_a_bars_counts_are_as_worked_out_by_hand_without_its_speck():
    image = np.full((20, 40), 255, np.uint8)
    image[5:9, 5:25] = image[15, 35] = 0
    [row] = Extractor(Extraction())([Sample.of(image)]).to_pylist()
    # Each long side of the contour has 20 pixels, and all but the two at its ends run straight.
    assert (row["mask_000_111_000"], row["mask_010_010_010"]) == (2 * 18, 2 * 2)
    assert sum(value for name, value in row.items() if name.startswith("mask_")) == 2 * (20 + 4)


def test_both_kernels_and_every_feature_set_give_the_same_counts(collection):
    samples = read_samples(collection)[:12]
    fused = Extractor(Extraction())(samples)
    assert Extractor(Extraction(conv2d=True))(samples).equals(fused)
    assert Extractor(Extraction(ALL))(samples).select(fused.column_names).equals(fused)


def test_bad_files_get_a_row_and_formulas_stay_text(run, tmp_path, signed):
    Image.new("L", (50, 50), 250).save(tmp_path / "blank.png")
    (tmp_path / "list.csv").write_text(f"image\n=1+1\n{signed(0)[0]}\nblank.png\n")
    done = run("extract", tmp_path / "list.csv", "--out", tmp_path / "out.csv")
    table = pyarrow.csv.read_csv(tmp_path / "out.csv")
    assert done.returncode == 2 and "blank.png" in done.stderr and table.num_columns == 22
    assert table["status"].to_pylist() == ["unreadable", "ok", "unsigned"]
    assert table["image"][0].as_py() == "'=1+1" and table["mask_000_111_000"].null_count == 2
    assert run("extract", tmp_path / "list.csv", "--out", tmp_path / "list.csv").returncode == 2


def test_an_interrupted_run_redoes_only_what_is_unfinished_or_changed(
    collection, tmp_path, monkeypatch
):
    monkeypatch.setattr(output, "BATCH", 10)
    job, samples, out, done = Extraction(), read_samples(collection), tmp_path / "out.parquet", []

    class Interrupted(Engine):
        def map(self, job, batches):
            for batch in batches:
                done.append(samples.index(batch[0]))
                if len(done) == 5:
                    raise KeyboardInterrupt
                yield job(batch, "cpu")

    engine = Interrupted()
    with pytest.raises(KeyboardInterrupt):
        output.extract(job, samples, out, engine)
    assert not out.exists()
    os.utime(samples[15].source, (1, 1))
    output.extract(job, samples, out, engine)
    assert done[5:] == [10, 40, 50, 60, 70, 80]
    assert pyarrow.parquet.read_table(out).equals(Extractor(job)(samples).drop_columns("message"))
    assert list(tmp_path.iterdir()) == [out]


def commands_of(driver):
    for child in psutil.Process(driver.pid).children():
        with suppress(psutil.NoSuchProcess):
            yield child.cmdline()


def kill_a_busy_worker(driver):
    for child in psutil.Process(driver.pid).children(recursive=True):
        try:
            if "_run_batch" in " ".join(child.cmdline()):
                child.kill()
                return True
        except psutil.NoSuchProcess:
            continue
    return False


def test_ray_loses_and_doubles_no_row_when_a_worker_is_killed(collection, tmp_path):
    samples = read_samples(collection)
    (tmp_path / "list.csv").write_text(
        "\n".join(["image", *[sample.image for sample in samples] * 60])
    )
    command = [
        "extract",
        tmp_path / "list.csv",
        "--engine",
        "ray",
        "--out",
        tmp_path / "out.parquet",
    ]
    with subprocess.Popen([sys.executable, "-m", "sigtorch", *command]) as driver:
        while not (any(tmp_path.glob(".*.parts/*")) and kill_a_busy_worker(driver)):
            assert driver.poll() is None, "the run ended before a worker could be killed"
            time.sleep(0.05)
        # That is the part of Ray that would query other hosts.
        started = [name for child in commands_of(driver) for name in child]
        assert any("gcs_server" in name for name in started)
        assert not any(name.endswith("dashboard.py") for name in started)
    assert driver.returncode == 0
    expected = Extractor(Extraction())(samples).drop_columns("message").to_pylist() * 60
    assert pyarrow.parquet.read_table(tmp_path / "out.parquet").to_pylist() == expected
