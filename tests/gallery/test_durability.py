import shutil
import subprocess
import sys

import pytest

from sigtorch import Gallery
from sigtorch.gallery.store import Store

# Enrols one writer again and again, each time in a child that is killed one SQL statement later.
KILL_AT_EVERY_STATEMENT = """
import itertools, os, signal, sqlite3, sys
from sigtorch import Gallery
folder, *images = sys.argv[1:]
Gallery(f"{folder}/whole.db").enroll("a", images)
connect = sqlite3.connect

def doomed(*arguments, **options):
    db = connect(*arguments, **options)
    db.execute("PRAGMA cache_size = 1")  # so that a transaction reaches the file before it ends
    db.set_trace_callback(lambda _: next(left) or os.kill(os.getpid(), signal.SIGKILL))
    return db

for moment in itertools.count():
    if not os.fork():
        left, sqlite3.connect = itertools.count(moment, -1), doomed
        Gallery(f"{folder}/{moment}.db").enroll("a", images)
        os._exit(0)
    if not os.wait()[1]:
        break
"""


@pytest.mark.skipif(sys.platform != "linux", reason="it forks")
def test_a_kill_at_any_statement_leaves_the_writer_whole_or_absent(tmp_path, signed):
    subprocess.run(
        [sys.executable, "-c", KILL_AT_EVERY_STATEMENT, tmp_path, *signed(0)[:2]],
        check=True,
        timeout=300,
    )
    expected, outcomes = Gallery(tmp_path / "whole.db").verify("a", signed(0)[6]), []
    assert list(tmp_path.glob("*-journal"))
    for path in tmp_path.glob("*.db"):
        gallery = Gallery(path)
        outcomes.append(gallery.writers())
        if not outcomes[-1]:
            gallery.enroll("a", signed(0)[:2])
        assert gallery.verify("a", signed(0)[6]) == expected
    assert {} in outcomes and all(outcome in ({}, {"a": 2}) for outcome in outcomes)


def test_two_processes_enrol_while_a_third_verifies(tmp_path, enrolled, signed):
    path = shutil.copy(enrolled.store.path, tmp_path)
    enrolling = []
    for half in (0, 1):
        rows = [f"{image},new-{w}" for w in range(8) for image in signed(w)[half::2]]
        (tmp_path / f"{half}.csv").write_text("\n".join(["image,writer", *rows]))
        command = [
            sys.executable,
            "-m",
            "sigtorch",
            "enroll",
            path,
            "--from",
            tmp_path / f"{half}.csv",
        ]
        enrolling.append(subprocess.Popen(command, stdout=subprocess.DEVNULL))
    gallery, expected = Gallery(path), enrolled.verify("000", signed(0)[6])
    while None in [process.poll() for process in enrolling]:
        assert gallery.verify("000", signed(0)[6]) == expected
    assert [process.returncode for process in enrolling] == [0, 0]
    assert Store(path).writers() == enrolled.writers() | {f"new-{w}": 8 for w in range(8)}
    assert all(
        gallery.verify(f"new-{w}", signed(w)[half]).flags == ["copy"]
        for w in range(8)
        for half in (0, 1)
    )
