"""What the recipes of the detector and the separator share."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import lightning
from numpy.random import Generator
from omegaconf import DictConfig
from torch.utils.data import DataLoader, IterableDataset, get_worker_info

from sigtorch.console import print_table, printable
from sigtorch.data.layouts import read_samples
from sigtorch.data.synthetic.lettering import Fonts
from sigtorch.data.synthetic.supplies import Supplies
from sigtorch.detection.networks import PageNetwork
from sigtorch.evaluation.figures import percent
from sigtorch.training.fitting import Fit
from sigtorch.weights import FILE_NAME, choose_device


def starting_network[Network: PageNetwork](kind: type[Network], fit: Fit) -> Network:
    lightning.seed_everything(fit.seed, verbose=False)
    return kind.load(fit.init) if fit.cfg.model.init else kind()


def load_supplies(cfg: DictConfig, rng: Generator) -> Supplies:
    samples = read_samples(str(cfg.data.root)) if cfg.data.root else []
    fonts = Fonts(Path(str(cfg.data.fonts)) if cfg.data.fonts else None)
    return Supplies.of(samples, fonts, cfg.data.synthetic.writers, rng)


@dataclass
class _Drawn(IterableDataset):
    source: Callable[[Generator], Iterator]
    rngs: list[Generator]  # one for each process

    def __iter__(self) -> Iterator:
        worker = get_worker_info()
        return self.source(self.rngs[worker.id if worker else 0])


def endless(
    source: Callable[[Generator], Iterator], fit: Fit, size: int | None = None
) -> DataLoader:
    """Examples in batches of that size, drawn by `data.workers` processes or else by this one."""
    workers, on_gpu = fit.cfg.data.workers, choose_device(fit.cfg.device).type == "cuda"
    drawn = _Drawn(source, fit.fresh_rng().spawn(max(workers, 1)))
    return DataLoader(drawn, size, num_workers=workers, pin_memory=on_gpu)


def finish(network: PageNetwork, fit: Fit, figures: dict[str, float]) -> dict[str, Any]:
    """Write the run's folder, and show its figures."""
    network.save(fit.folder / FILE_NAME)
    (fit.folder / "metrics.json").write_text(json.dumps(figures, indent=2))
    note = (
        "The validation pages include generated ones: `sigtorch evaluate` measures real ones.\n"
        f"The {network.kind} and its logs are in {printable(fit.folder)}"
    )
    rows = [(name, percent(value)) for name, value in figures.items()]
    print_table((network.kind, "Validation"), rows, note)
    return figures
