"""Recognise a column that says which signatures are forged, whatever its header."""

import re
from dataclasses import dataclass

KIND = "skilled|unskilled|simple|random|traced|simulated"
FORGED = re.compile(
    rf"(({KIND}|full) )?(forg|forged|forgery|forgeries|fake|counterfeit)( ({KIND}|signature))?"
    r"|not genuine"
)
GENUINE = re.compile(r"genuine( signature)?|authentic|not forged")
# Ordinary columns hold these words too, so one of them alone does not make a column of labels.
ALSO_FORGED = {"f", "fraud", "fraudulent", "imitation", "impostor", "simulated", "skilled"}
ALSO_GENUINE = {"g", "gen", "real", "original", "org", "full org", "legitimate", "valid"}

ANSWERS = {
    **dict.fromkeys(["1", "1.0", "true", "t", "yes", "y", "x"], True),
    **dict.fromkeys(["0", "0.0", "false", "f", "no", "n"], False),
}
ASKS = re.compile(
    r"(signature ?)?(is ?)?(a )?((?P<forged>forg|forged|forgery|fake|fraud|fraudulent|counterfeit)"
    r"|genuine|authentic|real)( ?(signature|flag|label|y n|yes no))?"
)
LABEL_HEADERS = {"labels", "class", "target", "truth", "ground truth", "gt", "authenticity"}


@dataclass(frozen=True)
class LabelColumn:
    header: str

    def holds_labels(self, values: set[str]) -> bool:
        """Whether a column with these values must be read as labels, or else refused."""
        name, words = _words(self.header), {_words(value) for value in values}
        if any(FORGED.fullmatch(word) or GENUINE.fullmatch(word) for word in words):
            return True
        if words <= ALSO_FORGED | ALSO_GENUINE and words & ALSO_FORGED and words & ALSO_GENUINE:
            return True
        if name in LABEL_HEADERS:
            return len(words) > 1 and words <= {*ANSWERS}
        return self.header.lower() == "label" or bool(words and ASKS.fullmatch(name))

    def is_forged(self, cell: str) -> bool | None:
        """What a cell says, if anything. It raises ValueError where that would be a guess."""
        word, asks = _words(cell), ASKS.fullmatch(_words(self.header))
        if asks and word in ANSWERS:
            return ANSWERS[word] == bool(asks["forged"])
        if FORGED.fullmatch(word) or word in ALSO_FORGED:
            return True
        if GENUINE.fullmatch(word) or word in ALSO_GENUINE:
            return False
        if not cell.strip() and (not asks or asks["forged"]):  # under `genuine`, blank may mean no
            return None
        raise ValueError(
            f"the column '{self.header}' holds labels, but '{cell}' is neither genuine nor forged. "
            "If it is a column of notes, reword the cells that say only 'genuine' or 'forged'"
        )


def _words(text: str) -> str:
    return " ".join(re.findall(r"[^\W_]+(?:\.0)?", text.lower()))
