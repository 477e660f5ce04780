import os
import shutil

import numba
import pytest

from sigtorch import Gallery
from sigtorch.compiling import compiled
from sigtorch.parallel import usable_cores


@pytest.mark.parametrize(
    ("files", "limited"),
    [
        ({"cpu.max": "50000 100000\n"}, True),
        ({"cpu.max": "max 100000\n"}, False),
        ({"cpu/cpu.cfs_quota_us": "100000\n", "cpu/cpu.cfs_period_us": "100000\n"}, True),
        ({"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n"}, False),
    ],
)
def test_a_containers_quota_limits_the_cores(tmp_path, monkeypatch, files, limited):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    (tmp_path / "cpu").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    assert usable_cores(tmp_path) == (1 if limited else 64)


def test_a_function_compiles_with_nowhere_to_cache_it():
    scope = {}
    exec("def double(x): return 2 * x", scope)  # it has no file, so no folder beside one
    with pytest.raises(RuntimeError):
        numba.njit(scope["double"], cache=True)
    assert compiled(scope["double"])(21) == 42


def test_a_name_outside_the_code_page_is_spelt_out(run, enrolled, signed, tmp_path, monkeypatch):
    gallery = Gallery(shutil.copy(enrolled.store.path, tmp_path))
    gallery.enroll("王涛", signed(7)[0])
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    done = run("remove", gallery.store.path, "王涛")
    assert done.returncode == 0 and r"\u738b\u6d9b" in done.stdout
