import numpy as np
import pytest
import torch
from PIL import Image

from sigtorch import compare, load_model
from sigtorch.data.synthetic.alterations import bitonal, jpeg, thicken
from sigtorch.imaging.ink import resize

CHANGES = {
    "darker paper": lambda grey: (0.6 * grey).astype(np.uint8),
    "paler ink": lambda grey: 255 - (255 - grey) // 3,
    "margins": lambda grey: np.pad(grey, ((300, 40), (20, 500)), constant_values=grey[0, 0]),
    "600 dpi": lambda grey: resize(grey, 2),
    "another pen": lambda grey: thicken(grey, 2),
    "200 dpi bitonal": lambda grey: bitonal(grey, 2 / 3),
    "100 dpi JPEG": lambda grey: jpeg(grey, 1 / 3),
    "tilted": lambda grey: Image.fromarray(grey).rotate(
        10, Image.BICUBIC, True, fillcolor=int(grey[0, 0])
    ),
}


@pytest.mark.parametrize("change", CHANGES)
def test_pen_paper_and_scanner_matter_less_than_the_hand(enrolled, signed, change):
    def mean_score(label, alter):
        images = [np.asarray(Image.open(signed(writer, label)[-1])) for writer in range(6)]
        return np.mean(
            [enrolled.verify(f"{w:03}", alter(image)).score for w, image in enumerate(images)]
        )

    genuine, forged = mean_score("genuine", np.copy), mean_score("forged", np.copy)
    assert abs(mean_score("genuine", CHANGES[change]) - genuine) < (genuine - forged) / 1.7


def test_the_evaluations_shortcut_gives_the_scores_that_users_get(signed, signature_in):
    model, paths = load_model(), signed(1)
    described = list(model.describe(model.measure([signature_in(path) for path in paths])))
    draws = [[3], [0, 2], [4, 1, 0, 3]]
    assess = model.assessor()
    quick = torch.stack([assess(described[6:], [described[i] for i in d])[:, 0] for d in draws])
    slow = [[compare(path, [paths[i] for i in draw]).score for path in paths[6:]] for draw in draws]
    torch.testing.assert_close(quick, torch.tensor(slow), atol=2e-4, rtol=0)


def test_one_stray_reference_does_not_open_the_door_to_forgers(signed):
    forged = signed(2, "forged")[0]
    with_stray = compare(forged, [*signed(2)[:5], signed(3)[0]])
    assert with_stray.score < compare(forged, signed(2)[:5]).score + 0.05


def test_the_strokes_that_differ_most_are_the_ones_that_were_changed(signed, signature_in):
    model, grey = load_model(), np.array(Image.open(signed(4)[0]))
    reference, third = signature_in(grey), grey.shape[1] // 3
    grey[:, -third:] = grey[::-1, -third:].copy()
    changed = signature_in(grey)
    questioned, known = model.describe(model.measure([changed, reference]))
    differences = model.explain(questioned, model.enroll(known[None])).differences.numpy()
    flipped = changed.trace.points.real + changed.box[0] > 2 * third
    assert differences[flipped].mean() > 2 * differences[~flipped].mean()
