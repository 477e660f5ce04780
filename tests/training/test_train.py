import csv
import importlib
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from hydra import compose, initialize_config_dir
from PIL import Image
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from sigtorch import Gallery, SigtorchError, compare, evaluate, load_model, locate
from sigtorch.models.mlp import recipe as mlp
from sigtorch.registry import FOLDERS
from sigtorch.training.recipe import split_writers
from sigtorch.training.run import HEADLINE, load_data
from sigtorch.training.settings import CONF, check_settings, register_models

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "ignore::FutureWarning")
QUICK = {
    "mlp": ["features=all", "draws=1", "model.examples=600", "model.epochs=3"],
    "rules3ext": ["features=all", "identification.references=5", "draws=4"],  # one is noisy
    "stroke": ["model.steps=4"],
}


def recipe_of(cfg):
    return importlib.import_module(f"{FOLDERS[cfg.model.kind]}.recipe")


def train(cfg, folder):
    return recipe_of(cfg).train(cfg, folder)


def new_model(cfg):
    return recipe_of(cfg).train.args[0].new_model(cfg)


def settings(*overrides):
    register_models()
    with initialize_config_dir(str(CONF)):
        return compose("config", list(overrides))


def quick(kind, collection, *overrides):
    return settings(
        f"model={kind}", f"data.root={collection}", "references=4", *QUICK[kind], *overrides
    )


@pytest.mark.parametrize(
    "choice",
    [
        *(f"model={kind}" for kind in FOLDERS),
        *sorted(f"{path.parent.name}={path.stem}" for path in CONF.glob("*/*.yaml")),
    ],
)
def test_every_config_builds_its_model(choice):
    cfg = settings(choice)
    check_settings(cfg)
    assert cfg.model.kind in ("detector", "separator") or new_model(cfg).kind == cfg.model.kind


def test_the_papers_network_is_4_8_1():
    hidden, _, output, _ = new_model(settings("model=mlp")).network
    assert (hidden.weight.shape, output.weight.shape) == ((8, 4), (1, 8))


@pytest.mark.parametrize("kind", QUICK)
def test_a_run_learns_repeats_itself_and_fills_its_folder(kind, collection, signed, tmp_path):
    first, second = (train(quick(kind, collection), tmp_path / name) for name in "ab")
    assert first == second == json.loads((tmp_path / "a" / "metrics.json").read_text())
    assert all(0 <= first[name] <= 1 for name in HEADLINE)
    assert first["eer_random"] < 0.25 and first["identification_accuracy"] > 0.7
    own, other = (compare(signed(w)[7], signed(0)[:5], model=tmp_path / "a") for w in (0, 1))
    assert own.score > other.score
    board = EventAccumulator(str(tmp_path / "a")).Reload().Tags()
    assert set(board["images"]) == {"preprocessing", "det_curve", "confusion_matrix"}
    assert "test/eer_skilled" in board["scalars"]


def test_a_new_model_needs_one_folder_and_one_line(collection, signed, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parent)
    monkeypatch.setitem(FOLDERS, "toy", "toy")

    metrics = train(settings("model=toy", f"data.root={collection}"), tmp_path)
    assert metrics["eer_random"] < 0.25
    gallery = Gallery(tmp_path / "bank.db", tmp_path)
    assert gallery.model.weights.std() > 0
    for writer in range(2):
        gallery.enroll(str(writer), signed(writer)[:5])
    own = gallery.verify("0", signed(0)[6], report=tmp_path / "report.html")
    assert own.score > gallery.verify("0", signed(1)[6]).score
    assert gallery.identify(signed(1)[6]).candidates[0].writer == "1"
    assert "Closest reference" in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize("kind", ["detector", "separator"])
def test_a_page_network_is_fine_tuned_and_then_used(kind, signed, tmp_path):
    x, y, width, height = locate(signed(0)[0]).boxes[0]
    rows = f"image,x,y,width,height\n{signed(0)[0]},{x},{y},{width},{height}\n"
    (tmp_path / "boxes.csv").write_text(rows)
    options = (
        "model.init=shipped",
        "model.steps=2",
        "model.learning_rate=0.00001",
        "data.synthetic.writers=3",
    )
    train(settings(f"model={kind}", f"data.boxes={tmp_path / 'boxes.csv'}", *options), tmp_path)
    gallery = Gallery(tmp_path / "bank.db", **{kind: tmp_path})
    assert (
        gallery.verifier.method.digests[kind]
        != Gallery(tmp_path / "b.db").verifier.method.digests[kind]
    )
    assert locate(signed(0)[0], **{kind: tmp_path}).boxes == [(x, y, width, height)]


def test_each_prediction_names_its_rule_and_a_stranger_is_nobody(collection, tmp_path):
    train(
        quick(
            "rules3ext", collection, "model.attribute_order=[kurtosis]", "model.min_conditions=35"
        ),
        tmp_path,
    )
    rules = (tmp_path / "rules.txt").read_text().splitlines()
    assert all(rule.split()[5] == "kurtosis" for rule in rules)
    with open(tmp_path / "predictions.csv") as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == 8 * 3
    assert all(row["rule"] in rules and row["rule"].endswith(row["nearest"]) for row in rows)
    model = load_model(tmp_path)
    assert model.recognise(model.low[None] - 9 * model.width)[0].writer is None


