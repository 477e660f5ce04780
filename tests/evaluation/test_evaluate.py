import csv
import shutil
from collections import Counter, defaultdict

import numpy as np
import pytest
from PIL import Image

from sigtorch import Gallery, SigtorchError, embed, evaluate
from sigtorch.imaging.ink import resize


def scores(folder):
    with open(folder / "scores.csv") as file:
        return list(csv.DictReader(file))


@pytest.fixture
def untidy(tmp_path, collection, signed):
    """Three writers, with a copy, a stray, files of two pages, and files that cannot be judged."""
    for writer in range(3):
        shutil.copytree(collection / f"{writer:03}", tmp_path / "data" / f"{writer:03}")
    own = tmp_path / "data" / "000" / "genuine"
    Image.fromarray(resize(np.asarray(Image.open(signed(0)[0])), 0.8)).save(own / "copy.png")
    shutil.copy(signed(5)[0], own / "stray.png")
    for name, second in {"conflict": signed(0, "forged")[0], "cosigned": signed(6)[0]}.items():
        pages = [Image.open(signed(0)[3]).rotate(1, fillcolor=240), Image.open(second)]
        pages[0].save(own / f"{name}.tif", save_all=True, append_images=pages[1:])
    Image.open(signed(0)[4]).rotate(180).save(own / "upside-down.png")
    Image.new("L", (300, 100), 255).save(own / "blank.png")
    (own / "broken.png").write_text("not an image")
    return tmp_path / "data"


def test_evaluate_counts_what_enroll_and_verify_decide(untidy, tmp_path):
    summary = evaluate(untidy, references=[1, 4], draws=3, out=tmp_path)
    draws, counts = defaultdict(list), Counter()
    for row in scores(tmp_path):
        draws[row["reference_images"]].append(row)
    gallery = Gallery(tmp_path / "bank.db")
    for number, (references, rows) in enumerate(draws.items()):
        gallery.enroll(str(number), references.split("|"))
        for row in rows:
            verdict = gallery.verify(str(number), row["image"])
            assert (verdict.decision or verdict.status) == row["decision"]
            assert verdict.score == (
                pytest.approx(float(row["score"]), abs=1e-3) if row["score"] else None
            )
            counts[int(row["references"]), row["kind"], row["decision"]] += 1
    assert counts == {
        (figures["references"], kind, outcome): count
        for figures in summary["verification"]
        for kind, outcomes in figures["counts"].items()
        for outcome, count in outcomes.items()
    }
    assert {"accept", "review", "reject", "unsigned", "unreadable"} <= {key[2] for key in counts}


def test_no_reference_is_questioned_and_no_stranger_is_mislabelled(untidy, tmp_path):
    evaluate(untidy, references=5, first=True, out=tmp_path)
    for row in scores(tmp_path):
        references = row["reference_images"].split("|")
        assert [path[-6:] for path in references] == [f"0{number}.png" for number in range(5)]
        assert row["image"] not in references
        assert (f"/{row['writer']}/" not in row["image"]) == (row["kind"] == "random")
        assert ("/forged/" in row["image"]) == (row["kind"] == "skilled")


def test_any_function_is_evaluated_on_the_same_trials(collection, tmp_path):
    def pixels(image):
        return 255.0 - np.asarray(image.resize((24, 8), Image.BOX))

    rng = np.random.default_rng(0)
    models = {"ours": None, "pixels": pixels, "noise": lambda image: rng.normal(size=16)}
    rates = {
        name: evaluate(collection, model, references=3, draws=2, out=tmp_path / name)[
            "verification"
        ][0]
        for name, model in models.items()
    }
    assert rates["ours"]["eer_random"] <= rates["pixels"]["eer_random"] < 0.15
    assert 0.4 < rates["noise"]["eer_random"] < 0.6 and "genuine_accepted" not in rates["noise"]
    ours, theirs = (
        [(r["image"], r["reference_images"]) for r in scores(tmp_path / n)]
        for n in ("ours", "pixels")
    )
    assert ours == theirs


def test_the_nearest_embedding_is_the_same_writers(signed):
    vectors = embed([path for writer in range(6) for path in signed(writer)[:2]])
    likeness = vectors @ vectors.T - 2 * np.eye(12)
    assert likeness.argmax(1).tolist() == [number ^ 1 for number in range(12)]
    with pytest.raises(SigtorchError, match="No signature"):
        embed(np.full((100, 300), 255, np.uint8))


@pytest.mark.parametrize("name", ["scores.csv", "metrics.json", "report.html"])
def test_results_replace_only_earlier_results(collection, signed, tmp_path, name):
    rows = "".join(f"{path},{writer}\n" for writer in range(2) for path in signed(writer)[:3])
    (tmp_path / name).write_text("image,writer\n" + rows)
    for data in (collection, *([tmp_path / name] if name.endswith(".csv") else [])):
        with pytest.raises(SigtorchError, match=name):
            evaluate(data, out=tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["image,writer\n" + rows]
    (tmp_path / name).rename(tmp_path / "list.csv")
    first, second = (evaluate(tmp_path / "list.csv", draws=1, out=tmp_path) for _ in range(2))
    assert first == second
