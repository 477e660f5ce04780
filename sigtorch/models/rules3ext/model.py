"""Aksoy and Mathkour's method: RULES3-EXT as a symbolic head on feature tensors.

It names the writers that it was trained on by their rules. To verify anybody else, it induces
rules that set that person's references apart from the training examples.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from sigtorch.errors import SigtorchError
from sigtorch.models.base import Explanation, Profile
from sigtorch.models.paper import PaperModel
from sigtorch.models.rules3ext.rules import Bins, Rules

BACKGROUND = 300  # training examples that are kept, for a new writer's rules to exclude


@dataclass(frozen=True)
class Recognition:
    writer: str | None  # None is nobody
    nearest: str
    score: float
    rule: str
    fired_in_full: bool


class Rules3Ext(PaperModel):
    kind = "rules3ext"
    low: Tensor
    width: Tensor
    conditions: Tensor
    classes: Tensor
    background: Tensor

    def __init__(
        self,
        features: dict[str, Any],
        preprocess: dict[str, Any],
        levels: int = 9,
        min_conditions: int = 10,
        writers: Sequence[str] = (),
        examples: int = 1,
    ) -> None:
        head = {"levels": levels, "min_conditions": min_conditions, "examples": examples}
        super().__init__(features, preprocess, writers=list(writers), **head)
        for name in ("low", "width", "background"):
            self.register_buffer(name, torch.empty(0))
        self.register_buffer("conditions", torch.empty(0, dtype=torch.int8))
        self.register_buffer("classes", torch.empty(0, dtype=torch.long))

    @property
    def rules(self) -> Rules:
        return Rules(
            self.conditions, self.classes, Bins(self.low, self.width, self.settings["levels"])
        )

    def put_first(self, names: Sequence[str]) -> None:
        """Reorder the attributes. Ties between rules go to the earlier ones."""
        attributes = self.attributes
        if unknown := [name for name in names if name not in attributes]:
            raise SigtorchError(f"'{unknown[0]}' is not an attribute: {', '.join(attributes)}.")
        order = [attributes.index(name) for name in dict.fromkeys([*names, *attributes])]
        self.columns = self.columns[order]

    def fit(self, values: Tensor, writers: Sequence[str], levels: int, min_conditions: int) -> None:
        numbers = {writer: number for number, writer in enumerate(dict.fromkeys(writers))}
        bins = Bins.fit(values, levels, self.is_mask[self.columns])
        rules = Rules.induce(
            values, torch.tensor([numbers[w] for w in writers]), bins, min_conditions
        )
        self.low, self.width = bins.low, bins.width
        self.conditions, self.classes = rules.conditions, rules.classes
        self.background = values[:: len(values) // BACKGROUND + 1].clone()
        self.settings |= {"levels": levels, "min_conditions": min_conditions}
        self.settings |= {"writers": list(numbers), "examples": len(values) // len(numbers)}

    def rule_texts(self) -> list[str]:
        rules, attributes, writers = self.rules, self.attributes, self.settings["writers"]
        return [
            f"Rule {rule + 1}: {rules.text(rule, attributes, writers[number])}"
            for rule, number in enumerate(self.classes.tolist())
        ]

    def recognise(self, questioned: Tensor) -> list[Recognition]:
        """Which of the training writers signed each description, and by which rule."""
        rules, texts, writers = self.rules, self.rule_texts(), self.settings["writers"]
        least = self.calibration.at(self.settings["examples"]).reject
        found = []
        for row, rule in zip(questioned[:, None], rules.fire(questioned).tolist(), strict=True):
            score, nearest = -float(rules.off_centre(row)[0, rule]), writers[self.classes[rule]]
            writer, in_full = nearest if score >= least else None, not rules.distance(row)[0, rule]
            found.append(Recognition(writer, nearest, score, texts[rule], in_full))
        return found

    def statistics(self, references: Tensor) -> dict[str, Tensor]:
        values = torch.cat([references, self.background])
        is_other = (torch.arange(len(values)) >= len(references)).long()
        least = self.settings["min_conditions"]
        rules = Rules.induce(values, is_other, self.rules.bins, least, first=len(references))
        return {"conditions": rules.conditions}

    def _own_rules(self, profile: Profile) -> Rules:
        return Rules(profile["conditions"], self.classes[:0], self.rules.bins)

    def score(self, questioned: Tensor, profile: Profile) -> Tensor:
        return -self._own_rules(profile).off_centre(questioned).amin(1)

    def summarise(self, descriptions: Tensor) -> Tensor:
        return self.rules.bins.position(descriptions)

    def explain(self, questioned: Tensor, profile: Profile) -> Explanation:
        rules = self._own_rules(profile)
        rule = int(rules.off_centre(questioned[None]).argmin())
        outside = float(rules.distance(questioned[None])[0, rule])
        how = f"in part, {outside:.1f} bin widths outside its intervals" if outside else "in full"
        text = rules.text(rule, self.attributes, "this writer")
        return Explanation([f"This rule fired {how}: {text}."])
