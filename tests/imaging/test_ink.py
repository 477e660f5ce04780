import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from skimage import measure, morphology

from sigtorch.imaging.ink import SPECK_AREA
from sigtorch.imaging.marks import Marks
from sigtorch.imaging.preprocessing import Preprocessing, enhance
from sigtorch.imaging.specks import remove_specks
from sigtorch.imaging.thinning import thin


def random_ink(seed):
    rng = np.random.default_rng(seed)
    return (rng.random(rng.integers(1, 40, 2)) < rng.random()).astype(np.uint8)


inks = st.integers(0, 10**6).map(random_ink)


@given(inks)
def test_thinning_equals_scikit_images(ink):
    assert np.array_equal(thin(ink), morphology.thin(ink))


@given(inks)
def test_specks_are_scikit_images_small_components(ink):
    labels = measure.label(ink, connectivity=2)
    assert np.array_equal(
        remove_specks(ink), ink & (np.bincount(labels.ravel())[labels] > SPECK_AREA)
    )


def test_enhancement_favours_a_blocks_stripes_and_leaves_blank_paper_blank():
    dark = np.zeros((40, 70), np.uint8)
    dark[:32:4, :32] = dark[2, 9] = 200
    enhanced = enhance(dark)
    assert not enhanced[:, 32:].any()
    assert enhanced[2, 9] < enhanced[4, 9] / 2


def test_each_switch_does_its_step(signed, signature_in):
    signature = signature_in(signed(0)[0])
    stages = Preprocessing(resize=300, enhance=True, thin=True).stages(signature)
    assert list(stages) == ["segment", "resize", "enhance", "binarise", "denoise", "thin"]
    assert max(stages["thin"].shape) == 300
    assert np.unique(stages["binarise"]).tolist() == [0, 255]
    assert 0 < stages["thin"].sum() < stages["denoise"].sum() / 1.5
    plain = Preprocessing(segment=False, binarise=False)(signature)
    assert plain.shape[::-1] == Image.open(signed(0)[0]).size and len(np.unique(plain)) > 50


def test_the_papers_shade_does_not_reach_a_model(signed, signature_in):
    grey = np.asarray(Image.open(signed(0)[0]))
    light, dark = (signature_in((grey * shade).astype(np.uint8)).uncropped() for shade in (1, 0.7))
    assert np.median(light) == np.median(dark) == 0
    assert np.abs(light.astype(int) - dark)[light > 0].mean() < 4


@given(inks)
def test_marks_are_scikit_images_connected_regions(ink):
    marks, labels = Marks.of(ink), measure.label(ink)
    assert np.array_equal(marks.mask(), ink)
    assert np.array_equal(
        marks.touching((0, 0, 2, 3)).mask(), ink & np.isin(labels, labels[:3, :2])
    )
    if ink.any():
        assert np.allclose(marks.spread(), np.cov(np.nonzero(ink)[::-1], ddof=0))
