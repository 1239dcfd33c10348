import subprocess
import sys

import pytest

import hsrec_geo


def test_importing_is_silent_and_leaves_torch_alone():
    code = "import sys, hsrec_geo; hsrec_geo.InputError; assert 'torch' not in sys.modules"
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")


def test_public_names_are_listed_before_they_are_loaded():
    assert {"Dataset", "Recommender", "InputError"} <= set(dir(hsrec_geo))


def test_an_unknown_name_is_an_attribute_error():
    with pytest.raises(AttributeError, match="Recomender"):
        hsrec_geo.Recomender  # noqa: B018
