"""Cross-validate a recipe over writers: cross_validate.py OUT data.root=DATA [key=value ...].

Each writer is scored by a model that never saw it, at the shipped model's thresholds. OUT gets
figures.json and the folds' models, which measure_robustness.py goes on to use.
"""

from sigtorch.parallel import use_one_thread_each

use_one_thread_each()

import json
import sys
from pathlib import Path

import numpy as np
from hydra import compose, initialize_config_dir
from sigtorch.training.recipes import fitted

from sigtorch import load_model
from sigtorch.console import print_table
from sigtorch.evaluation.figures import error_rates, figure_table, percent, writer_spread
from sigtorch.evaluation.protocol import Trials, run_identification, run_trials
from sigtorch.models.file import save_model
from sigtorch.training.fitting import Fit
from sigtorch.training.run import load_data
from sigtorch.training.settings import CONF

FOLDS = 5


def main(out: Path, overrides: list[str]) -> None:
    with initialize_config_dir(str(CONF), version_base="1.3"):
        cfg = compose("config", overrides)
    data, shipped = load_data(cfg), load_model().calibration
    folds = data.folds(FOLDS, np.random.default_rng(cfg.seed))
    parts, named = [], {writer.collection: np.zeros(2) for writer in data.writers}
    for number, fold in enumerate(folds, 1):
        test, train = data.only(fold), data.only([w for w in data.writers if w not in fold])
        # The test writers' loss is logged, and decides nothing.
        model = fitted(train, test, Fit(cfg, out, f"fold-{number}", cfg.seed))
        model.calibration = shipped
        save_model(model, out / f"fold-{number}.safetensors")
        parts.append(run_trials(model, test))
        for index, row in enumerate(run_identification(model, test, 5)):
            named[fold[index].collection] += row[index], row.sum()

    trials, figures = Trials.join(parts), {}
    for name, (right, total) in named.items():
        own = trials.where(trials.collection == name)
        rows = [error_rates(own.at(n), shipped) | writer_spread(own.at(n)) for n in own.counts]
        figures[name] = {"verification": rows, "identification_accuracy": right / total}
        print_table(*figure_table(rows), f"{name}: rank-1 identification {percent(right / total)}")
    figures["folds"] = [[writer.name for writer in fold] for fold in folds]
    figures["unjudged"] = data.unjudged
    (out / "figures.json").write_text(json.dumps(figures, indent=1))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
