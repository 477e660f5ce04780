import runpy
import sys
from pathlib import Path

from sigtorch import evaluate

SPLIT = Path(__file__).parents[2] / "scripts" / "split_signatures.py"


def test_the_shipped_weights_keep_their_accuracy_on_unseen_real_writers(
    real, tmp_path, monkeypatch
):
    monkeypatch.setattr(sys, "argv", ["split_signatures.py"])
    runpy.run_path(str(SPLIT))["link_collection"](real / "cedar", "cedar", tmp_path)
    [figures] = evaluate(tmp_path / "test", references=5, draws=3)["verification"]
    assert figures["eer_skilled"] < 0.06 and figures["eer_random"] < 0.01
    assert figures["genuine_accepted"] > 0.65 and figures["genuine_rejected"] < 0.02
    assert figures["skilled_accepted"] <= 0.02 and figures["random_accepted"] == 0
