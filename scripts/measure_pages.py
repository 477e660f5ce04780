"""Finding and judging on whole pages.

measure_pages.py DATA/test DATA/letters-test.csv SIGNATURES
"""

from measuring import arguments, equal_error, grey, new_gallery, on_all_cores, read_writers, share  # isort: skip

from collections import defaultdict
from itertools import product

import numpy as np

from sigtorch import locate
from sigtorch.data.layouts import read_samples
from sigtorch.data.synthetic.supplies import ink_of
from sigtorch.evaluation.detection import Matches, match_boxes
from sigtorch.imaging.ink import resize

LETTER_REFERENCES, LETTER_DRAWS, OTHER_LETTERS = 3, 2, 8


def letters(options):
    """References come from other documents, and impostors are other signers' letters."""
    rng, gallery, signed = np.random.default_rng(0), new_gallery(options.model), defaultdict(dict)
    rows = [row for row in read_samples(options.letters, need_writers=False) if row.writer]
    for row in rows:
        signed[row.writer].setdefault(row.extra["document"], row)
    trials = []
    for (writer, own), draw in product(signed.items(), range(LETTER_DRAWS)):
        if len(own) > LETTER_REFERENCES:
            known, asked = np.split(rng.permutation([*own.values()]), [LETTER_REFERENCES])
            gallery.enroll_samples(name := f"{writer}-{draw}", known)
            theirs = {row.image for row in rows if row.writer == writer}
            others = rng.permutation([row for row in rows if row.image not in theirs])
            trials += [
                (name, row, row.writer == writer) for row in (*asked, *others[:OTHER_LETTERS])
            ]
    for label, zoned in {"in the true box": True, "on the whole page": False}.items():

        def judge(trial, zoned=zoned):
            return gallery.verify(trial[0], trial[1].source, zone=trial[1].zone if zoned else None)

        found = list(zip(on_all_cores(judge, trials), trials, strict=True))
        genuine, others = ([v for v, trial in found if trial[2] == own] for own in (True, False))
        print(
            f"Letters, {label}: EER {equal_error(genuine, others):.1%}. Of {len(genuine)} genuine, "
            f"accepted {share(genuine, 'accept')}, rejected {share(genuine, 'reject')}, not judged "
            f"{share(genuine, None)}. Others accepted {share(others, 'accept')}"
        )


def grid(writers, rng):
    """Two to twenty real signatures on white, a sixth of their size apart."""
    rows, columns = rng.integers(1, 6), rng.integers(1, 5)
    rows += rows * columns == 1
    collection, size = rng.choice([one.collection for one in writers]), rng.uniform(130, 260)
    own = [one for one in writers if one.collection == collection][: rng.choice([1, 99])]
    inks = [ink_of(grey(rng.choice(rng.choice(own).genuine)), None) for _ in range(rows * columns)]
    inks = [resize(ink, size / np.sqrt(ink.size)) for ink in inks]
    down, across = (np.max([ink.shape for ink in inks], 0) * 7 / 6).astype(int)
    page, boxes = np.full((rows * down + 100, columns * across + 100), 255, np.uint8), []
    for (row, column), ink in zip(product(range(rows), range(columns)), inks, strict=True):
        (height, width), x, y = ink.shape, 60 + column * across, 60 + row * down
        page[y : y + height, x : x + width] -= ink
        boxes.append((x, y, width, height))
    return page, boxes


def report_finding(name, pages):
    def match(page):
        found = locate(page[0])
        return match_boxes(list(zip(found.boxes, found.confidence, strict=True)), page[1])

    matches = Matches.join(list(on_all_cores(match, pages)))
    figures = matches.figures()
    rates = ", ".join(f"{rate} {figures[rate]:.1%}" for rate in ("recall", "precision"))
    print(f"{name}, {matches.true_boxes.sum()} signatures: {rates}")


def grids(options):
    rng, writers = np.random.default_rng(0), read_writers(options.data, options.writers)
    report_finding("Rows and columns", (grid(writers, rng) for _ in range(100)))


def sheets(options):
    """SSBI's. Each writer's first sheet is the card, and the others came later."""
    gallery, boxes, later = new_gallery(options.model), defaultdict(list), defaultdict(list)
    rows = read_samples(options.signatures / "ssbi" / "signatures.csv")
    for row in rows:
        boxes[row.source].append(row.zone.sides)
    report_finding("Specimen sheets", boxes.items())
    cards = {row.writer: row.source for row in rows if row.image.endswith("_G1.jpg")}
    added = sum(gallery.enroll(writer, card)[0].added for writer, card in cards.items())
    for row in (row for row in rows if row.source not in cards.values()):
        later[row.forged].append(gallery.verify(row.writer, row.source, zone=row.zone))
    print(
        f"With {added} references from {len(cards)} cards, of {len(later[False])} later ones: "
        f"accepted {share(later[False], 'accept')}, rejected or not judged "
        f"{share(later[False], 'reject', None)}. Of {len(later[True])} forgeries, "
        f"accepted {share(later[True], 'accept')}"
    )


if __name__ == "__main__":
    options = arguments(__doc__, "letters", "signatures")
    for measure in (letters, grids, sheets):
        if measure.__name__ in (options.only or [measure.__name__]):
            measure(options)
