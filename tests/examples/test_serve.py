"""The example's function. Its command is run in tests/server."""

import runpy
from pathlib import Path

import pytest

from hsrec_geo import Dataset, InputError, Recommender
from hsrec_geo.datasets import synthetic

EXAMPLE = Path(__file__).parents[2] / "examples" / "serve.py"


def test_answer_serves_a_model_in_memory():
    answer = runpy.run_path(EXAMPLE)["answer"]
    model = Recommender("popular").fit(Dataset.from_frames(*synthetic(users=30, items=60)))
    best, second = model.recommend("9", 2).to_dict("records")
    assert answer(model, "GET /recommend", {"user": ["9"], "k": ["2"]}) == (200, [best, second])
    assert answer(model, "GET /explain", {"user": ["9"]}) == (200, model.explain("9").to_records())
    assert answer(model, "POST /observe", {"user": ["9"], "item": [best["item"]]}) == (200, {})
    assert best["item"] not in list(model.recommend("9")["item"])
    assert answer(model, "GET /observe", {})[0] == 404
    with pytest.raises(InputError, match="k must"):
        answer(model, "GET /recommend", {"user": ["9"], "k": ["many"]})
