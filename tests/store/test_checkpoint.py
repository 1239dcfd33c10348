import errno
import os
import random

import pytest
import safetensors.torch
import torch

from hsrec_geo.errors import InputError
from hsrec_geo.store import load_checkpoint, save_checkpoint


@pytest.fixture
def file(tmp_path):
    return tmp_path / "run" / "checkpoint.safetensors"


def test_plain_values_keep_their_types(file):
    state = {
        0: [True, 1, 1.0, "1", None, 2**70],
        "0": (0.1 + 0.2, -0.0, float("inf"), -float("inf"), float("nan")),
        "like the tags": {"tensor": "0", "tuple": [], "dict": {}},
        "nested": [((), [()]), "é\ud800"],
        "random": random.Random(0).getstate(),
    }
    save_checkpoint(file, state)
    assert repr(load_checkpoint(file)) == repr(state)


def test_tensors_come_back_exactly(file):
    weight = torch.arange(6.0).view(2, 3).requires_grad_()
    state = [weight, weight, weight.t(), weight[:1, 1], torch.empty(0, 2), torch.tensor(True)]
    state += [weight.bfloat16(), torch.tensor(2**62 + 1)]
    save_checkpoint(file, state)
    torch.testing.assert_close(load_checkpoint(file), state, rtol=0, atol=0)


def test_training_resumes_bit_for_bit(file):
    def start(seed):
        layer = torch.nn.Linear(3, 1)
        return layer, torch.optim.AdamW(layer.parameters()), torch.Generator().manual_seed(seed)

    def train(layer, optimizer, generator):
        for _ in range(3):
            optimizer.zero_grad()
            layer(torch.randn(4, 3, generator=generator)).square().sum().backward()
            optimizer.step()
        return layer.weight

    layer, optimizer, generator = first = start(0)
    train(*first)
    save_checkpoint(file, (layer.state_dict(), optimizer.state_dict(), generator.get_state()))

    layer, optimizer, generator = second = start(1)
    weights, moments, draws = load_checkpoint(file)
    layer.load_state_dict(weights)
    optimizer.load_state_dict(moments)
    generator.set_state(draws)
    assert torch.equal(train(*second), train(*first))


def test_an_object_is_refused_rather_than_pickled(file):
    with pytest.raises(TypeError, match="type object"):
        save_checkpoint(file, {"model": object()})


def test_a_full_disk_keeps_the_last_checkpoint(file, monkeypatch):
    def fsync(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    save_checkpoint(file, 1)
    save_checkpoint(file, 2)
    monkeypatch.setattr(os, "fsync", fsync)
    with pytest.raises(InputError, match="No space left"):
        save_checkpoint(file, 3)
    assert load_checkpoint(file) == 2
    assert list(file.parent.iterdir()) == [file]


def test_any_flipped_byte_or_cut_is_noticed(file):
    save_checkpoint(file, {"epoch": 4, "weight": torch.ones(2)})
    whole = file.read_bytes()
    for i in range(len(whole)):
        for harmed in (whole[:i], whole[:i] + bytes([whole[i] ^ 1]) + whole[i + 1 :]):
            file.write_bytes(harmed)
            with pytest.raises(InputError, match=r"damaged|newer"):
                load_checkpoint(file)


@pytest.mark.parametrize(
    ("header", "message"),
    [
        (None, "not an hsrec-geo checkpoint"),
        ({"format": "hsrec-geo checkpoint", "format_version": "3"}, "newer"),
    ],
)
def test_a_foreign_or_newer_file_is_neither_read_nor_replaced(tmp_path, header, message):
    file, data = tmp_path / "theirs", safetensors.torch.save({"weight": torch.ones(1)}, header)
    file.write_bytes(data)
    for use in (load_checkpoint, lambda path: save_checkpoint(path, {})):
        with pytest.raises(InputError, match=message):
            use(file)
    assert file.read_bytes() == data


def test_a_missing_checkpoint_is_refused(file):
    with pytest.raises(InputError, match="cannot load a checkpoint: No such file"):
        load_checkpoint(file)
