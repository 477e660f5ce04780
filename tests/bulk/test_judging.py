import json
import os
import shutil
import subprocess
import sys
import time
from itertools import islice

import psutil
import pytest

from sigtorch import Gallery, locate
from sigtorch.bulk import judging
from sigtorch.bulk.engines import import_ray
from sigtorch.bulk.judging import Run
from sigtorch.data.claims import read_claims
from sigtorch.verification.networks import Networks
from sigtorch.verification.results import Verdict


@pytest.fixture
def gallery(enrolled, tmp_path):
    return Gallery(shutil.copy(enrolled.store.path, tmp_path))


@pytest.fixture
def day(signed, tmp_path):
    """Rows of three writers, of one who is not enrolled, and with a file that is not there."""
    rows = [
        f"{os.path.basename(shutil.copy(path, tmp_path / f'{writer}-{at}.png'))},{writer:03},{at}"
        for writer in (0, 1, 2, 7)
        for at, path in enumerate(signed(writer)[5:] + signed(writer, "forged")[:1])
    ]
    (tmp_path / "day.csv").write_text("\n".join(["image,writer,amount", *rows, "none.png,000,9"]))
    return tmp_path / "day.csv"


def as_json(results):
    return [json.loads(json.dumps(result.to_dict())) for result in results]


@pytest.mark.parametrize("change", ["nothing", "file", "row", "references", "weights"])
def test_a_resumed_run_redoes_only_what_is_unfinished_or_changed(
    gallery, day, signed, monkeypatch, change
):
    monkeypatch.setattr(judging, "BATCH", 1)
    judged, verify, networks = [], judging._verify, Networks()

    def noting(weights, evidence, claims, device):
        judged.extend(os.path.basename(claim.sample.image) for claim in claims)
        return verify(weights, evidence, claims, device)

    monkeypatch.setattr(judging, "_verify", noting)
    with pytest.raises(KeyboardInterrupt), Run.of(networks, "local", None, day) as run:
        cases = run.verify(gallery.store.path, read_claims(day), False)
        list(islice(cases, 8))
        cases.close()
        raise KeyboardInterrupt
    finished = [f"{writer}-{at}.png" for writer in (0, 1) for at in range(4)]
    stale = {"file": finished[2:3], "row": finished[:1], "references": finished[4:]}.get(change, [])
    if change == "file":
        shutil.copy(signed(3)[0], day.with_name("0-2.png"))
    elif change == "row":
        day.write_text(day.read_text().replace("0-0.png,000,0", "0-0.png,000,500"))
    elif change == "references":
        gallery.enroll("001", signed(1)[7], force=True)
    elif change == "weights":
        from sigtorch.detection.separator.network import Separator

        other = Separator.load()
        other.head[0].bias.data += 0.01
        other.save(day.with_name("other.safetensors"))
        networks, stale = Networks(separator=day.with_name("other.safetensors")), finished

    del cases
    judged.clear()
    with Run.of(networks, "local", None, day) as run:
        verdicts = list(map(Verdict.of, run.verify(gallery.store.path, read_claims(day), False)))
    assert sorted(set(judged) & set(finished)) == stale
    assert verdicts == gallery.verify_all(day).verdicts
    assert not run.parts.folder.exists()


def test_processes_give_each_file_the_verdict_that_it_gets_alone(run, gallery, day):
    alone = as_json(gallery.verify_all(day).verdicts)
    header, *rows = day.read_text().splitlines()
    day.write_text("\n".join([header, *rows * 4]))
    assert len(rows) * 4 >= judging.WORTH_A_PROCESS
    assert run("verify", gallery.store.path, "--from", day, "--json").rows == alone * 4


@pytest.fixture
def cluster():
    """Ray on the loopback: a head that does no work, and two nodes that do."""
    import_ray(is_local=True)
    from ray.cluster_utils import Cluster

    local = {"node_ip_address": "127.0.0.1", "object_store_memory": 100_000_000}
    nodes = Cluster(True, head_node_args={"num_cpus": 0, "include_dashboard": False, **local})
    try:
        yield nodes, [nodes.add_node(num_cpus=1, **local) for _ in range(2)]
    finally:
        nodes.shutdown()


def worker_of(node):
    [raylet] = node.all_processes["raylet"]
    children = psutil.Process(raylet.process.pid).children()
    return next((one for one in children if "_run_batch" in " ".join(one.cmdline())), None)


def test_ray_gives_the_same_rows_in_order_when_a_node_is_killed(run, gallery, day, cluster):
    (nodes, (doomed, _)), alone = cluster, as_json(gallery.verify_all(day).verdicts)
    on_ray = ["--engine", "ray", "--address", nodes.address, "--json"]
    located = as_json(locate(sample.source) for sample in read_claims(day))
    rows = run("locate", "--from", day, *on_ray).rows
    assert [row["boxes"] for row in rows] == [row["boxes"] for row in located]

    header, *rows = day.read_text().splitlines()
    day.write_text("\n".join([header, *rows * 20]))
    command = [sys.executable, "-m", "sigtorch", "verify", gallery.store.path, "--from", day]
    with subprocess.Popen([*command, *on_ray], stdout=subprocess.PIPE, text=True) as driver:
        lines = [driver.stdout.readline()]
        while not worker_of(doomed):
            assert driver.poll() is None, "the run ended before a node could be killed"
            time.sleep(0.02)
        nodes.remove_node(doomed, allow_graceful=False)
        lines += driver.stdout.readlines()
    assert list(map(json.loads, lines)) == alone * 20
