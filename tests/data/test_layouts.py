import pytest

from sigtorch.data.layouts import read_samples
from sigtorch.errors import SigtorchError

LAYOUTS = {
    "CEDAR": {
        "full_org/original_7_1.png": ("7", False),
        "full_forg/forgeries_7_1.png": ("7", True),
    },
    "BHSig260": {
        "Bengali/001/B-S-1-G-01.tif": ("Bengali/001", False),
        "Hindi/001/H-S-1-F-01.tif": ("Hindi/001", True),
    },
    "GPDS": {"007/c-007-01.bmp": ("007", False), "007/cf-007-01.bmp": ("007", True)},
    "Kaggle": {"train/001/a.PNG": ("001", False), "test/001_forg/b.png": ("001", True)},
    "labelled": {
        "Müller/genuine/a.jpg": ("Müller", False),
        "Müller/Forgery/a.jpg": ("Müller", True),
    },
    "names": {
        "b/Val/a.png": ("b/Val", False),
        "b/Real/original_2_1.png": ("b/Real", False),
        "AL_FORG/a.png": ("AL", True),
    },
    "plain": {"alice/scan (1).png": ("alice", False), "007/card.pdf": ("007", False)},
}


def make(root, names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_layout_is_recognised_among_litter(tmp_path, layout, caplog):
    make(tmp_path, [*LAYOUTS[layout], "Thumbs.db", ".DS_Store", "._a.png", "__MACOSX/x/a.png"])
    found = {sample.image: (sample.writer, sample.forged) for sample in read_samples(tmp_path)}
    assert found == {str(tmp_path / name): value for name, value in LAYOUTS[layout].items()}
    assert "Skipped 3 file(s)" in caplog.text


def test_bad_folders_get_one_sentence(tmp_path):
    with pytest.raises(SigtorchError, match="does not exist"):
        read_samples(tmp_path / "typo")
    with pytest.raises(SigtorchError, match="no images"):
        read_samples(tmp_path)
    make(tmp_path, ["loose.png"])
    with pytest.raises(SigtorchError, match="who signed"):
        read_samples(tmp_path)
    assert read_samples(tmp_path, need_writers=False)[0].writer is None
