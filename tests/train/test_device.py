from functools import partial

import pytest
import torch

from hsrec_geo.errors import InputError
from hsrec_geo.train.device import choose_device, tf32_matmul


@pytest.mark.parametrize(
    ("devices", "name", "expected"),
    [(0, "auto", "cpu"), (2, "auto", "cuda:0"), (2, "cpu", "cpu"), (2, "cuda:1", "cuda:1")],
)
def test_choice(monkeypatch, devices, name, expected):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: devices > 0)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: devices)
    assert choose_device(name) == torch.device(expected)


@pytest.mark.parametrize(
    ("name", "message"), [("gpu", "must be auto, cpu"), ("cuda:99", "no such device")]
)
def test_a_device_that_cannot_be_used_is_named(name, message):
    with pytest.raises(InputError, match=message):
        choose_device(name)


@pytest.mark.parametrize("usual", ["tf32", "ieee"])
def test_tensor_cores_are_used_and_the_users_own_choice_is_put_back(request, usual):
    matmul = torch.backends.cuda.matmul
    request.addfinalizer(partial(setattr, matmul, "fp32_precision", matmul.fp32_precision))
    matmul.fp32_precision = usual
    with tf32_matmul(torch.device("cuda")):
        assert matmul.fp32_precision == "tf32"
    assert matmul.fp32_precision == usual