def test_an_interrupted_run_resumes_where_it_stopped(collection, tmp_path, monkeypatch):
    epochs, crash_at = [], [2]

    def on_epoch(task):
        if task.current_epoch in crash_at:
            raise TimeoutError
        epochs.append(task.current_epoch)

    monkeypatch.setattr(mlp.MlpTask, "on_train_epoch_start", on_epoch)
    with pytest.raises(TimeoutError):
        train(quick("mlp", collection), tmp_path / "a")
    crash_at.clear()
    train(quick("mlp", collection, f"resume={tmp_path / 'a'}"), tmp_path / "b")
    assert epochs == [0, 1, 2]


def test_fine_tuning_without_forgeries_accepts_no_more_of_them(collection, tmp_path):
    shutil.copytree(collection, tmp_path / "data", ignore=shutil.ignore_patterns("forged"))
    metrics = train(settings("experiment=finetune", f"data.root={tmp_path / 'data'}"), tmp_path)
    tuned, shipped = load_model(tmp_path), load_model()
    assert metrics["eer_skilled"] is None
    assert not tuned.scorer.attempt.linear.weight.equal(shipped.scorer.attempt.linear.weight)
    before, after = (
        evaluate(collection, model, references=[1, 5], draws=2) for model in (shipped, tuned)
    )
    for old, new in zip(before["verification"], after["verification"], strict=True):
        assert new["eer_skilled"] == pytest.approx(old["eer_skilled"], abs=0.01)
        for level in ("high", "medium"):
            assert (
                new["strictness"][level]["skilled_accepted"]
                <= old["strictness"][level]["skilled_accepted"]
            )
    for count in (1, 5, 15):
        old, new = shipped.calibration.at(count), tuned.calibration.at(count)
        assert new.accept >= old.accept and new.accept_tail == pytest.approx(old.accept_tail)


def test_fine_tuning_with_forgeries_moves_the_describer_a_little(collection, tmp_path):
    train(settings("experiment=finetune", f"data.root={collection}", "model.steps=3"), tmp_path)
    tuned, shipped = (
        model.describer.hidden.weight for model in (load_model(tmp_path), load_model())
    )
    assert not tuned.equal(shipped)
    torch.testing.assert_close(tuned, shipped, atol=0.01, rtol=0)


def test_duplicates_and_bad_images_are_left_out_before_writers_are_split(
    collection, tmp_path, caplog
):
    folder = shutil.copytree(collection, tmp_path / "data") / "000" / "genuine"
    Image.open(folder / "00.png").save(folder / "again.bmp")
    Image.new("L", (90, 60), 255).save(folder / "blank.png")
    (folder / "broken.png").write_text("not an image")
    cfg = quick("mlp", tmp_path / "data")
    data = load_data(new_model(cfg), cfg)
    assert (len(data.signatures), data.duplicates, len(data.unjudged())) == (88, 1, 2)
    assert "blank.png" in caplog.text and "broken.png" in caplog.text
    parts = split_writers(data, 0.25, 0.25, np.random.default_rng(0))
    assert [len(part.writers) for part in parts] == [4, 2, 2]
    assert len({writer.name for part in parts for writer in part.writers}) == 8


def test_too_few_writers_are_refused(collection, tmp_path):
    shutil.copytree(collection / "000", tmp_path / "data" / "000")
    with pytest.raises(SigtorchError, match="needs 6 writers"):
        train(quick("mlp", tmp_path / "data"), tmp_path)


@pytest.mark.parametrize(
    ("option", "cause"),
    [
        ("model=mpl", "choose from detector, mlp, rules3ext, separator, stroke"),
        ("data.rot=x", "data.rot"),
        ("draws=none", "draws must be a whole number"),
        ("data.root=scan (1)", "key=value"),
        ("data.root=nowhere", "does not exist"),
    ],
)
def test_a_bad_option_gets_one_sentence(run, tmp_path, option, cause):
    done = run("train", option, cwd=tmp_path)
    assert done.returncode == 2 and cause in done.stderr and done.stderr.count("\n") == 1


def test_multirun_sweeps_the_papers_grid(run, collection, tmp_path):
    grid = (
        "model.levels=5,9",
        "identification.examples=20",
        "identification.writers=6",
        "draws=1",
        "data.test=0",
    )
    done = run(
        "train", "-m", "experiment=aksoy2011", f"data.root={collection}", *grid, cwd=tmp_path
    )
    assert done.returncode == 0
    assert [
        json.loads(path.read_text())["levels"] for path in sorted(tmp_path.rglob("metrics.json"))
    ] == [5, 9]


def test_a_folder_whose_name_looks_like_a_number_keeps_its_name(run, tmp_path):
    done = run("train", "model=mlp", "data.root=2024_01", cwd=tmp_path)
    assert done.returncode == 2 and "2024_01" in done.stderr
