import json
from dataclasses import asdict

import numpy as np
import pytest

from hsrec_geo.errors import InputError
from hsrec_geo.models import MODELS, configure


@pytest.mark.parametrize(
    ("name", "given", "expected"),
    [
        ("dim", " 32 ", 32),
        ("dim", np.int64(32), 32),
        ("learning_rate", "1e-3", 0.001),
        ("learning_rate", 1, 1.0),
        ("dropout", 0, 0.0),
        ("dropout", "auto", None),
        ("layers", None, None),
        ("filter_seen", "False", False),
        ("filter_seen", "yes", True),
        ("filter_seen", np.True_, True),
        ("loss", "Sampled_Softmax", "sampled-softmax"),
    ],
)
def test_values_are_converted(name, given, expected):
    value = getattr(configure("hsrec", **{name: given}), name)
    assert (value, type(value)) == (expected, type(expected))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"dimm": 8}, "unknown setting 'dimm': did you mean 'dim'"),
        ({"name": 8}, "unknown setting 'name'"),
        ({"zzzz": 8}, "choose from .*max_length"),
        ({"loss": "sofmax"}, "did you mean 'softmax'"),
        ({"dim": "wide"}, "dim must be a whole number, not 'wide'"),
        ({"dim": 8.5}, "dim must be a whole number"),
        ({"dim": True}, "dim must be a whole number"),
        ({"dim": [8]}, "dim must be a whole number"),
        ({"epochs": None}, "epochs must be a whole number"),
        ({"epochs": 0}, "epochs must be at least 1, not 0"),
        ({"max_length": 0}, "max_length must be between"),
        ({"max_hops": 2}, "max_hops must be between 3"),
        ({"dropout": 1}, "dropout must be between"),
        ({"learning_rate": "nan"}, "learning_rate must be between"),
        ({"time_gaps": "maybe"}, "time_gaps must be true or false"),
        ({"dim": 9, "heads": 2}, r"dim \(9\) must be a multiple of heads \(2\)"),
    ],
)
def test_a_bad_setting_is_named(settings, message):
    with pytest.raises(InputError, match=message):
        configure("hsrec", **settings)


def test_a_bad_model_or_another_models_setting_is_named():
    with pytest.raises(InputError, match="unknown model 'sasrek': did you mean 'sasrec'"):
        configure("sasrek")
    with pytest.raises(InputError, match="unknown setting 'num_paths'"):
        configure("sasrec", num_paths=2)


@pytest.mark.parametrize("name", MODELS)
def test_a_config_survives_json_and_a_command_line(name):
    config = configure(name)
    assert configure(name, **json.loads(json.dumps(asdict(config)))) == config
    assert configure(name, **{key: str(value) for key, value in asdict(config).items()}) == config
