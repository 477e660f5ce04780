from functools import partial

import cv2
import numpy as np
import pytest
from PIL import Image

from sigtorch.data.synthetic.alterations import bitonal, jpeg
from sigtorch.data.synthetic.bending import curl, perspective, warp
from sigtorch.data.synthetic.writers import synthetic_writer
from sigtorch.imaging.ink import darkness, find_ink, isolate, resize
from sigtorch.imaging.marks import remove_strays
from sigtorch.imaging.tracing import trace
from sigtorch.verification.alignment import settle
from sigtorch.verification.copies import CopyCheck
from sigtorch.verification.outline import Outline

BENDS = {
    "perspective": partial(perspective, share=0.1),
    "curl": partial(curl, share=0.1),
    "fine warp": partial(warp, pixels=4, smoothness=15, peak=True),
    "broad warp": partial(warp, pixels=4, smoothness=60),
}
LOSSES = {
    "alone": np.copy,
    "jpeg": partial(jpeg, zoom=0.8, quality=30),
    "thresholded": partial(bitonal, zoom=0.8),
}


def outline_of(grey):
    dark = darkness(grey)
    return Outline.of(trace(isolate(dark, remove_strays(find_ink(dark)))))


def is_copy(questioned, references):
    return CopyCheck().is_copy(questioned, references)


def turned(grey, degrees):
    image = Image.fromarray(grey).rotate(degrees, Image.BICUBIC, True, fillcolor=int(grey[0, 0]))
    return np.asarray(image)


@pytest.fixture(scope="module")
def writers():
    """For each of ten writers: eight genuine images, and the outlines of the first five."""
    signed = [[sample.source for sample in synthetic_writer(n, 8, seed=5)] for n in range(10)]
    return [(images, [outline_of(grey) for grey in images[:5]]) for images in signed]


def flagged(writers, alter):
    return sum(is_copy(outline_of(alter(images[2])), references) for images, references in writers)


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("bend", BENDS)
def test_bent_copies_are_flagged(writers, bend, loss):
    rng = np.random.default_rng(0)
    assert flagged(writers, lambda grey: LOSSES[loss](BENDS[bend](grey, rng=rng))) >= 9


@pytest.mark.parametrize(
    "alter",
    [
        np.copy,
        lambda grey: resize(grey, 0.6),
        lambda grey: cv2.resize(grey, None, fx=1.12, fy=1),
        lambda grey: grey[:, grey.shape[1] // 5 :],
        lambda grey: turned(grey, 200),
        lambda grey: bitonal(turned(grey, 7), 0.6),
        lambda grey: cv2.line(grey.copy(), (60, 20), (200, 110), 60, 3),
    ],
)
def test_flat_copies_are_flagged(writers, alter):
    assert flagged(writers, alter) == len(writers)


def test_two_photos_of_one_signature_are_copies_of_each_other(writers):
    rng = np.random.default_rng(0)
    for images, _ in writers:
        first, second = (outline_of(perspective(images[0], 0.1, rng)) for _ in range(2))
        assert is_copy(first, [second]) and is_copy(second, [first])


def test_real_repeats_and_strangers_are_not_copies(writers):
    for number, (images, references) in enumerate(writers):
        assert not any(is_copy(outline_of(grey), references) for grey in images[5:])
        assert not is_copy(writers[number - 1][1][0], references)


def test_a_photo_of_a_real_repeat_is_not_a_copy(writers):
    rng = np.random.default_rng(0)
    for images, references in writers:
        assert not is_copy(outline_of(perspective(images[5], 0.1, rng)), references)


def test_the_score_is_repeatable_and_ignores_the_order_of_references(writers):
    images, references = writers[0]
    copy = outline_of(curl(images[0], 0.1, np.random.default_rng(0)))
    assert CopyCheck().score(copy, references) == CopyCheck().score(copy, references[::-1]) > 0


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "draw",
    [
        lambda paper: cv2.line(paper, (20, 20), (180, 180), 0, 3),
        lambda paper: cv2.circle(paper, (100, 100), 70, 0, 3),
        lambda paper: cv2.circle(paper, (100, 100), 3, 0, -1),
    ],
)
def test_a_line_a_ring_or_a_dot_is_no_copy_of_a_signature(writers, draw):
    mark, references = outline_of(draw(np.full((200, 200), 255, np.uint8))), writers[0][1]
    assert not is_copy(mark, references) and not is_copy(references[0], [mark])
    assert np.isfinite(CopyCheck().score(mark, [mark]))


def test_settle_undoes_a_small_motion(writers):
    reference = writers[0][1][0].line
    moved = reference[0] * 1.02 * np.exp(0.02j) - 3
    settled, distances = settle(moved, reference, (20, 10, 6, 4, 2))
    assert np.abs(settled - reference[0]).max() < 0.5 and distances.max() < 0.5


@pytest.mark.parametrize("bend", BENDS)
def test_bending_keeps_all_the_ink_in_the_frame(bend):
    grey = cv2.rectangle(np.full((120, 400), 240, np.uint8), (0, 0), (399, 119), 0, 3)
    bent = BENDS[bend](grey, rng=np.random.default_rng(0))
    assert bent.dtype == np.uint8 and min(bent[[0, -1]].min(), bent[:, [0, -1]].min()) > 120
