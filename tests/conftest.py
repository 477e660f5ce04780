import json
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings
from PIL import Image

from sigtorch.parallel import use_one_thread_each

use_one_thread_each()
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

ROOT = Path(__file__).parents[1]


@pytest.fixture(autouse=True)
def own_cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.getbasetemp() / "cache"))


@pytest.fixture(scope="session")
def collection(tmp_path_factory):
    """Eight synthetic writers on disk, each with eight genuine signatures and three forgeries."""
    from sigtorch.data.synthetic.writers import synthetic_samples

    folder = tmp_path_factory.mktemp("collection")
    for sample in synthetic_samples(8, 8, 3, seed=11):
        (folder / sample.image).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(sample.source).save(folder / sample.image)
    return folder


@pytest.fixture(scope="session")
def signed(collection):
    """The paths of one writer's signatures."""
    return lambda writer, label="genuine": sorted((collection / f"{writer:03}" / label).iterdir())


@pytest.fixture(scope="session")
def enrolled(tmp_path_factory, signed):
    """A gallery, for reading only, of writers 0 to 5 with their first five signatures."""
    from sigtorch import Gallery

    gallery = Gallery(tmp_path_factory.mktemp("enrolled") / "bank.db")
    for writer in range(6):
        gallery.enroll(f"{writer:03}", signed(writer)[:5])
    return gallery


@pytest.fixture(scope="session")
def signature_in():
    from sigtorch.detection.finder import shipped_finder

    return shipped_finder("cpu").likeliest


@pytest.fixture(scope="session")
def real():
    folder = ROOT.parent / "shared" / "signatures"
    if not folder.is_dir():
        pytest.skip("the real signature collections are not beside this checkout")
    return folder


@pytest.fixture(scope="session")
def run():
    """Run the command in a new process. `rows` holds its output, if that was JSON."""

    def run(*arguments, **options):
        command = [sys.executable, "-m", "sigtorch", *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, timeout=600, **options)
        assert "Traceback" not in done.stderr, done.stderr
        done.rows = list(map(json.loads, done.stdout.splitlines())) if "--json" in command else None
        return done

    return run
