import pickle

import pytest
import safetensors.torch
import torch

from sigtorch import SigtorchError, compare, load_model, weights
from sigtorch.models import file


def test_a_saved_model_gives_the_same_verdict(tmp_path, signed):
    file.save_model(load_model(), tmp_path / file.FILE_NAME)
    questioned, *references = signed(0)[:3]
    assert compare(questioned, references, model=tmp_path) == compare(questioned, references)


class Bomb:
    def __reduce__(self):
        return pytest.fail, ("the file was unpickled",)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda data: b"",
        lambda data: data[: len(data) // 2],
        lambda data: data[:-9] + bytes([data[-9] ^ 1]) + data[-8:],
        lambda data: data.replace(b'accept\\": ', b'accept\\":-', 1),
        lambda data: pickle.dumps(Bomb()),
        lambda data: safetensors.torch.save({"weight": torch.ones(2)}),
    ],
)
def test_a_damaged_or_foreign_file_is_refused(tmp_path, spoil):
    (tmp_path / "model").write_bytes(spoil((weights.SHIPPED / "stroke.safetensors").read_bytes()))
    with pytest.raises(SigtorchError, match="damaged, or is not a sigtorch model"):
        load_model(tmp_path / "model")


def test_a_newer_format_asks_for_an_upgrade(tmp_path, monkeypatch):
    model = load_model()
    with monkeypatch.context() as patch:
        patch.setattr(weights, "FORMAT", weights.FORMAT + 1)
        file.save_model(model, tmp_path / "model")
    with pytest.raises(SigtorchError, match="newer sigtorch"):
        load_model(tmp_path / "model")
