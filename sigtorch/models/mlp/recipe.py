"""Train the paper's network by back-propagation with plain SGD."""

import functools

import lightning
import numpy as np
import torch
import torch.nn.functional as F
from omegaconf import DictConfig
from torch import Tensor
from torch.utils.data import DataLoader, TensorDataset

from sigtorch.evaluation.collection import Collection
from sigtorch.evaluation.figures import error_rates
from sigtorch.evaluation.protocol import strangers_of
from sigtorch.models.mlp.model import Mlp
from sigtorch.training.fitting import Fit
from sigtorch.training.papers import PaperRecipe
from sigtorch.training.recipe import Outcome, verification_trials
from sigtorch.training.run import run

PER_DRAW = 8  # genuine comparisons for each draw of references, and as many forged ones


class MlpTask(lightning.LightningModule):
    def __init__(self, model: Mlp, settings: DictConfig) -> None:
        super().__init__()
        self.model, self.settings = model, settings

    def _step(self, batch: tuple[Tensor, Tensor], stage: str) -> Tensor:
        inputs, genuine = batch
        logits = self.model.network(inputs)
        loss = F.binary_cross_entropy_with_logits(logits, genuine)
        error = ((logits >= 0) != genuine).float().mean()
        self.log_dict(
            {f"{stage}/loss": loss, f"{stage}/error": error},
            prog_bar=True,
            on_step=False,
            on_epoch=True,
        )
        return loss

    def training_step(self, batch: tuple[Tensor, Tensor]) -> Tensor:
        return self._step(batch, "train")

    def validation_step(self, batch: tuple[Tensor, Tensor]) -> Tensor:
        return self._step(batch, "validation")

    def configure_optimizers(self) -> torch.optim.Optimizer:
        rate, decay = self.settings.learning_rate, self.settings.weight_decay
        return torch.optim.SGD(self.parameters(), rate, weight_decay=decay)


def _comparisons(
    model: Mlp, data: Collection, references: int, count: int, seed: int
) -> TensorDataset:
    """Inputs for genuine signatures and as many forgeries, against random references."""
    rng, values = np.random.default_rng(seed), data.for_model(model).signatures
    inputs = []
    for draw in range(-(-count // (2 * PER_DRAW))):
        writer = data.writers[draw % len(data.writers)]
        known, rest = np.split(
            rng.permutation(writer.genuine), [min(references, len(writer.genuine) - 1)]
        )
        strangers = strangers_of(writer, data.writers, rng)
        forged = [*writer.forged, *strangers[: len(writer.forged) // 5 or None]]
        rows = np.concatenate([rng.choice(rest, PER_DRAW), rng.choice(forged, PER_DRAW)])
        asked, references_drawn = (
            torch.stack([values[row].description for row in own]) for own in (rows, known)
        )
        inputs.append(model.inputs(asked, model.enroll(references_drawn)).cpu())
    genuine = torch.tensor([1.0, 0.0]).repeat_interleave(PER_DRAW).repeat(len(inputs))
    return TensorDataset(torch.cat(inputs), genuine)


class MlpRecipe(PaperRecipe):
    def fit(self, model: Mlp, train: Collection, validation: Collection, fit: Fit) -> None:
        settings, references = fit.cfg.model, fit.cfg.references
        model.choose_masks(train.measurements(train.genuine_rows()))
        model.fit_spread([model.describe(train.measurements(w.genuine)) for w in train.writers])
        examples = _comparisons(model, train, references, settings.examples, fit.seed)
        held_out = _comparisons(model, validation, references, settings.examples // 2, fit.seed)
        loaders = (
            DataLoader(examples, settings.batch_size, shuffle=True),
            DataLoader(held_out, 4096),
        )
        fit.run(MlpTask(model, settings), *loaders, max_epochs=settings.epochs)

    def tested(
        self, train: Collection, validation: Collection, test: Collection, fit: Fit
    ) -> Outcome:
        """The paper also gives the accuracy on the training writers."""
        outcome = super().tested(train, validation, test, fit)
        seen = error_rates(
            verification_trials(outcome.model, train, fit), outcome.model.calibration
        )
        outcome.figures["training_accuracy"] = seen["verification_accuracy"]
        return outcome


train = functools.partial(run, MlpRecipe())
